/**
 * Arguments and diffs are shown in several rows and events. One that is large is stored once in its session, under its
 * hash, and the others refer to it.
 */
import { Buffer } from "node:buffer";
import { sql } from "kysely";
import { LIMITS } from "../contract/mod.ts";
import { sha256 } from "../support/ids.ts";
import { compiled } from "./compiled.ts";
import { loadOnce } from "./large-reads.ts";
import type { LargeRef } from "./rows.ts";
import type { Db } from "./schema.ts";

export interface LargeValue {
  ref: LargeRef;
  json: string;
}

export function isRef(value: unknown): value is LargeRef {
  return Array.isArray(value);
}

/** The size of what `values` refer to. Those that are not references count for nothing. */
export function referredBytes(...values: unknown[]): number {
  return values.filter(isRef).reduce((sum, [, bytes]) => sum + bytes, 0);
}

/** A prompt or a reply is in two events of one commit, and takes long to encode. */
let latestText: WeakRef<{ text: string; large: LargeValue }> | undefined;

/** Null if `value` is small, absent or already a reference. */
export function asLargeValue(value: unknown): LargeValue | null {
  if (!value || isRef(value)) return null;
  const known = latestText?.deref();
  if (known?.text === value) return known.large;
  const json = JSON.stringify(value);
  if (json.length <= LIMITS.inlineChars) return null;
  const large: LargeValue = { ref: [sha256(json), Buffer.byteLength(json)], json };
  if (typeof value === "string") latestText = new WeakRef({ text: value, large });
  return large;
}

const insertValue = compiled((db, session_id: string, hash: string, json: string) =>
  db.insertInto("large_values").values({ session_id, hash, json }).onConflict((it) => it.doNothing())
);

const hashIfStored = compiled((db, sessionId: string, hash: string) =>
  db.selectFrom("large_values").select("hash").where("session_id", "=", sessionId).where("hash", "=", hash)
);

/** Most are saved several times, and merely passing one to the database costs more than looking for it. */
export async function saveLargeValue(db: Db, sessionId: string, { ref: [hash], json }: LargeValue): Promise<void> {
  if ((await hashIfStored(db, sessionId, hash)).length === 0) await insertValue(db, sessionId, hash, json);
}

/** Gives what a row should hold: `value` itself if it is small, and otherwise a reference to it, now stored. */
export async function storeIfLarge<T>(db: Db, sessionId: string, value: T): Promise<T | LargeRef> {
  const large = asLargeValue(value);
  if (!large) return value;
  await saveLargeValue(db, sessionId, large);
  return large.ref;
}

const valueByHash = compiled((db, sessionId: string, hash: string) =>
  db.selectFrom("large_values").select("json").where("session_id", "=", sessionId).where("hash", "=", hash).limit(
    sql.lit(1),
  )
);

async function fetchJson(db: Db, sessionId: string, hash: string): Promise<string> {
  const [row] = await valueByHash(db, sessionId, hash);
  if (!row) throw new Error(`The session ${sessionId} lacks the stored value ${hash}.`);
  return row.json;
}

export function readLargeJson(db: Db, sessionId: string, [hash, bytes]: LargeRef): Promise<string> {
  return loadOnce(db, `json ${hash}`, bytes, () => fetchJson(db, sessionId, hash));
}

/** The opposite of `storeIfLarge`. */
export async function loadIfLarge<T>(db: Db, sessionId: string, value: T | LargeRef): Promise<T> {
  if (!isRef(value)) return value;
  const [hash, bytes] = value;
  return await loadOnce(db, `value ${hash}`, bytes, async () => JSON.parse(await fetchJson(db, sessionId, hash)));
}
