/** Email addresses, company login, tokens that expire, and logins that can be listed. */
import { type Kysely, sql } from "kysely";

const STATEMENTS = [
  "alter table people add column email text",
  "create unique index people_by_email on people (lower(email))",
  "alter table people add column counts_until bigint",
  `create table company_accounts (subject text not null primary key, person_id text not null,
    self_joined bigint not null, confirmed_at bigint not null)`,
  "create unique index company_accounts_by_person on company_accounts (person_id)",
  "alter table tokens add column expires_at bigint",
  "alter table logins add column id text",
  "alter table logins add column parent_hash text",
  "alter table logins add column created_at bigint",
  "alter table logins add column user_agent text",
  // A login lasted 30 days.
  `update logins set id = 'login_' || substr(hash, 1, 25), created_at = expires_at - 2592000000
    where hash not like 'ticket %'`,
  "create index logins_by_id on logins (id)",
  "create index logins_by_parent on logins (parent_hash)",
  "alter table push_subscriptions add column login_hash text",
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(db);
}
