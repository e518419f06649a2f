import { type ColumnDefinitionBuilder, type Kysely, sql } from "kysely";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export async function up(db: Kysely<unknown>): Promise<void> {
  const { schema } = db;
  await schema.alterTable("sessions").addColumn("builtin_tools", "text").execute();
  await schema.alterTable("sessions").addColumn("held_by", "text").execute();
  await schema.alterTable("setups").addColumn("tools", "text").execute();

  await schema.createTable("dispatches")
    .addColumn("session_id", "text", required)
    .addColumn("call_id", "text", required)
    .addColumn("tool", "text", required)
    .addColumn("owner", "text")
    .addColumn("offers_left", "bigint", required)
    .addColumn("offered_at", "bigint")
    .addColumn("claimant", "text")
    .addColumn("lease_ms", "bigint")
    .addColumn("lease_until", "bigint")
    .addColumn("reported", "text")
    .addColumn("arguments", "text", required)
    .addPrimaryKeyConstraint("dispatches_key", ["session_id", "call_id"])
    .execute();
  // These hold only the calls that are on offer or under a lease, however many have ended.
  await sql`create index dispatches_offered on dispatches (offered_at) where offered_at is not null`.execute(db);
  await sql`create index dispatches_offered_by_tool on dispatches (tool, offered_at)
    where offered_at is not null`.execute(db);
  await sql`create index dispatches_offered_by_owner on dispatches (owner, tool, offered_at)
    where offered_at is not null`.execute(db);
  await sql`create unique index dispatches_leased on dispatches (claimant) where lease_until is not null`.execute(db);
}
