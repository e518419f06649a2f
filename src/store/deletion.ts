/**
 * A session may hold gigabytes, and one commit of their deletion would keep the database from everybody. So the commit
 * that deletes a session takes its few and small rows, and one batch of the rest. If more is left, it names the session
 * in `deleted_sessions`, and further commits take a batch each. A query that could reach those rows without their
 * session must leave them out, with `NOT_DELETED`.
 */
import { sql } from "kysely";
import { LIMITS } from "../contract/mod.ts";
import { bytesOf } from "./blob-format.ts";
import { deleteRequests } from "./claimed-keys.ts";
import { insertRows } from "./compiled.ts";
import { detachDeliveries } from "./outbox.ts";
import { fitting, ITEM_OVERHEAD_BYTES } from "./paging.ts";
import { releasePreamble } from "./preambles.ts";
import type { SessionRow } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

const DELETED_AT_ONCE = ["setups", "pending_messages", "grants", "timers"] as const;

/**
 * In order, so that a row goes before any that it refers to. `large` names the columns that may be tens of kilobytes. A
 * blob goes before its chunks, so one that is being stored just now is made anew, as a loose one, and is swept away.
 */
const DELETED_IN_BATCHES: { table: keyof Tables; key: string[]; large: string[]; by?: string }[] = [
  { table: "chat_messages", key: ["id"], large: ["shown"] },
  { table: "inbox_entries", key: ["name", "position"], large: [] },
  { table: "inbox_events", key: ["name", "inbox_seq"], large: [] },
  { table: "requests", key: ["id"], large: ["arguments", "detail", "body", "metadata", "answer", "outcome"] },
  { table: "request_files", key: ["file_id", "request_id"], large: [] },
  { table: "events", key: ["session_id", "seq"], large: ["body"] },
  { table: "calls", key: ["session_id", "id"], large: ["arguments", "edited_arguments", "result"] },
  { table: "messages", key: ["session_id", "position"], large: ["parts"] },
  { table: "images", key: ["session_id", "turn_id", "position"], large: ["data"] },
  { table: "turns", key: ["id"], large: ["prompt", "reply", "output"] },
  { table: "blobs", key: ["id"], large: [], by: "owner" },
  { table: "blob_chunks", key: ["id"], large: ["json"], by: "owner" },
];

/** More than fit a batch, however small they are. */
const MOST_MEASURED = LIMITS.batchBytes / ITEM_OVERHEAD_BYTES;

/** Says whether more may be left. */
async function deleteBatch(db: Db, id: string): Promise<boolean> {
  if (await detachDeliveries(db, id)) return true;
  for (const { table, key, large, by = "session_id" } of DELETED_IN_BATCHES) {
    const rows = db.selectFrom(table).where(sql.ref(by), "=", id);
    const lengths = sql.join([by, ...large].map((it) => sql`coalesce(octet_length(${sql.ref(it)}), 0)`), sql` + `);
    // Requests are read as they are deleted, with what has overflowed their rows.
    const bytes = table === "requests" ? bytesOf(...large) : sql<number>`${lengths}`;
    const sizes = await rows.select(bytes.as("bytes")).limit(MOST_MEASURED).execute();
    if (sizes.length === 0) continue;
    const count = fitting(sizes, LIMITS.batchBytes);
    const batch = rows.select(key.map((column) => sql.ref(column).as(column))).limit(count);
    if (table === "requests") await deleteRequests(db, (await batch.execute()).map((row) => String(row.id)));
    else await db.deleteFrom(table).where(sql<boolean>`(${sql.join(key.map(sql.ref))}) in ${batch}`).execute();
    if (count < sizes.length) return true;
  }
  return false;
}

/** Says whether some rows are left, for `deleteMore`. */
export async function deleteSessionRows(db: Db, session: SessionRow): Promise<boolean> {
  const { id } = session;
  for (const table of DELETED_AT_ONCE) await db.deleteFrom(table).where("session_id", "=", id).execute();
  await db.deleteFrom("requests").where("session_id", "=", id).where("status", "=", "pending").execute();
  for (const table of ["logs", "sessions"] as const) await db.deleteFrom(table).where("id", "=", id).execute();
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
