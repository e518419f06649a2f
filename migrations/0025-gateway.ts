/** Calls of the MCP gateway, and the tokens that make them. */
import { type Kysely, sql } from "kysely";

const STATEMENTS = [
  ...["gateway", "repeat_hash", "repeats", "lane", "runner", "waiter_hash"].map((name) =>
    `alter table calls add column ${name} text`
  ),
  ...["runner_until", "forget_at"].map((name) => `alter table calls add column ${name} bigint`),
  "create index calls_by_repeat on calls (repeat_hash, repeats, forget_at) where repeat_hash is not null",
  "create index calls_by_lane on calls (lane) where lane is not null",
  "create index calls_by_waiter on calls (waiter_hash) where waiter_hash is not null",
  "create index calls_to_forget on calls (forget_at) where forget_at is not null",
  "alter table requests add column gateway text",
  "alter table tokens add column servers text",
  "alter table tokens add column confined bigint not null default 0",
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(db);
}
