import { createHash } from "node:crypto";
import { isLong, jsonPieces } from "./long-json.ts";
import { letOthersRun, paced } from "./pace.ts";

export type NewId = (prefix: string) => string;

let lastTick = 0;

/** Ids sort by creation. They are lower-case hex, so every database collation agrees on the order. */
export const newId: NewId = (prefix) => {
  // There are 256 ticks to a millisecond, so that ids made within one still sort in order.
  lastTick = Math.max(Date.now() * 256, lastTick + 1);
  return `${prefix}_${lastTick.toString(16).padStart(13, "0")}${crypto.randomUUID().slice(-12)}`;
};

/** 256 random bits, safe in a URL, a header and a shell. */
export function newSecret(prefix: string): string {
  return `${prefix}_${crypto.getRandomValues(new Uint8Array(32)).toHex()}`;
}

export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

function withSortedKeys(value: unknown): unknown {
  if (!value || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(withSortedKeys);
  const fields = Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1);
  return Object.fromEntries(fields.map(([key, field]) => [key, withSortedKeys(field)]));
}

/** The same JSON, whatever the order of its keys, has the same hash. */
export function jsonHash(value: unknown): string {
  return sha256(JSON.stringify(withSortedKeys(value)));
}

/** `jsonHash` of a value that may be many megabytes. */
export async function longJsonHash(value: unknown): Promise<string> {
  if (isLong(value)) await letOthersRun();
  const hash = createHash("sha256");
  await paced(jsonPieces(withSortedKeys(value)), (piece) => hash.update(piece));
  return hash.digest("hex");
}
