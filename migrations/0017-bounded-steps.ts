import { type Kysely, sql } from "kysely";

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema.alterTable("sessions").addColumn("cancel_through", "bigint").execute();
  await sql`create index requests_by_kind on requests (kind, status, position)`.execute(db);
  await sql`create index sessions_waiting on sessions (status, active_turn_id)
    where status = 'waiting' and active_turn_id is not null`.execute(db);
  await sql`create index images_by_group on images (session_id, coalesce(message_id, turn_id), position)`.execute(db);
}
