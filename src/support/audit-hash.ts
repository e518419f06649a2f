/** The recipe of docs/audit.md. Stored hashes depend on it, so it can never change. */
import canonicalize from "canonicalize";
import { sha256 } from "./ids.ts";

/** Stands for the hash before the first entry. */
export const NO_HASH: string = "0".repeat(64);

/** RFC 8785. Throws for half of a surrogate pair, which that forbids. */
export function canonicalJson(value: object): string {
  return canonicalize(value)!;
}

/** `entry` is as the API gives it, without its own hash. */
export function entryHash(previous: string, entry: object): string {
  return sha256(previous + canonicalJson(entry));
}

/** Whether `entry` is as it was written, after an entry with the hash `previous`. */
export function follows(previous: string, { hash, ...entry }: { hash: unknown }): boolean {
  try {
    return entryHash(previous, entry) === hash;
  } catch {
    return false; // Nothing is written that has no canonical form.
  }
}
