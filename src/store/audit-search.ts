/**
 * One page of the audit log, at a cost that does not grow with the log. The rarest of the conditions leads, and the
 * others are looked up for each entry that it gives. A page looks at a bounded number of entries, so where several
 * common conditions seldom meet, it comes back short, with a cursor.
 */
import { type Expression, type RawBuilder, type SelectQueryBuilder, sql, type SqlBool } from "kysely";
import { type AuditEntry, type AuditQuery, invalid, LIMITS, type Page } from "../contract/mod.ts";
import { AUDIT_KEY } from "./audit.ts";
import { inboxHead } from "./head.ts";
import { firstAcross } from "./paging.ts";
import type { AuditRow } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

/** A value that an index finds entries by, in the order of their numbers. */
type Key = [table: "audit", column: "type" | "session_id" | "actor_key", value: string] | ["audit_keys", "key", string];

/** An entry meets a condition if it has any one of its keys. */
type Condition = Key[];

/** The entries from `first` to `last`, both included, whose time is `since` or later and before `until`. */
export interface Range {
  first: number;
  last: number;
  since: number;
  until: number;
  order: "asc" | "desc";
}

function conditionsOf({ type, session_id, actor }: AuditQuery, readers: readonly string[] | null): Condition[] {
  const conditions: Condition[] = [];
  if (session_id) conditions.push([["audit", "session_id", session_id]]);
  if (actor) {
    conditions.push([["audit", "actor_key", AUDIT_KEY.actor(actor)], ["audit_keys", "key", AUDIT_KEY.actor(actor)]]);
  }
  if (type) conditions.push([["audit", "type", type]]);
  if (readers) conditions.push(readers.map((name) => ["audit_keys", "key", AUDIT_KEY.reader(name)]));
  return conditions;
}

const END = Number.MAX_SAFE_INTEGER;

/** The lowest number with a time of `since` or later, or the highest with one before `until`. */
async function edgeOf(db: Db, order: Range["order"], time: number): Promise<number | undefined> {
  const stretches = Array.from({ length: (await inboxHead(db)).audit_stretch + 1 }, (_, stretch) => stretch);
  for (const stretch of order === "asc" ? stretches : stretches.reverse()) {
    const [entry] = await db.selectFrom("audit").select("seq").where("stretch", "=", stretch)
      .where("at", order === "asc" ? ">=" : "<", time).orderBy("at", order).orderBy("seq", order).limit(1).execute();
    if (entry) return entry.seq;
  }
}

export function isWithin(time: Expression<unknown>, { since, until }: Range): Expression<SqlBool> {
  return sql`${time} between ${since} and ${until - 1}`;
}

/** Null if no entry lies in the span of time. */
export async function rangeOf(db: Db, query: AuditQuery): Promise<Range | null> {
  const { cursor, order = "asc" } = query;
  if (cursor && !/^\d{1,15}$/.test(cursor)) throw invalid("cursor", "is not a cursor from this list's next_cursor");
  const since = query.since ? Date.parse(query.since) : 0;
  const until = query.until ? Date.parse(query.until) : END;
  const first = query.since ? await edgeOf(db, "asc", since) : 0;
  const last = query.until ? await edgeOf(db, "desc", until) : END;
  if (first === undefined || last === undefined) return null;
  const range = { first, last, since, until, order };
  if (cursor && order === "asc") range.first = Math.max(range.first, Number(cursor) + 1);
  if (cursor && order === "desc") range.last = Math.min(range.last, Number(cursor) - 1);
  return range;
}

/** The numbers in `range` of the entries that have `key`, in its order. The column is named `found.seq` in `more`. */
function having(
  [table, column, value]: Key,
  { first, last, order }: Range,
  more: Expression<SqlBool>[] = [],
): RawBuilder<{ place: number }> {
  const conditions = [sql`found.${sql.ref(column)} = ${value}`, sql`found.seq between ${first} and ${last}`, ...more];
  return sql`select found.seq as place from ${sql.table(table)} as found where ${sql.join(conditions, sql` and `)}
    order by found.${sql.ref(column)} ${sql.raw(order)}, found.seq ${sql.raw(order)}`;
}

/** With EXISTS, PostgreSQL may choose to read all of a key's entries and join them. */
export function meets(condition: Condition): Expression<SqlBool> {
  const each = [...Map.groupBy(condition, ([table]) => table)].map(([table, keys]) =>
    sql`(select seq from ${sql.table(table)} where ${sql.ref(keys[0]![1])} in (${
      sql.join(keys.map(([, , value]) => value))
    })
      and seq = found.seq limit 1) is not null`
  );
  return sql`(${sql.join(each, sql` or `)})`;
}

/** How far into `range` a page gets if `condition` leads. Null if it gets to the end. */
async function reachOf(db: Db, condition: Condition, range: Range): Promise<number | null> {
  const each = Math.ceil(LIMITS.auditScanEntries / condition.length);
  const reaches = await db.selectNoFrom(
    condition.map((key, at) => sql<number | null>`(${having(key, range)} limit 1 offset ${each})`.as(`reach_${at}`)),
  ).executeTakeFirstOrThrow();
  const found = Object.values(reaches).filter((seq) => seq !== null);
  if (found.length === 0) return null;
  return range.order === "asc" ? Math.min(...found) : Math.max(...found);
}

const PLAIN_COLUMNS = ["seq", "at", "type", "session_id", "request_id", "decision", "surface", "policy"] as const;
const JSON_COLUMNS = ["actor", "rule", "tool", "reason", "arguments", "call", "request"] as const;

/** A column that somebody has overwritten is given as it is, so that the log can be read and the change be found. */
export function parsedOrAsIs(stored: unknown): unknown {
  if (stored === null) return null;
  try {
    return JSON.parse(stored as string);
  } catch {
    return stored;
  }
}

type Entries = SelectQueryBuilder<Tables, "audit", object>;

export async function entriesWhere(db: Db, narrow: (all: Entries) => Entries): Promise<AuditRow[]> {
  const rows: Record<string, unknown>[] = await narrow(db.selectFrom("audit")).select([...PLAIN_COLUMNS, "hash"])
    .select(JSON_COLUMNS.map((name) => sql.ref(name).as(`stored_${name}`))).execute();
  return rows.map((row) => {
    const entry: Record<string, unknown> = {};
    for (const name of PLAIN_COLUMNS) entry[name] = row[name];
    for (const name of JSON_COLUMNS) entry[name] = parsedOrAsIs(row[`stored_${name}`]);
    entry.hash = row.hash;
    return entry as unknown as AuditRow;
  });
}

/** An entry as the API gives it, which is what its hash covers. A time that is none is null. */
export function shownEntry(row: AuditRow): AuditEntry {
  return { ...row, at: new Date(row.at).toJSON() };
}

interface Found {
  rows: AuditRow[];
  /** Where the search stopped, if that was before the end of the range. */
  reach: number | null;
}

async function search(db: Db, conditions: Condition[], range: Range, limit: number): Promise<Found> {
  const { order } = range;
  if (conditions.length === 0) {
    // As an expression the time has no index, so the numbers lead.
    const rows = await entriesWhere(db, (all) =>
      all.where("seq", ">=", range.first)
        .where("seq", "<=", range.last).where(isWithin(sql`at + 0`, range)).orderBy("seq", order).limit(limit));
    return { rows, reach: null };
  }

  let leader = conditions[0]!;
  let reach = await reachOf(db, leader, range);
  for (const condition of conditions.slice(1)) {
    if (reach === null) break;
    const its = await reachOf(db, condition, range);
    if (its === null || (order === "asc" ? its > reach : its < reach)) [leader, reach] = [condition, its];
  }

  const first = order === "desc" ? reach ?? range.first : range.first;
  const last = order === "asc" ? reach ?? range.last : range.last;
  const inTime = isWithin(sql`(select at from audit where audit.seq = found.seq)`, range);
  const more = [inTime, ...conditions.filter((it) => it !== leader).map(meets)];
  const seqs = await firstAcross(
    leader,
    limit,
    order,
    async (key) =>
      (await sql<{ place: number }>`${having(key, { ...range, first, last }, more)} limit ${limit}`.execute(db)).rows,
  );
  const rows = seqs.length === 0
    ? []
    : await entriesWhere(db, (all) => all.where("seq", "in", seqs).orderBy("seq", order));
  return { rows, reach };
}

/** As many entries of the largest size as fit a reply. JSON may take six bytes to spell one character. */
const MOST_ENTRIES = Math.floor(LIMITS.pageBytes / (20 * LIMITS.auditChars));

/** `readers` are a person and their groups, or null for one who may read everything. */
export async function pageAudit(db: Db, query: AuditQuery, readers: readonly string[] | null): Promise<Page<AuditRow>> {
  const range = await rangeOf(db, query);
  if (!range) return { items: [], next_cursor: null };
  const limit = Math.min(query.limit, MOST_ENTRIES);
  const { rows, reach } = await search(db, conditionsOf(query, readers), range, limit + 1);
  const items = rows.slice(0, limit);
  const next = rows.length > limit ? items.at(-1)!.seq : reach;
  return { items, next_cursor: next === null ? null : String(next) };
}

export const IS_LAST_OF_CALL = sql<SqlBool>`(select 1 from audit as later
  where later.session_id = audit.session_id and later.call_id = audit.call_id and later.seq > audit.seq limit 1) is null`;

/** How many entries, of any type, one batch of past calls is taken from. */
const BATCH_ENTRIES = 500;
/** The database itself passes over what is no denial, so a batch of denials is taken from more. */
const DENIAL_BATCH_ENTRIES = 10_000;

/** Oldest first, the last entry that decided each call or request. A batch may be empty and still have a cursor. */
export async function pageDecisions(
  db: Db,
  query: Pick<AuditQuery, "since" | "cursor">,
  onlyDenials = false,
): Promise<Page<AuditRow>> {
  const range = await rangeOf(db, { ...query, limit: BATCH_ENTRIES });
  const start = range && await db.selectFrom("audit").select("seq").where("seq", ">=", range.first).orderBy("seq")
    .limit(1).executeTakeFirst();
  if (!range || !start) return { items: [], next_cursor: null };
  const last = start.seq + (onlyDenials ? DENIAL_BATCH_ENTRIES : BATCH_ENTRIES) - 1;
  // As expressions the type and the time have no index, so the numbers lead.
  const items = await entriesWhere(db, (all) =>
    all.where("seq", ">=", start.seq).where("seq", "<=", last)
      .where(sql<SqlBool>`type || '' in ('request_closed', 'call_allowed', 'call_refused')`)
      .where(isWithin(sql`at + 0`, range))
      .$if(onlyDenials, (it) => it.where("decision", "=", "deny"))
      .where(IS_LAST_OF_CALL)
      .orderBy("seq").limit(BATCH_ENTRIES));
  return { items, next_cursor: String(items[BATCH_ENTRIES - 1]?.seq ?? last) };
}
