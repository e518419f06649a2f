/** Policies are stored, and requests and audit entries say which rule decided them. */
import { type Kysely, sql } from "kysely";

const STATEMENTS = [
  `create table policies (hash text primary key not null, position bigint not null, loaded_at bigint not null,
    applied bigint not null, policy text not null)`,
  "insert into locks (name) values ('policy')",
  ...["rule", "on_behalf_of"].map((name) => `alter table requests add column ${name} text`),
  ...["rule", "policy", "call", "call_id"].map((name) => `alter table audit add column "${name}" text`),
  "update audit set call_id = request_id where type = 'request_closed'",
  "create index audit_by_call on audit (session_id, call_id, seq) where call_id is not null",
  `create table policy_holders (id text primary key not null, label text not null, hash text not null,
    seen_at bigint not null)`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(db);
}
