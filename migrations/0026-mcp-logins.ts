/** OAuth logins to MCP servers, and those that have been started. */
import { type Kysely, sql } from "kysely";

const STATEMENTS = [
  `create table mcp_logins (
    server text primary key, url_hash text not null, version text not null, credentials text not null,
    ended text, locked_until bigint not null, created_at bigint not null
  )`,
  `create table mcp_login_attempts (
    server text primary key, url_hash text not null, state_hash text not null, attempt text not null,
    expires_at bigint not null
  )`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(db);
}
