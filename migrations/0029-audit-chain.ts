/** Chains the audit log. Where retention has left a gap, an entry at the end says so, as it does from here on. */
import { createHash, randomBytes } from "node:crypto";
import canonicalize from "canonicalize";
import { type Kysely, sql } from "kysely";

type Db = Kysely<unknown>;
type Row = Record<string, unknown> & { seq: number; at: number };

const BATCH = 200;
const PLAIN = ["seq", "at", "type", "session_id", "request_id", "decision", "surface", "policy"];
const JSON_COLUMNS = ["actor", "tool", "arguments", "reason", "rule", "call"];
const EMPTY = Object.fromEntries([...PLAIN, ...JSON_COLUMNS, "request"].map((name) => [name, null]));

function hashOf(previous: string, entry: Row): string {
  const json = canonicalize({ ...EMPTY, ...entry, at: new Date(entry.at).toISOString() });
  return createHash("sha256").update(previous + json).digest("hex");
}

/** RFC 8785 has no form for half of a surrogate pair. What a member is not shown gets a salt. */
function mended(column: string, stored: string): string {
  const json = stored.replace(/\\(?:\\|ud[89a-f]\w\w)/g, (found) => found.length > 2 ? "\ufffd" : found);
  const call = column === "call" ? JSON.parse(json) : null;
  return call?.metadata ? JSON.stringify({ ...call, salt: randomBytes(16).toString("base64url") }) : json;
}

async function entryOf(db: Db, row: Row): Promise<Row> {
  const entry = { ...row };
  for (const column of JSON_COLUMNS.filter((name) => row[name] !== null)) {
    const json = mended(column, row[column] as string);
    if (json !== row[column]) {
      await sql`update audit set ${sql.ref(column)} = ${json} where seq = ${row.seq}`.execute(db);
    }
    entry[column] = JSON.parse(json);
  }
  return entry;
}

export async function up(db: Db): Promise<void> {
  await sql`alter table audit add column request text`.execute(db);
  await sql`alter table audit add column hash text not null default ''`.execute(db);
  await sql`insert into locks (name) values ('audit')`.execute(db);

  const gaps: { through_seq: number; through_hash: string }[] = [];
  const columns = sql.join([...PLAIN, ...JSON_COLUMNS].map((name) => sql.ref(name)));
  let [seq, hash] = [0, "0".repeat(64)];
  while (true) {
    const { rows } = await sql<Row>`select ${columns} from audit where seq > ${seq} order by seq limit ${BATCH}`
      .execute(db);
    if (rows.length === 0) break;
    const cases = [];
    for (const row of rows) {
      if (row.seq > seq + 1) gaps.push({ through_seq: row.seq - 1, through_hash: hash });
      [seq, hash] = [row.seq, hashOf(hash, await entryOf(db, row))];
      cases.push(sql`when ${seq} then ${hash}`);
    }
    await sql`update audit set hash = case seq ${sql.join(cases, sql` `)} end
      where seq between ${rows[0]!.seq} and ${seq}`.execute(db);
  }

  type Head = Record<"audit_seq" | "audit_at" | "audit_stretch", number>;
  const { rows: [head] } = await sql<Head>`select audit_seq, audit_at, audit_stretch from inbox_head`.execute(db);
  const { audit_seq, audit_at: at, audit_stretch } = head!;
  if (audit_seq > seq) gaps.push({ through_seq: audit_seq, through_hash: hash });
  for (const [position, gap] of gaps.entries()) {
    seq = audit_seq + 1 + position;
    hash = hashOf(hash, { seq, at, type: "audit_trimmed", arguments: gap });
    await sql`insert into audit (seq, at, stretch, type, arguments, hash)
      values (${seq}, ${at}, ${audit_stretch}, 'audit_trimmed', ${JSON.stringify(gap)}, ${hash})`.execute(db);
  }
  await sql`update inbox_head set audit_seq = audit_seq + ${gaps.length}`.execute(db);
}
