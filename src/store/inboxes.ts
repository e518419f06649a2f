/**
 * The inbox of each person and group: an index into the requests and their events, by name. Reading one, or waiting on
 * it, costs the same however many requests other people have. A request that nobody owns or is sent writes nothing here.
 */
import { sql } from "kysely";
import type { InboxQuery } from "../contract/mod.ts";
import { insertRows } from "./compiled.ts";
import { NOT_DELETED } from "./deletion.ts";
import { firstAcross } from "./paging.ts";
import type { StoredRequest } from "./rows.ts";
import type { Db } from "./schema.ts";

/** How far an inbox has got. Both figures are taken from the whole inbox's head, at this inbox's last change. */
export interface InboxHead {
  seq: number;
  revisions: number;
}

/** The names in whose inboxes a request is. */
export function readersOf(owner: string | null, addressees: string[]): string[] {
  return [...new Set(owner === null ? addressees : [owner, ...addressees])];
}

/** Notes that these inboxes have changed in a way that no event reports, so that their streams start afresh. */
export async function reviseInboxes(db: Db, names: string[]): Promise<void> {
  if (names.length === 0) return;
  const { revisions } = await db.updateTable("inbox_head").set({ revisions: sql`revisions + 1` }).returning("revisions")
    .executeTakeFirstOrThrow();
  await db.updateTable("inboxes").set({ revisions }).where("name", "in", names).execute();
}

/** Gives those of `names` whose inbox has the request. */
async function updateEntries(db: Db, names: string[], { position, status }: StoredRequest): Promise<string[]> {
  const isListed = sql<boolean>`name in (${sql.join(names)}) and position = ${position}`;
  await db.updateTable("inbox_entries").set({ status }).where(isListed).execute();
  return (await db.selectFrom("inbox_entries").select("name").where(isListed).execute()).map(({ name }) => name);
}

/** Puts the event that has just given `request` its `version` into the inboxes of `names`. */
export async function addToInboxes(db: Db, names: string[], request: StoredRequest): Promise<void> {
  const { position, version, session_id, kind, status } = request;
  if (names.length === 0) return;
  await db.insertInto("inboxes").values(names.map((name) => ({ name, seq: version, revisions: 0 })))
    .onConflict((it) => it.column("name").doUpdateSet({ seq: version })).execute();
  const isOpening = version === position;
  const listed = isOpening ? [] : await updateEntries(db, names, request);
  const newcomers = names.filter((name) => !listed.includes(name));
  await insertRows(db, "inbox_entries", newcomers.map((name) => ({ name, position, session_id, kind, status })));
  await insertRows(db, "inbox_events", names.map((name) => ({ name, inbox_seq: version, session_id })));
  // Those to whom it is addressed only now have not seen it open.
  if (!isOpening) await reviseInboxes(db, newcomers);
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
