import { type SelectQueryBuilder, sql } from "kysely";
import { type InboxQuery, notFound, type Page, RequestKind, RequestStatus } from "../contract/mod.ts";
import { bytesOf, isRef } from "./blob-format.ts";
import { loadBlobs, withBlobs } from "./blob-reader.ts";
import { compiled } from "./compiled.ts";
import { inboxHead } from "./head.ts";
import { type EntryQuery, positionsIn } from "./inboxes.ts";
import type { Later } from "./later.ts";
import { NOT_DELETED } from "./not-deleted.ts";
import { checkedCursor, firstAcross, paged } from "./paging.ts";
import type { LogRow, RequestRow, StoredRequest } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

/** The fields of a request's log that are shown with it, and whose it is. */
type SessionFields = Pick<LogRow, "title" | "workspace" | "owner" | "owner_name">;
export type ListedRequest = RequestRow & SessionFields;
export type RequestSummary = Pick<ListedRequest, Unqualified<(typeof SUMMARY_COLUMNS)[number]>>;
export type InboxFilter = Pick<InboxQuery, "status" | "session_id" | "kind">;

type Unqualified<Column> = Column extends `requests.${infer Name}` ? Name : Column;
type Joined<Row> = SelectQueryBuilder<Tables, "requests" | "logs", Row>;

export function withLogs(db: Db): Joined<object> {
  return db.selectFrom("requests").innerJoin("logs", "logs.id", "requests.session_id");
}

function listed(query: Joined<object>): Joined<StoredRequest & SessionFields> {
  return query.selectAll("requests").select(["logs.title", "logs.workspace", "logs.owner", "logs.owner_name"]);
}

const SUMMARY_COLUMNS = [
  "requests.id",
  "session_id",
  "turn_id",
  "tool_call_id",
  "position",
  "requests.version",
  "kind",
  "requests.status",
  "requests.created_at",
  "closed_at",
  "expires_at",
  "valid_ms",
  "voided",
  "restored_from",
  "surface",
  "resolved_by",
  "tool",
  "summary",
  "context",
  "reason",
  "answer",
  "origin",
  "body",
  "body_format",
  "attachments",
  "requests.metadata",
  "requested_by",
  "gateway",
  "claimed_at",
  "outcome",
  "for_user",
  "routing",
  "rule",
  "requests.on_behalf_of",
  "votes",
  "title",
  "workspace",
  "owner_name",
] as const;

const SUMMARY_BYTES = sql<number>`${
  bytesOf("resolved_by", "tool", "summary", "context", "reason", "answer", "title", "workspace")
}
  + ${bytesOf("body", "attachments", "requests.metadata", "requested_by", "outcome", "routing", "votes", "rule")}`;

export const REQUEST_BYTES = sql<number>`${SUMMARY_BYTES} + ${bytesOf("arguments", "detail")}`;

export function loadContent<R extends StoredRequest>(db: Db, stored: R): Promise<R & RequestRow> {
  return loadBlobs(db, stored) as Promise<R & RequestRow>;
}

/** Whether it refers to no large content. */
export function isWhole<R extends StoredRequest>(stored: R): stored is R & RequestRow {
  const diff = "diff" in stored.detail && stored.detail.diff;
  return ![stored.arguments, stored.answer?.arguments, diff].some(isRef);
}

const requestById = compiled((db, id: string) => listed(withLogs(db)).where("requests.id", "=", id));

/** Without its large content, which closing it does not need. */
export async function getStoredRequest(db: Db, id: string): Promise<StoredRequest & SessionFields> {
  const [request] = await requestById(db, id);
  if (!request) throw notFound("request", id);
  return request;
}

export async function getRequest(db: Db, id: string): Promise<Later<ListedRequest>> {
  return withBlobs(await getStoredRequest(db, id));
}

const rowById = compiled((db, id: string) => db.selectFrom("requests").selectAll().where("id", "=", id));

export async function findRequestRow(db: Db, id: string): Promise<StoredRequest | undefined> {
  return (await rowById(db, id))[0];
}

const stateById = compiled((db, id: string) =>
  db.selectFrom("requests").select(["session_id", "status"]).where("id", "=", id).where(NOT_DELETED)
);

/** Reads none of its content. */
export async function getRequestState(db: Db, id: string): Promise<Pick<RequestRow, "session_id" | "status">> {
  const [state] = await stateById(db, id);
  if (!state) throw notFound("request", id);
  return state;
}

const IDS_PER_QUERY = 500;

/** Those of `ids` that exist, without their large content. */
export async function getStoredRequests(db: Db, ids: string[]): Promise<(StoredRequest & SessionFields)[]> {
  if (ids.length === 1) return await requestById(db, ids[0]!);
  const requests: (StoredRequest & SessionFields)[] = [];
  for (let at = 0; at < ids.length; at += IDS_PER_QUERY) {
    const batch = ids.slice(at, at + IDS_PER_QUERY);
    requests.push(...await listed(withLogs(db)).where("requests.id", "in", batch).execute());
  }
  return requests;
}

function filtered(db: Db, { status, session_id, kind }: InboxFilter): Joined<object> {
  let rows = withLogs(db);
  if (status !== "all") rows = rows.where("requests.status", "=", status);
  if (session_id) rows = rows.where("requests.session_id", "=", session_id);
  else if (status === "pending") rows = rows.where("for_user", "=", 0);
  else if (status === "all") rows = rows.where((eb) => eb("for_user", "=", 0).or("requests.status", "!=", "pending"));
  // As an expression it has no index, and so the session's is used, which leads to far fewer rows.
  if (kind) rows = rows.where(session_id ? sql`requests.kind || ''` : sql`requests.kind`, "=", kind);
  return rows;
}

/** The indexes of a kind and of a session are in order only within each status. */
function positionsOfAnyStatus(db: Db, query: EntryQuery): Promise<number[]> {
  const { after, limit, order = "asc" } = query;
  return firstAcross(RequestStatus.options, limit, order, (status) => {
    let rows = filtered(db, { ...query, status }).select("requests.position as place");
    if (after !== undefined) rows = rows.where("requests.position", order === "asc" ? ">" : "<", after);
    return rows.orderBy("requests.position", order).limit(limit).execute();
  });
}

/** The requests that a page of `query` is taken from. The builder is wrapped, since Kysely forbids awaiting one. */
async function candidates(db: Db, query: InboxQuery, names: string[] | null): Promise<{ rows: Joined<object> }> {
  const hasOneIndex = query.status !== "all" || !(query.kind || query.session_id);
  if (names === null && hasOneIndex) return { rows: filtered(db, query) };
  const after = query.cursor ? Number(checkedCursor(query.cursor, "position")) : undefined;
  // One more than the page holds, which shows that there is another page.
  const wanted = { ...query, after, limit: query.limit + 1 };
  const positions = await (names ? positionsIn(db, names, wanted) : positionsOfAnyStatus(db, wanted));
  return {
    rows: withLogs(db).where((eb) => positions.length > 0 ? eb("requests.position", "in", positions) : eb.lit(false)),
  };
}

/** `names` are the people and groups whose inboxes to read, or null for the whole inbox. */
export async function pageRequests(
  db: Db,
  query: InboxQuery,
  names: string[] | null = null,
): Promise<Later<Page<ListedRequest>>> {
  const { rows } = await candidates(db, query, names);
  return withBlobs(await paged(listed(rows), "requests.position", query, "asc", REQUEST_BYTES));
}

/** Reads neither `arguments` nor `detail`. */
export async function pageRequestSummaries(
  db: Db,
  query: InboxQuery,
  names: string[] | null = null,
): Promise<Later<Page<RequestSummary>>> {
  const rows = (await candidates(db, query, names)).rows.select(SUMMARY_COLUMNS);
  return withBlobs(await paged(rows, "requests.position", query, "asc", SUMMARY_BYTES));
}

/** The pending requests of one session, oldest first. */
export const pendingInSession: (db: Db, sessionId: string) => Promise<StoredRequest[]> = compiled((
  db,
  sessionId: string,
) =>
  db.selectFrom("requests").selectAll().where("session_id", "=", sessionId).where("status", "=", "pending")
    .orderBy("position")
);

export async function hasRequests(db: Db, sessionId: string): Promise<boolean> {
  return (await db.selectFrom("requests").select("id").where("session_id", "=", sessionId).limit(1).execute()).length >
    0;
}

const listVersions = compiled((db, id: string) =>
  db.selectFrom("logs").select(["list_versions", "title"]).where("id", "=", id)
);

/** Changes whenever the filtered list does, at a cost that does not grow with the inbox. */
export async function inboxVersion(db: Db, { status, session_id, kind }: InboxFilter): Promise<string> {
  const statuses = status === "all" ? RequestStatus.options : [status];
  const kinds = kind ? [kind] : RequestKind.options;
  if (session_id) {
    const [log] = await listVersions(db, session_id);
    const versions = statuses.flatMap((status) => kinds.map((kind) => log?.list_versions[`${status} ${kind}`] ?? 0));
    return JSON.stringify([Math.max(...versions), log?.title]);
  }
  const head = await inboxHead(db);
  // The pending list also changes when a request leaves it.
  const watched = status === "pending" ? RequestStatus.options : statuses;
  const latest = db.selectFrom("requests").select(({ fn }) => fn.max("version").as("version"));
  if (!kind && watched.length > 1) return `${head.seq}.${head.revisions}`;
  let newest = 0;
  for (const eachKind of kinds) {
    for (const eachStatus of watched) {
      const row = await latest.where("kind", "=", eachKind).where("status", "=", eachStatus).executeTakeFirstOrThrow();
      newest = Math.max(newest, row.version ?? 0);
    }
  }
  return `${newest}.${head.revisions}`;
}
