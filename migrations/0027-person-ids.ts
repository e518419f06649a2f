/**
 * Sessions, votes and audit entries hang on a person's id, and no longer on their name. What dates from before a name's
 * present holder was added belongs to somebody who was removed, and is given an id that nobody has.
 */
import { createHash } from "node:crypto";
import { type Kysely, sql } from "kysely";

type Db = Kysely<unknown>;
type Actor = { person?: string | null; person_id?: string };
/** The id of whoever had a name at a time. */
type IdOf = (name: string, at: number) => string;

const BATCH = 500;

const SCHEMA = [
  "create table names (name text not null primary key, holders bigint not null, is_group bigint not null)",
  "insert into names select distinct group_name, 0, 1 from memberships",
  "create table inbox_readers (inbox text not null, person_id text not null, primary key (inbox, person_id))",
  "create index inbox_readers_by_person on inbox_readers (person_id)",
  `insert into inbox_readers select '#' || id, id from people union select name, id from people
    union select group_name, id from memberships join people on people.name = person`,
  "create table recounts (id text not null, inbox text not null, primary key (id, inbox))",
  "alter table people add column inboxes text not null default '[]'",
  "alter table logs add column owner_name text",
  "update logs set owner_name = owner where owner is not null",
];

/** The inbox of a session's owner is under their id. A name keeps the requests that were sent to it. */
const OWN_INBOXES = [
  "update calls set owner = (select owner from logs where logs.id = session_id) where owner is not null",
  `insert into inbox_entries (name, position, session_id, kind, status)
    select '#' || owner, position, session_id, kind, status from requests join logs on logs.id = session_id
    where owner is not null on conflict do nothing`,
  `delete from inbox_entries where (name, position) in (
    select owner_name, position from requests join logs on logs.id = session_id
    where owner is not null and replace(addressees, '"' || owner_name || '"', '') = addressees)`,
];

async function run(db: Db, statements: string[]): Promise<void> {
  for (const statement of statements) await sql.raw(statement).execute(db);
}

/** A column that did not fit its row is a blob. It is written back in place, and overflows again at its next change. */
async function parsed<T>(db: Db, stored: string | null): Promise<T> {
  const [, id, chunks] = /^@\d+"\\\/(\S+) (\d+)/.exec(stored ?? "") ?? [];
  if (!id) return JSON.parse(stored ?? "null");
  let json = "";
  for (let at = 0; at < Number(chunks); at++) {
    const { rows } = await sql<{ json: string }>`select json from blob_chunks where id = ${`${id}/${at}`}`.execute(db);
    json += rows[0]!.json;
  }
  return JSON.parse(json);
}

/** `Row` has the column `key`, which is unique and at least `first`. */
async function* rowsOf<Row>(db: Db, query: string, key: keyof Row & string, first: unknown): AsyncGenerator<Row> {
  for (let after = first;;) {
    const column = sql.ref(key);
    const { rows } = await sql<Row>`${sql.raw(query)} and ${column} > ${after} order by ${column} limit ${BATCH}`
      .execute(db);
    yield* rows;
    if (rows.length < BATCH) return;
    after = rows.at(-1)![key];
  }
}

/** By name: the last removal that the audit log has. */
async function readRemovals(db: Db): Promise<Map<string, { at: number; seq: number }>> {
  const removals = new Map<string, { at: number; seq: number }>();
  const query = "select seq, at, arguments from audit where type = 'person_deleted'";
  for await (
    const { seq, at, arguments: json } of rowsOf<{ seq: number; at: number; arguments: string }>(db, query, "seq", 0)
  ) {
    const settings = JSON.parse(json);
    removals.set(settings.name ?? /"name":"([^"]+)"/.exec(settings.truncated)?.[1], { at, seq });
  }
  return removals;
}

async function readPeople(db: Db, removed: Set<string>): Promise<IdOf> {
  const { rows: [first] } = await sql<{ seq: number | null }>`select min(seq) as seq from audit`.execute(db);
  const holders = new Map<string, { id: string; since: number }>();
  type Person = { id: string; name: string; groups: string; created_at: number };
  for await (
    const person of rowsOf<Person>(db, 'select id, name, "groups", created_at from people where 1 = 1', "id", "")
  ) {
    const { id, name, created_at } = person;
    // A clock that was set back must not cost anybody their sessions, where the log shows that nobody came before them.
    holders.set(name, { id, since: Number(first?.seq) === 1 && !removed.has(name) ? 0 : created_at });
    const inboxes = JSON.stringify([`#${id}`, name, ...await parsed<string[]>(db, person.groups)]);
    await sql`update people set inboxes = ${inboxes} where id = ${id}`.execute(db);
  }
  return (name, at) => {
    const holder = holders.get(name);
    if (holder && at >= holder.since) return holder.id;
    return `per_removed${createHash("sha256").update(name).digest("hex").slice(0, 18)}`;
  };
}

function withId<T extends Actor | null>(actor: T, at: number, idOf: IdOf): T {
  return actor?.person ? { ...actor, person_id: idOf(actor.person, at) } : actor;
}

async function migrateLogs(db: Db, idOf: IdOf): Promise<void> {
  type Log = { id: string; owner: string | null; prompters: string; created_at: number; updated_at: number };
  const query =
    "select id, owner, prompters, created_at, updated_at from logs where (owner is not null or prompters <> '[]')";
  for await (const log of rowsOf<Log>(db, query, "id", "")) {
    const prompters = (await parsed<string[]>(db, log.prompters)).map((name) => idOf(name, log.updated_at));
    await sql`update logs set owner = ${log.owner && idOf(log.owner, log.created_at)},
      prompters = ${JSON.stringify(prompters)} where id = ${log.id}`.execute(db);
  }
}

/** `column` holds one actor. */
async function migrateActors(db: Db, idOf: IdOf, [table, column, key, time]: string[]): Promise<void> {
  const query =
    `select ${key}, ${time} as moment, ${column} as actor from ${table} where ${column} like '%"person":"%'`;
  for await (const row of rowsOf<Record<string, string>>(db, query, key!, key === "seq" ? 0 : "")) {
    const actor = JSON.stringify(withId(JSON.parse(row.actor!), Number(row.moment), idOf));
    await sql`update ${sql.ref(table!)} set ${sql.ref(column!)} = ${actor} where ${sql.ref(key!)} = ${row[key!]}`
      .execute(db);
  }
}

/** Gives each vote its id, and puts a request into the own inbox of all who decided it. */
async function migrateDecisions(db: Db, idOf: IdOf): Promise<void> {
  type Row = { id: string; votes: string; resolved_by: string | null; addressees: string };
  const query = `select id, votes, resolved_by, addressees from requests
    where (votes <> '[]' or resolved_by like '%"person_id":"%')`;
  for await (const row of rowsOf<Row>(db, query, "id", "")) {
    const votes = (await parsed<{ by: Actor; at: string }[]>(db, row.votes))
      .map((vote) => ({ ...vote, by: withId(vote.by, Date.parse(vote.at), idOf) }));
    const deciders = [...votes.map(({ by }) => by), await parsed<Actor | null>(db, row.resolved_by)];
    const own = [...new Set(deciders.flatMap((by) => by?.person_id ? `#${by.person_id}` : []))];
    const addressees = JSON.stringify([...await parsed<string[]>(db, row.addressees), ...own]);
    await sql`update requests set votes = ${JSON.stringify(votes)}, addressees = ${addressees} where id = ${row.id}`
      .execute(db);
    for (const inbox of own) {
      await sql`insert into inbox_entries (name, position, session_id, kind, status)
        select cast(${inbox} as text), position, session_id, kind, status from requests where id = ${row.id}
        on conflict do nothing`.execute(db);
    }
  }
}

/** What was sent to a name until its holder was removed goes to an address that nobody has. */
async function retire(db: Db, name: string, { at, seq }: { at: number; seq: number }): Promise<void> {
  const retired = `${name}#0`;
  const sent = sql`select position from requests
    where position in (select position from inbox_entries where name = ${name}) and created_at <= ${at}`;
  await sql`update requests set addressees = replace(addressees, ${`"${name}"`}, ${`"${retired}"`})
    where position in (${sent})`.execute(db);
  await sql`update inbox_entries set name = ${retired} where name = ${name} and position in (${sent})`.execute(db);
  await sql`update audit_keys set key = ${`reader:"${retired}"`} where key = ${`reader:"${name}"`} and seq <= ${seq}`
    .execute(db);
}

export async function up(db: Db): Promise<void> {
  await run(db, SCHEMA);
  const removals = await readRemovals(db);
  const idOf = await readPeople(db, new Set(removals.keys()));
  await migrateLogs(db, idOf);
  await run(db, OWN_INBOXES);
  for (
    const place of [
      ["audit", "actor", "seq", "at"],
      ["turns", "prompted_by", "id", "created_at"],
      ["requests", "requested_by", "id", "created_at"],
      ["requests", "resolved_by", "id", "closed_at"],
    ]
  ) await migrateActors(db, idOf, place);
  await migrateDecisions(db, idOf);
  for (const [name, removal] of removals) await retire(db, name, removal);
  // A waiting card may show a vote that has lapsed.
  await run(db, [
    "insert into recounts select distinct 'upgrade', name from inbox_entries where status = 'pending' and name not like '#%'",
  ]);
  type Departure = { name: string };
  for (const { name } of (await sql<Departure>`select name from departures where kind = 'person'`.execute(db)).rows) {
    await sql`update departures set name = ${idOf(name, -1)} where kind = 'person' and name = ${name}`.execute(db);
  }
}
