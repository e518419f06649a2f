import { sql } from "kysely";
import { invalid, LIMITS } from "../contract/mod.ts";
import { compiled } from "./compiled.ts";
import { lockInbox } from "./outside.ts";
import type { Db } from "./schema.ts";

export interface IdempotencyKey {
  /** Of the key, the token and the path together. */
  hash: string;
  body_hash: string;
}

/** The resource that an earlier use of `key` made or changed, if there was one. */
export async function earlierUse(db: Db, key: IdempotencyKey): Promise<string | undefined> {
  const used = await db.selectFrom("idempotency_keys").selectAll().where("hash", "=", key.hash).executeTakeFirst();
  if (used && used.body_hash !== key.body_hash) {
    throw invalid("Idempotency-Key", "was already used with another body", "idempotency_key_reused");
  }
  return used?.resource_id;
}

/** Each use clears more keys than it adds, and none clears all those of a busy day. */
const deleteSomeOld = compiled((db, before: number) => {
  const old = db.selectFrom("idempotency_keys").select("hash").where("created_at", "<", before).limit(sql.lit(100));
  return db.deleteFrom("idempotency_keys").where("hash", "in", old);
});

/** Records `key` in the commit of its effect. If a racing repeat got there first, gives that one's resource. */
export async function useKey(
  db: Db,
  key: IdempotencyKey | undefined,
  resourceId: string,
  now: number,
): Promise<string | undefined> {
  if (!key) return undefined;
  // The audit log takes this lock later in the commit. Taking it before any key keeps two commits from deadlocking.
  await lockInbox(db);
  await deleteSomeOld(db, now - LIMITS.idempotencyHours * 3_600_000);
  const stored = await db.insertInto("idempotency_keys").values({ ...key, resource_id: resourceId, created_at: now })
    .onConflict((it) => it.doNothing()).returning("hash").execute();
  return stored.length > 0 ? undefined : await earlierUse(db, key);
}
