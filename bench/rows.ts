import Database from "libsql";

/** Making a million of something through the API would take hours, so one real one is copied in the stopped database. */

const NUMBERS = "with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < ?)";

function copyRows(
  db: Database.Database,
  table: string,
  copies: number,
  where: string,
  value: (column: string) => string,
): void {
  const columns = db.prepare("select name from pragma_table_info(?)").pluck().all(table) as string[];
  db.prepare(
    `${NUMBERS} insert into ${table} select ${
      columns.map(value).join()
    } from numbers cross join ${table} where ${where}`,
  )
    .run(copies);
}

/** Copies the only session, which waits on one request, giving each copy its own ids and place in the inbox. */
export function copySession(path: string, ids: string[], copies: number): void {
  const db = new Database(path);
  // The copies of a million sessions are gigabytes, which a log would double.
  db.exec("pragma journal_mode = off; pragma synchronous = off; pragma cache_size = -262144");
  for (const table of ["logs", "sessions", "setups", "turns", "messages", "calls", "requests", "events"]) {
    // Of its events, only the one that the inbox's own log shows is copied.
    const where = table === "events" ? "inbox_seq is not null" : "true";
    const rows = db.prepare(`select * from ${table} where ${where}`).all() as Record<string, unknown>[];
    const renamed = (column: string): string =>
      ids.filter((id) => rows.some((row) => String(row[column]).includes(id)))
        .reduce((text, id) => `replace(${text}, '${id}', '${id}' || printf('%06x', n))`, column);
    const ordered = table === "requests" ? ["position", "version"] : ["inbox_seq"];
    copyRows(db, table, copies, where, (column) => ordered.includes(column) ? `${column} + n` : renamed(column));
  }
  db.exec(`update inbox_head set seq = seq + ${copies}; pragma journal_mode = wal`);
  db.close();
}

/** Lengthens the only session's log to `total` events, with copies of its last delta. */
export function lengthenLog(path: string, total: number): void {
  const db = new Database(path);
  const { last_seq, log_bytes } = db.prepare("select * from logs").get() as Record<string, number>;
  const changed: Record<string, string> = {
    seq: `${last_seq} + n`,
    log_bytes: `${log_bytes} + n * length(body)`,
    body: `json_set(body, '$.seq', ${last_seq} + n)`,
  };
  copyRows(db, "events", total - last_seq!, "type = 'text_delta'", (column) => changed[column] ?? column);
  db.exec(`update logs set last_seq = ${total}, log_bytes = (select max(log_bytes) from events)`);
  db.close();
}

/** The least that a replay must do: read every event in one query, the driver's fastest way, and nothing else. */
export function readLog(path: string): number {
  const db = new Database(path);
  const query =
    "select json_group_array(json_array(seq, type, body)) from (select * from events order by session_id, seq)";
  const { length } = JSON.parse((db.prepare(query).raw().get() as [string])[0]);
  db.close();
  return length;
}

export function databaseMb(path: string): number {
  const db = new Database(path);
  const [bytes] = db.prepare("select page_count * page_size from pragma_page_count, pragma_page_size").pluck().all();
  db.close();
  return Number(bytes) / 1e6;
}

/** Deals the requests out to the people p0, p1 and so on, each with its session, as if a token of its own had filed it. */
export function shareOut(path: string, people: number): void {
  const db = new Database(path);
  db.exec(`
    delete from inbox_entries; delete from inbox_events; delete from inboxes;
    insert into inbox_entries select 'p' || (position % ${people}), position, session_id, kind, status from requests;
    insert into inbox_events select name, position, session_id from inbox_entries;
    insert into inboxes select name, max(position), 0 from inbox_entries group by name;
    update logs set filed_by = id, owner = (select name from inbox_entries where session_id = logs.id);
    delete from sessions;
    update requests set filed_by = session_id;
    pragma wal_checkpoint(truncate)`);
  db.close();
}

/** Copies the audit entries of the only request as often as `lengthenThread` has copied that. */
export function lengthenAudit(path: string, total: number): void {
  const db = new Database(path);
  const [last] = db.prepare("select max(seq) from audit").pluck().all();
  const renamed = (column: string): string => `${column} || printf('%06x', n)`;
  const changed = (column: string): string =>
    column === "seq" ? `seq + n * ${last}` : ["request_id", "call_id"].includes(column) ? renamed(column) : column;
  copyRows(db, "audit", total - 1, "request_id is not null", changed);
  db.exec("update inbox_head set audit_seq = (select max(seq) from audit); pragma wal_checkpoint(truncate)");
  db.close();
}

/** Copies the only request, which is closed, until its thread has `total`. */
export function lengthenThread(path: string, total: number): void {
  const db = new Database(path);
  const changed: Record<string, string> = {
    id: "id || printf('%06x', n)",
    position: "position + 1 + n",
    version: "version + n",
  };
  copyRows(db, "requests", total - 1, "true", (column) => changed[column] ?? column);
  db.exec(`update inbox_head set seq = seq + ${total}`);
  db.close();
}
