/** Part of migration 0010: the requests and decisions that are already stored become the start of the audit log. */
import { createHash } from "node:crypto";
import { type Kysely, sql } from "kysely";

const KEPT_CHARS = 4000;
/** Few, since a row of release 0.1.0 holds its arguments and its diff however large they are. */
const BATCH = 50;
const CONTENT = sql.raw("at, type, actor, session_id, request_id, decision, surface, tool, reason, arguments");

type Db = Kysely<unknown>;

interface Actor {
  kind: string;
  name: string;
}

interface Entry {
  at: number;
  type: "request_opened" | "request_closed" | "call_allowed";
  actor: Actor | null;
  session_id: string;
  request_id: string | null;
  decision: string | null;
  surface: string | null;
  reason: string | null;
  /** These two are JSON, as they are stored. */
  tool: string;
  arguments: string;
}

function cut(text: string): string {
  return text.slice(0, KEPT_CHARS).toWellFormed();
}

async function keptArguments(db: Db, { session_id, arguments: json }: Entry): Promise<string> {
  if (json.startsWith("[")) {
    const [sha256] = JSON.parse(json);
    const { rows } = await sql<{ start: string }>`select substr(json, 1, ${sql.lit(KEPT_CHARS)}) as start
      from large_values where session_id = ${session_id} and hash = ${sha256}`.execute(db);
    return JSON.stringify({ truncated: cut(rows[0]?.start ?? ""), sha256 });
  }
  if (json.length <= KEPT_CHARS) return json;
  return JSON.stringify({ truncated: cut(json), sha256: createHash("sha256").update(json).digest("hex") });
}

/** Collects entries in any order. `found` keeps the order of those that have the same time. */
class Staging {
  #found = 0;

  constructor(private readonly db: Db) {}

  async add(entries: Entry[]): Promise<void> {
    const rows = [];
    for (const entry of entries) {
      const { at, type, actor, session_id, request_id, decision, surface, tool, reason } = entry;
      const content = [at, type, actor && JSON.stringify(actor), session_id, request_id, decision, surface, tool];
      const texts = [reason ? JSON.stringify(cut(reason)) : null, await keptArguments(this.db, entry)];
      const actorKey = actor && `actor:${JSON.stringify(actor.name)}`;
      rows.push(sql`(${sql.join([...content, ...texts, actorKey, ++this.#found])})`);
    }
    if (rows.length === 0) return;
    await sql`insert into audit_staging (${CONTENT}, actor_key, found) values ${sql.join(rows)}`.execute(this.db);
  }
}

interface StoredRequest extends Pick<Entry, "session_id" | "surface" | "tool" | "arguments"> {
  id: string;
  position: number;
  status: string;
  created_at: number;
  closed_at: number | null;
  resolved_by: string | null;
  summary: string;
  answer: string | null;
}

function entriesOfRequest(row: StoredRequest): Entry[] {
  const { id: request_id, session_id, tool, arguments: given, status } = row;
  const about = { session_id, request_id, tool, arguments: given };
  const reason = JSON.parse(row.summary);
  const opened: Entry = {
    ...about,
    at: row.created_at,
    type: "request_opened",
    actor: null,
    decision: null,
    surface: null,
    reason,
  };
  if (row.closed_at === null) return [opened];
  const answer = JSON.parse(row.answer ?? "null") ?? {};
  return [opened, {
    ...about,
    ...answer.arguments && { arguments: JSON.stringify(answer.arguments) },
    at: row.closed_at,
    type: "request_closed",
    actor: JSON.parse(row.resolved_by ?? "null"),
    decision: status === "resolved" ? answer.decision ?? "answered" : status,
    surface: row.surface,
    reason: answer.reason ?? null,
  }];
}

async function stageRequests(db: Db, staging: Staging): Promise<void> {
  for (let after = -1;;) {
    const { rows } = await sql<StoredRequest>`select id, session_id, position, status, created_at, closed_at, surface,
      resolved_by, tool, summary, answer, arguments from requests where position > ${after}
      order by position limit ${sql.lit(BATCH)}`.execute(db);
    if (rows.length === 0) return;
    await staging.add(rows.flatMap(entriesOfRequest));
    after = rows.at(-1)!.position;
  }
}

interface StoredCall extends Pick<Entry, "session_id" | "arguments"> {
  id: string;
  name: string;
  decisions: string;
}

type Decision = Pick<Entry, "decision" | "reason" | "request_id" | "surface"> & { by: Actor; at: string };

function entriesOfCall({ session_id, name: tool, arguments: given, decisions }: StoredCall): Entry[] {
  return (JSON.parse(decisions) as Decision[])
    .filter(({ decision, request_id, by }) => decision === "allow" && !request_id && by.name !== "no effect")
    .map(({ by: actor, at, ...decided }) => ({
      ...decided,
      at: Date.parse(at),
      type: "call_allowed",
      actor,
      session_id,
      request_id: null,
      tool,
      arguments: given,
    }));
}

async function stageCalls(db: Db, staging: Staging): Promise<void> {
  const changeNothing = ["read_file", "list_files", "search_files", "web_fetch"].map((name) => JSON.stringify(name));
  for (let after = { session_id: "", id: "" };;) {
    const { rows } = await sql<StoredCall>`select session_id, id, name, decisions, arguments from calls
      where (session_id, id) > (${after.session_id}, ${after.id}) and decisions like '%"rule"%'
      and name not in (${sql.join(changeNothing)}) order by session_id, id limit ${sql.lit(BATCH)}`.execute(db);
    if (rows.length === 0) return;
    await staging.add(rows.flatMap(entriesOfCall));
    after = rows.at(-1)!;
  }
}

export async function auditStoredDecisions(db: Db): Promise<void> {
  await sql`create table audit_staging as
    select ${CONTENT}, type as actor_key, at as found from audit`.execute(db);
  const staging = new Staging(db);
  await stageRequests(db, staging);
  await stageCalls(db, staging);

  const numbered = sql`(select row_number() over (order by at, found) as seq, audit_staging.* from audit_staging)`;
  await sql`insert into audit (seq, ${CONTENT}) select seq, ${CONTENT} from ${numbered} as entries`.execute(db);
  await sql`insert into audit_keys (key, seq)
    select 'type:' || type, seq from audit
    union all select 'session:' || session_id, seq from audit
    union all select actor_key, seq from ${numbered} as entries where actor_key is not null`.execute(db);
  await sql`update inbox_head set audit_seq = (select count(*) from audit)`.execute(db);
  await sql`drop table audit_staging`.execute(db);
}
