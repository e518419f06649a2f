/**
 * Past decisions, from the audit log. They have no index of their own, which every hold would pay for. So the log is
 * read in windows, in which the database discards what cannot match, and the reader judges the rest.
 */
import { type Expression, sql, type SqlBool } from "kysely";
import type { HistoryQuery } from "../contract/mod.ts";
import { entriesWhere, isWithin, meets, type Range } from "./audit-search.ts";
import { AUDIT_KEY } from "./audit.ts";
import { NOT_DELETED } from "./not-deleted.ts";
import { getStoredRequests } from "./requests.ts";
import type { AuditRow, CallRow } from "./rows.ts";
import type { Db } from "./schema.ts";

const WINDOW_ENTRIES = 4000;

export interface DecisionFilter extends Pick<HistoryQuery, "result" | "outcome" | "kind"> {
  /** In lower case. */
  words: string[];
  /** The id of a person or a token. */
  deciderId?: string;
  /** A person and their groups, or null for one who may read everything. */
  readers: readonly string[] | null;
}

/** An entry that decided something, with all else that is still known of it. */
export interface PastDecision {
  entry: AuditRow;
  request?: Awaited<ReturnType<typeof getStoredRequests>>[number];
  /** Read only where the request has no outcome. */
  call?: Pick<CallRow, "status" | "result">;
  /** The status in its entry of type outcome_reported. Read only where the request is gone. */
  reported?: unknown;
  /** Whether a later request asked about its call, so that this decision was not the one that let it run. */
  isOvertaken: boolean;
}

const DECISIONS = {
  allowed: ["allow"],
  denied: ["deny"],
  answered: ["answered", "allow"],
  unanswered: ["expired", "cancelled"],
  unasked: ["allow"],
};

const SEARCHED = [
  ...["tool", "arguments", "reason", "actor", "call", "request"].map((name) => `found.${name}`),
  ...["summary", "body", "answer", "context", "detail", "requested_by"].map((name) => `requests.${name}`),
  "logs.title",
];

/** The columns hold JSON. SQLite knows the case of ASCII alone, so any character stands for another letter that has one. */
function mayHold(columns: string[], word: string): Expression<SqlBool> {
  const pattern = JSON.stringify(word.toLowerCase()).slice(1, -1).replace(/[!%_]/g, "!$&")
    .replace(/(?![a-z])\p{Cased}/gu, "_");
  // A chain of || would copy the text once for each column.
  return sql`lower(concat(${sql.join(columns.map((name) => sql.ref(name)))})) like ${`%${pattern}%`} escape '!'`;
}

function mayEndAs(outcome: NonNullable<HistoryQuery["outcome"]>): Expression<SqlBool> {
  if (outcome === "never_run") return sql`(requests.outcome is null or requests.claimed_at is null)`;
  if (outcome === "unclaimed") return sql`requests.origin = 'outside' and requests.claimed_at is null`;
  if (outcome === "unknown") return sql`requests.outcome is null`;
  if (outcome === "running") return sql`found.decision = 'allow' and requests.outcome is null`;
  const other = outcome === "failed" ? "succeeded" : "failed";
  return sql`found.decision = 'allow' and case when requests.outcome is null
    then coalesce(requests.origin, '') != 'outside' else requests.outcome not like ${`{"status":"${other}"%`} end`;
}

function conditionsOf({ readers, result, outcome, kind, deciderId, words }: DecisionFilter): Expression<SqlBool>[] {
  const conditions: Expression<SqlBool>[] = [];
  if (readers) conditions.push(meets(readers.map((name) => ["audit_keys", "key", AUDIT_KEY.reader(name)])));
  if (result) conditions.push(sql`found.decision in (${sql.join(DECISIONS[result])})`);
  if (deciderId) conditions.push(mayHold(["found.actor", "found.request"], deciderId));
  if (kind) conditions.push(sql`coalesce(requests.kind, ${kind}) = ${kind}`);
  if (outcome) conditions.push(mayEndAs(outcome));
  return [...conditions, ...words.map((word) => mayHold(SEARCHED, word))];
}

/** The numbers of the entries that may match in the newest window of `range`, and its oldest number if there is more. */
export async function newestWindow(
  db: Db,
  filter: DecisionFilter,
  range: Range,
): Promise<{ seqs: number[]; reach: number | null }> {
  const type = filter.result === "unasked" ? "call_allowed" : "request_closed";
  const from = (first: number) => sql`found.type = ${type} and found.seq between ${first} and ${range.last}`;
  const newestFirst = sql`order by found.type desc, found.seq desc`;
  const { rows: [edge] } = await sql<{ seq: number }>`select found.seq from audit as found where ${from(range.first)}
    ${newestFirst} limit 1 offset ${WINDOW_ENTRIES}`.execute(db);
  const conditions = [from(edge?.seq ?? range.first), isWithin(sql`found.at`, range), ...conditionsOf(filter)];
  const { rows } = await sql<{ seq: number }>`select found.seq from audit as found
    left join requests on requests.id = found.request_id left join logs on logs.id = found.session_id
    where ${sql.join(conditions, sql` and `)} ${newestFirst}`.execute(db);
  return { seqs: rows.map(({ seq }) => seq), reach: edge?.seq ?? null };
}

/** By the number of each entry: its call, and the request of the next entry that decides that call. */
async function callsDecided(db: Db, seqs: number[]) {
  const rows = await db.selectFrom("audit").select(["seq", "call_id"]).where("seq", "in", seqs)
    .select(sql<string | null>`(select later.request_id from audit as later
      where later.session_id = audit.session_id and later.call_id = audit.call_id and later.seq > audit.seq
      order by later.seq limit 1)`.as("next_request_id")).execute();
  return new Map(rows.map((row) => [row.seq, row]));
}

async function reportsOf(db: Db, entries: AuditRow[]): Promise<Map<string | null, unknown>> {
  if (entries.length === 0) return new Map();
  // As an expression the type has no index, so the sessions lead.
  const rows = await db.selectFrom("audit").select(["request_id", "arguments"])
    .where("session_id", "in", [...new Set(entries.map((it) => it.session_id))])
    .where("seq", ">", Math.min(...entries.map((it) => it.seq)))
    .where("request_id", "in", entries.map((it) => it.request_id))
    .where(sql`type || ''`, "=", "outcome_reported").execute();
  return new Map(rows.map((row) => [row.request_id, row.arguments?.status]));
}

/** Newest first. A yes that was ended before its claim is left out, since the entry that ended it stands for both. */
export async function readDecisions(db: Db, seqs: number[]): Promise<PastDecision[]> {
  const decided = await callsDecided(db, seqs);
  const entries = (await entriesWhere(db, (all) => all.where("seq", "in", seqs).orderBy("seq", "desc")))
    .filter(({ seq, request_id }) => !request_id || decided.get(seq)!.next_request_id !== request_id);
  const stored = await getStoredRequests(db, entries.flatMap((it) => it.request_id ?? []));
  const requests = new Map<string | null, PastDecision["request"]>(stored.map((it) => [it.id, it]));
  const allowed = entries.filter((it) => it.decision === "allow");
  const reports = await reportsOf(db, allowed.filter((it) => it.request_id && !requests.has(it.request_id)));

  const decisions: PastDecision[] = [];
  for (const entry of entries) {
    const { call_id, next_request_id } = decided.get(entry.seq)!;
    const request = requests.get(entry.request_id);
    const id = request ? !request.outcome && request.tool_call_id : !entry.request_id && call_id;
    const call = entry.decision === "allow" && id
      ? await db.selectFrom("calls").select(["status", "result"]).where("session_id", "=", entry.session_id)
        .where("id", "=", id).where(NOT_DELETED).executeTakeFirst()
      : undefined;
    const reported = reports.get(entry.request_id);
    decisions.push({ entry, request, call, reported, isOvertaken: Boolean(next_request_id) });
  }
  return decisions;
}
