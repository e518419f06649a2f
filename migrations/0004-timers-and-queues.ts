import { type ColumnDefinitionBuilder, type Kysely, sql } from "kysely";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export async function up(db: Kysely<unknown>): Promise<void> {
  const { schema } = db;
  await schema.createTable("timers")
    .addColumn("session_id", "text", required)
    .addColumn("kind", "text", required)
    .addColumn("subject_id", "text", required)
    .addColumn("due_at", "bigint", required)
    .addPrimaryKeyConstraint("timers_key", ["session_id", "kind", "subject_id"])
    .execute();
  await schema.createIndex("timers_due").on("timers").column("due_at").execute();
  await schema.createIndex("timers_by_kind").on("timers").column("kind").execute();
  await sql`insert into timers (session_id, kind, subject_id, due_at)
    select session_id, 'request_expiry', id, expires_at from requests
    where expires_at is not null and closed_at is null`.execute(db);
  await schema.dropIndex("requests_expiring").execute();

  await schema.alterTable("sessions").addColumn("queue", "text", (column) => column.notNull().defaultTo("step"))
    .execute();
  await schema.alterTable("sessions").addColumn("waiting_for", "text").execute();
  await schema.alterTable("sessions").addColumn("takeovers", "text").execute();
  await schema.dropIndex("sessions_ready").execute();
  await sql`create index sessions_queued on sessions (queue, ready_at, id)
    where ready_at is not null and claimed_by is null`.execute(db);
}
