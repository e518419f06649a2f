/**
 * The inbox of each person and group: an index into the requests and their events, by [address](addresses.ts). Reading one, or waiting on
 * it, costs the same however many requests other people have. A request that nobody owns or is sent writes nothing
 * here.
 */
import { type RawBuilder, sql } from "kysely";
import type { InboxQuery } from "../contract/mod.ts";
import { insertRows } from "./compiled.ts";
import { NOT_DELETED } from "./not-deleted.ts";
import { firstAcross } from "./paging.ts";
import type { StoredRequest } from "./rows.ts";
import type { Db } from "./schema.ts";

/** How far an inbox has got. Both figures are taken from the whole inbox's head, at this inbox's last change. */
export interface InboxHead {
  seq: number;
  revisions: number;
}

/** Makes the streams of these inboxes start afresh. The head must have been advanced, as revised. */
export async function reviseInboxes(db: Db, names: string[]): Promise<void> {
  if (names.length === 0) return;
  await db.updateTable("inboxes").set({ revisions: sql`(select revisions from inbox_head)` }).where("name", "in", names)
    .execute();
}

/**
 * Puts an event of `request` into the inboxes of `names`. The places count back from the head: that of the event, and
 * of the request's opening if that is in the same commit.
 */
export async function addToInboxes(
  db: Db,
  names: string[],
  { position: stored, session_id, kind, status }: StoredRequest,
  { event, opening }: { event: number; opening?: number },
): Promise<void> {
  if (names.length === 0) return;
  const place = (behind: number): RawBuilder<number> => sql`(select seq from inbox_head) - ${behind}`;
  const position = opening === undefined ? stored : place(opening);
  await db.insertInto("inboxes").values(names.map((name) => ({ name, seq: place(event), revisions: 0 })))
    .onConflict((it) => it.column("name").doUpdateSet({ seq: sql`excluded.seq` })).execute();
  await db.insertInto("inbox_entries").values(names.map((name) => ({ name, position, session_id, kind, status })))
    .onConflict((it) => it.columns(["name", "position"]).doUpdateSet({ status })).execute();
  await insertRows(db, "inbox_events", names.map((name) => ({ name, inbox_seq: event, session_id })), {
    inbox_seq: "seq",
  });
}

export async function inboxesWithSession(db: Db, sessionId: string): Promise<string[]> {
  const rows = await db.selectFrom("inbox_entries").select("name").distinct().where("session_id", "=", sessionId)
    .execute();
  return rows.map(({ name }) => name);
}

/** The head of these inboxes taken together. */
export async function headOfInboxes(db: Db, names: string[]): Promise<InboxHead> {
  const heads = await db.selectFrom("inboxes").selectAll().where("name", "in", names).execute();
  return {
    seq: Math.max(0, ...heads.map(({ seq }) => seq)),
    revisions: Math.max(0, ...heads.map(({ revisions }) => revisions)),
  };
}

/** The inboxes that have changed since the whole inbox was at `head`. */
export async function inboxesChangedSince(db: Db, head: InboxHead): Promise<string[]> {
  const rows = await db.selectFrom("inboxes").select("name")
    .where((eb) => eb("seq", ">", head.seq).or("revisions", ">", head.revisions)).execute();
  return rows.map(({ name }) => name);
}

export type EntryQuery = Pick<InboxQuery, "status" | "session_id" | "kind" | "order" | "limit"> & { after?: number };

/** The positions of the first requests in these inboxes that match. */
export function positionsIn(db: Db, names: string[], query: EntryQuery): Promise<number[]> {
  const { status, session_id, kind, after, limit, order = "asc" } = query;
  let entries = db.selectFrom("inbox_entries").select("position as place").where(NOT_DELETED).orderBy("position", order)
    .limit(limit);
  if (status !== "all") entries = entries.where("status", "=", status);
  if (session_id) entries = entries.where("session_id", "=", session_id);
  if (kind) entries = entries.where("kind", "=", kind);
  if (after !== undefined) entries = entries.where("position", order === "asc" ? ">" : "<", after);
  return firstAcross(names, limit, order, (name) => entries.where("name", "=", name).execute());
}

/** The inbox seqs of the first events in these inboxes that follow `after`. */
export function eventSeqsIn(db: Db, names: string[], after: number, limit: number): Promise<number[]> {
  const events = db.selectFrom("inbox_events").select("inbox_seq as place").where("inbox_seq", ">", after).where(
    NOT_DELETED,
  )
    .orderBy("inbox_seq").limit(limit);
  return firstAcross(names, limit, "asc", (name) => events.where("name", "=", name).execute());
}
