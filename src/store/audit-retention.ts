/**
 * Retention removes only the start of the log, and says so in an entry that keeps the hash of the last one removed.
 * That entry is in the chain, which is how a verifier tells retention from tampering.
 */
import { sql } from "kysely";
import type { AuditTrim } from "../contract/mod.ts";
import { follows, NO_HASH } from "../support/audit-hash.ts";
import { entriesWhere, shownEntry } from "./audit-search.ts";
import { appendAudit } from "./audit.ts";
import { MOST_SKEW_MS, takeLock } from "./head.ts";
import type { Db } from "./schema.ts";

const DAY_MS = 86_400_000;

async function hashBefore(db: Db, seq: number): Promise<string> {
  const row = await db.selectFrom("audit").select("hash").where("seq", "=", seq - 1).executeTakeFirst();
  if (row) return row.hash;
  const [trim] = await entriesWhere(
    db,
    (all) => all.where("type", "=", "audit_trimmed").orderBy("seq", "desc").limit(1),
  );
  return (trim?.arguments as AuditTrim | undefined)?.through_hash ?? NO_HASH;
}

/** An entry whose time was changed must not get itself and all before it removed, so the last must be as written. */
async function lastIntact(db: Db, seqs: number[]): Promise<{ seq: number; hash: string } | undefined> {
  for (const seq of seqs.toReversed()) {
    const [entry] = await entriesWhere(db, (all) => all.where("seq", "=", seq));
    if (entry && follows(await hashBefore(db, seq), shownEntry(entry))) return entry;
  }
}

async function deleteThrough(db: Db, seq: number): Promise<void> {
  await db.deleteFrom("audit_keys").where("seq", "<=", seq).execute();
  await db.deleteFrom("audit").where("seq", "<=", seq).execute();
}

/** Deletes about `limit` entries at most, up to the first that is not yet `days` old. Gives whether there may be more. */
export async function deleteOldAudit(db: Db, now: number, days: number, limit: number): Promise<boolean> {
  await takeLock(db, "audit");
  // One from a clock that ran ahead goes with the next that is old. As an expression the time has no index.
  const first = await db.selectFrom("audit").select(["seq", "at"]).where(sql`at + 0`, "<=", now + MOST_SKEW_MS)
    .orderBy("seq").limit(limit).execute();
  const young = first.findIndex(({ at }) => at >= now - days * DAY_MS);
  const old = first.slice(0, young < 0 ? limit : young);
  const last = await lastIntact(db, old.map(({ seq }) => seq));
  if (!last) return false;

  const trim: AuditTrim = { through_seq: last.seq, through_hash: last.hash, audit_days: days };
  // The bulk goes before the head is locked. The last stays until then, since the new entry may follow it.
  await deleteThrough(db, last.seq - 1);
  await appendAudit(db, now, [{ type: "audit_trimmed", actor: { kind: "rule", name: "audit_days" }, arguments: trim }]);
  await deleteThrough(db, last.seq);
  return old.length === limit;
}
