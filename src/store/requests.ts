import { type SelectQueryBuilder, sql } from "kysely";
import { type InboxQuery, notFound, type Page, RequestKind, RequestStatus } from "../contract/mod.ts";
import { compiled, insertRows, updateRow } from "./compiled.ts";
import { bytesOf, paged } from "./paging.ts";
import type { RequestRow, SessionRow } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";
import { findSession } from "./sessions.ts";

/** A request with the two fields of its session that are shown with it. */
export type ListedRequest = RequestRow & Pick<SessionRow, "title" | "workspace">;
export type InboxFilter = Pick<InboxQuery, "status" | "session_id" | "kind">;

function listed(db: Db): SelectQueryBuilder<Tables, "requests" | "sessions", ListedRequest> {
  return db.selectFrom("requests").innerJoin("sessions", "sessions.id", "requests.session_id")
    .selectAll("requests").select(["sessions.title", "sessions.workspace"]);
}

const requestById = compiled((db, id: string) => listed(db).where("requests.id", "=", id));

export async function getRequest(db: Db, id: string): Promise<ListedRequest> {
  const [request] = await requestById(db, id);
  if (!request) throw notFound("request", id);
  return request;
}

export function pageRequests(db: Db, query: InboxQuery): Promise<Page<ListedRequest>> {
  let rows = listed(db);
  if (query.status !== "all") rows = rows.where("requests.status", "=", query.status);
  if (query.session_id) rows = rows.where("requests.session_id", "=", query.session_id);
  if (query.kind) rows = rows.where("requests.kind", "=", query.kind);
  return paged(rows, "requests.position", query, "asc", bytesOf("arguments", "detail", "answer"));
}

export function allPendingRequests(db: Db): Promise<ListedRequest[]> {
  return listed(db).where("requests.status", "=", "pending").orderBy("requests.position").execute();
}

/** The pending requests of one session, oldest first. */
export const pendingInSession: (db: Db, sessionId: string) => Promise<RequestRow[]> = compiled((
  db,
  sessionId: string,
) =>
  db.selectFrom("requests").selectAll().where("session_id", "=", sessionId).where("status", "=", "pending")
    .orderBy("position")
);

/** The pending requests of `sessions`, oldest first within each. */
export async function pendingRequests(db: Db, ...sessions: SessionRow[]): Promise<RequestRow[]> {
  const ids = sessions.filter(({ status }) => status !== "idle").map(({ id }) => id);
  if (ids.length === 0) return [];
  if (ids.length === 1) return await pendingInSession(db, ids[0]!);
  return await db.selectFrom("requests").selectAll().where("session_id", "in", ids).where("status", "=", "pending")
    .orderBy("session_id").orderBy("position").execute();
}

export async function insertRequest(db: Db, request: RequestRow): Promise<void> {
  await insertRows(db, "requests", [request]);
}

export async function updateRequest(db: Db, id: string, patch: Partial<RequestRow>): Promise<void> {
  await updateRow(db, "requests", { id }, patch);
}

/** The pending requests that have a deadline, soonest first. */
export function expiringRequests(
  db: Db,
  limit: number,
): Promise<Pick<RequestRow, "id" | "session_id" | "expires_at">[]> {
  return db.selectFrom("requests").select(["id", "session_id", "expires_at"])
    .where("expires_at", "is not", null).where("closed_at", "is", null).orderBy("expires_at").limit(limit).execute();
}

const advanceInbox = compiled((db) => db.updateTable("inbox_head").set({ seq: sql`seq + 1` }).returning("seq"));

/** The next place in the order of all requests' events. Held until the commit, so that order is the commits' own. */
export async function nextInboxSeq(db: Db): Promise<number> {
  return (await advanceInbox(db))[0]!.seq;
}

export function inboxHead(db: Db): Promise<Tables["inbox_head"]> {
  return db.selectFrom("inbox_head").selectAll().executeTakeFirstOrThrow();
}

/** Notes that a session's requests, if it has any, now read differently or are gone. */
export async function reviseInbox(db: Db, sessionId: string): Promise<boolean> {
  const any = await db.selectFrom("requests").select("id").where("session_id", "=", sessionId).limit(1).execute();
  if (any.length > 0) await db.updateTable("inbox_head").set({ revisions: sql`revisions + 1` }).execute();
  return any.length > 0;
}

/** Changes whenever the filtered list does, at a cost that does not grow with the inbox. */
export async function inboxVersion(db: Db, { status, session_id, kind }: InboxFilter): Promise<string> {
  // The pending list also changes when a request leaves it.
  const statuses = status === "all" || status === "pending" ? RequestStatus.options : [status];
  const latest = db.selectFrom("requests").select(({ fn }) => fn.max("version").as("version"));
  if (session_id) {
    const rows = await latest.select("kind").where("session_id", "=", session_id).where("status", "in", statuses)
      .groupBy("kind").execute();
    const versions = rows.filter((row) => !kind || row.kind === kind).map((row) => row.version);
    if (versions.length === 0) return "0";
    return JSON.stringify([Math.max(...versions), (await findSession(db, session_id))?.title]);
  }
  const head = await inboxHead(db);
  if (!kind && statuses.length > 1) return `${head.seq}.${head.revisions}`;
  let newest = 0;
  for (const eachKind of kind ? [kind] : RequestKind.options) {
    for (const eachStatus of statuses) {
      const row = await latest.where("kind", "=", eachKind).where("status", "=", eachStatus).executeTakeFirstOrThrow();
      newest = Math.max(newest, row.version ?? 0);
    }
  }
  return `${newest}.${head.revisions}`;
}
