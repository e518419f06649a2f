/** Sessions that a product's backend makes for its users, and the tokens by which those reach them. */
import { type Kysely, sql } from "kysely";

const STATEMENTS = [
  "alter table tokens add column sessions bigint not null default 0",
  "alter table sessions add column on_behalf_of text",
  "create index sessions_on_behalf_of on sessions (on_behalf_of, id) where on_behalf_of is not null",
  "alter table logins add column session_id text",
  "alter table requests add column for_user bigint not null default 0",
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(db);
}
