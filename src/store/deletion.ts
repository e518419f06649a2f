/**
 * A session may hold gigabytes, and one commit of their deletion would keep the database from everybody. So the commit
 * that deletes a session takes all that can be reached without it, and one batch of the rest. If more is left, it names
 * the session in `deleted_sessions`, and further commits take a batch each.
 */
import { sql } from "kysely";
import { insertRows } from "./compiled.ts";
import { releasePreamble } from "./preambles.ts";
import type { SessionRow } from "./rows.ts";
import type { Db } from "./schema.ts";

const DELETED_AT_ONCE = [
  "setups",
  "images",
  "pending_messages",
  "dispatches",
  "requests",
  "grants",
  "timers",
  "outbox",
  "chat_messages",
  "inbox_entries",
  "inbox_events",
] as const;

/** Each with the column that tells its rows of one session apart, and how many of them make a batch. */
const DELETED_IN_BATCHES = [
  ["large_values", "hash", 32],
  ["messages", "position", 100],
  ["calls", "id", 100],
  ["turns", "position", 100],
  ["events", "seq", 1000],
] as const;

/** Says whether more may be left. */
async function deleteBatch(db: Db, id: string): Promise<boolean> {
  for (const [table, column, size] of DELETED_IN_BATCHES) {
    const batch = db.selectFrom(table).select(sql.ref(column).as("key")).where("session_id", "=", id).limit(size);
    const { numDeletedRows } = await db.deleteFrom(table).where("session_id", "=", id)
      .where(sql.ref(column), "in", batch).executeTakeFirstOrThrow();
    if (numDeletedRows === BigInt(size)) return true;
  }
  return false;
}

/** Says whether some rows are left, for `deleteMore`. */
export async function deleteSessionRows(db: Db, session: SessionRow): Promise<boolean> {
  const { id } = session;
  for (const table of DELETED_AT_ONCE) await db.deleteFrom(table).where("session_id", "=", id).execute();
  await db.deleteFrom("events").where("session_id", "=", id).where("inbox_seq", "is not", null).execute();
  await db.deleteFrom("sessions").where("id", "=", id).execute();
  await releasePreamble(db, session);
  const hasMore = await deleteBatch(db, id);
  if (hasMore) await insertRows(db, "deleted_sessions", [{ id }]);
  return hasMore;
}

/** Deletes the next batch of a deleted session's rows, and says whether more may be left. */
export async function deleteMore(db: Db, id: string): Promise<boolean> {
  if (await deleteBatch(db, id)) return true;
  await db.deleteFrom("deleted_sessions").where("id", "=", id).execute();
  return false;
}

export async function unfinishedDeletions(db: Db): Promise<string[]> {
  return (await db.selectFrom("deleted_sessions").select("id").execute()).map(({ id }) => id);
}
