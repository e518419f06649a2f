import type { Kysely } from "kysely";
import type { Preamble } from "../contract/mod.ts";
import type { McpLoginAttemptRow, McpLoginRow } from "./mcp-login-rows.ts";
import type * as Rows from "./rows.ts";

export interface StoredPreamble extends Preamble {
  /** If it replaced another, the position of the last message that came before it. */
  changed_after?: number;
}

/** The columns whose values no database can hold as they are. */
type Structured<Row> = {
  [Column in keyof Row]-?: Row[Column] extends string | number | null | undefined ? never : Column;
}[
  keyof Row
];

/** A structured column must be named, and any other column may be. */
type JsonColumns<Row> = Record<Structured<Row>, "json"> & Partial<Record<keyof Row, "json">>;

interface Table<Row> {
  jsonColumns: ReadonlySet<string>;
  /** Never set: it carries the type of a row. */
  row?: Row;
}

function table<Row>(jsonColumns: JsonColumns<Row>): Table<Row> {
  return { jsonColumns: new Set(Object.keys(jsonColumns)) };
}

/**
 * Every table, with the type of its rows and the columns that are stored as JSON. Queries decode those columns by
 * themselves (see json-columns.ts), and `insertRows` and `updateRow` encode them. Any other write of one goes through
 * `packRows`, and a value that is compared with one through `JSON.stringify`.
 *
 * Store all text that comes from outside as JSON too: libSQL cuts text at a NUL and PostgreSQL refuses one, while JSON
 * escapes it.
 */
const TABLES = {
  logs: table<Rows.LogRow>({
    list_versions: "json",
    title: "json",
    workspace: "json",
    prompters: "json",
    restored: "json",
  }),
  sessions: table<Rows.SessionColumns>({
    waiting_for: "json",
    takeovers: "json",
    budget: "json",
    spending: "json",
    unattended: "json",
    rules: "json",
    told_agents_files: "json",
    builtin_tools: "json",
    model: "json",
    task: "json",
    on_behalf_of: "json",
    metadata: "json",
  }),
  setups: table<Rows.SetupRow>({
    instructions: "json",
    mcp_servers: "json",
    tools: "json",
    compaction: "json",
    script: "json",
  }),
  preambles: table<{ id: string; preamble: StoredPreamble }>({ preamble: "json" }),
  turns: table<Rows.StoredTurn>({
    context: "json",
    output_schema: "json",
    output: "json",
    usage: "json",
    prompted_by: "json",
    error: "json",
    image_types: "json",
    prompt: "json",
    reply: "json",
  }),
  images: table<Rows.StoredImage>({ data: "json" }),
  messages: table<Rows.StoredMessage>({ model: "json", usage: "json", parts: "json" }),
  pending_messages: table<Rows.PendingMessageRow>({ text: "json" }),
  calls: table<Rows.StoredCall>({
    name: "json",
    binding: "json",
    claim: "json",
    checked_arguments: "json",
    gateway: "json",
    run: "json",
    decisions: "json",
    arguments: "json",
    edited_arguments: "json",
    result: "json",
  }),
  requests: table<Rows.StoredRequest>({
    resolved_by: "json",
    tool: "json",
    requested_by: "json",
    gateway: "json",
    summary: "json",
    context: "json",
    body: "json",
    metadata: "json",
    outcome: "json",
    voided: "json",
    attachments: "json",
    redactions: "json",
    reason: "json",
    offer: "json",
    addressees: "json",
    routing: "json",
    rule: "json",
    on_behalf_of: "json",
    votes: "json",
    answer: "json",
    arguments: "json",
    detail: "json",
  }),
  files: table<Rows.FileRow>({ name: "json" }),
  request_files: table<Rows.RequestFileRow>({}),
  claimed_keys: table<Rows.ClaimedKeyRow>({ request: "json" }),
  departures: table<Rows.DepartureRow>({ actor: "json" }),
  /** Has a row while the database is a backup that has yet to be served. */
  backup_marks: table<{ taken_at: number }>({}),
  /** On PostgreSQL, one row: see backup-mark.ts. */
  database_identity: table<{ id: number; fingerprint: string }>({}),
  grants: table<Rows.GrantRow>({ description: "json", covers: "json" }),
  timers: table<Rows.TimerRow>({}),
  events: table<Rows.EventRow>({}),
  /** `loose_since` is null once a commit has referred to it. */
  blobs: table<{ id: string; owner: string; chunks: number; loose_since: number | null }>({}),
  blob_chunks: table<{ id: string; owner: string; json: string }>({}),
  /**
   * One row. `revisions` counts changes to requests that have no event: a new title, a deleted session. The rest is the
   * audit log's head.
   */
  inbox_head: table<
    {
      id: number;
      seq: number;
      revisions: number;
      audit_seq: number;
      audit_stretch: number;
      audit_at: number;
      waits_moved_at: number | null;
    }
  >({}),
  /** These three index the requests, their events and the head by each inbox that they are in. */
  inbox_entries: table<Rows.InboxEntryRow>({}),
  inbox_events: table<{ name: string; inbox_seq: number; session_id: string }>({}),
  inboxes: table<{ name: string; seq: number; revisions: number }>({}),
  /** See `takeLock`. */
  locks: table<{ name: string }>({}),
  people: table<Rows.PersonRow>({ groups: "json", folders: "json", inboxes: "json" }),
  /** `people.inboxes`, indexed by inbox. */
  inbox_readers: table<{ inbox: string; person_id: string }>({}),
  /** `holders` counts those who had the name before. See addresses.ts. */
  names: table<{ name: string; holders: number; is_group: number }>({}),
  recounts: table<{ id: string; inbox: string }>({}),
  /** `people.groups`, indexed by group. */
  memberships: table<{ group_name: string; person: string }>({}),
  tokens: table<Rows.TokenRow>({ name: "json", tools: "json", servers: "json" }),
  audit: table<Rows.StoredAuditRow>({
    actor: "json",
    tool: "json",
    arguments: "json",
    reason: "json",
    rule: "json",
    call: "json",
    request: "json",
  }),
  policy_holders: table<Rows.PolicyHolderRow>({}),
  policies: table<Rows.PolicyRow>({ policy: "json" }),
  audit_keys: table<{ key: string; seq: number }>({}),
  logins: table<Rows.LoginRow>({}),
  /** `self_joined` is 1 for a person whom no admin added. `confirmed_at` is their last login that was let in. */
  company_accounts: table<{ subject: string; person_id: string; self_joined: number; confirmed_at: number }>({}),
  idempotency_keys: table<{ hash: string; body_hash: string; resource_id: string; created_at: number }>({}),
  /** `event` is set once its session has been deleted. */
  outbox: table<Rows.DeliveryRow & { event?: string | null }>({ event: "json" }),
  chat_messages: table<Rows.ChatMessageRow>({}),
  chat_link_codes: table<Rows.ChatLinkCodeRow>({}),
  /** The sessions whose bulk is still being deleted. */
  deleted_sessions: table<{ id: string }>({}),
  chat_leases: table<Rows.ChatLeaseRow>({}),
  push_subscriptions: table<Rows.SubscriptionRow>({ subscription: "json" }),
  /** One row. */
  mcp_logins: table<McpLoginRow>({ credentials: "json", ended: "json" }),
  mcp_login_attempts: table<McpLoginAttemptRow>({ attempt: "json" }),
  vapid_keys: table<Rows.VapidKeys & { id: number }>({}),
  migrations: table<{ id: string; applied_at: number }>({}),
};

export type Tables = { [Name in keyof typeof TABLES]: NonNullable<(typeof TABLES)[Name]["row"]> };

export type Db = Kysely<Tables>;

/** None for a table that is not declared above, such as one of the database's own. */
export function jsonColumnsOf(name: string): ReadonlySet<string> {
  return Object.hasOwn(TABLES, name) ? TABLES[name as keyof Tables].jsonColumns : new Set();
}
