import { createHash } from "node:crypto";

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

function sortKeys(_key: string, value: unknown): unknown {
  if (!value || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1));
}

/** The same JSON, whatever the order of its keys, has the same hash. */
export function jsonHash(value: unknown): string {
  return sha256(JSON.stringify(value, sortKeys));
}
