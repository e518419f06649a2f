import { type Kysely, sql } from "kysely";

export async function up(db: Kysely<unknown>): Promise<void> {
  const { schema } = db;
  await schema.alterTable("sessions").addColumn("thread_hash", "text").execute();
  await sql`create unique index sessions_by_thread on sessions (thread_hash) where thread_hash is not null`.execute(db);

  const columns = [
    "filed_by",
    "requested_by",
    "key_hash",
    "content_hash",
    "body",
    "metadata",
    "claimant_hash",
    "outcome",
  ];
  for (const column of columns) await schema.alterTable("requests").addColumn(column, "text").execute();
  await schema.alterTable("requests").addColumn("claimed_at", "bigint").execute();
  await sql`create unique index requests_by_key on requests (key_hash) where key_hash is not null`.execute(db);
  await sql`create index requests_by_filer on requests (filed_by, status) where filed_by is not null`.execute(db);
}
