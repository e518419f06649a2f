import { type ColumnDefinitionBuilder, type Kysely, sql } from "kysely";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const emptyList = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull().defaultTo("[]");

export async function up(db: Kysely<unknown>): Promise<void> {
  const { schema } = db;
  await schema.createTable("people")
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("name", "text", required)
    .addColumn("groups", "text", required)
    .addColumn("folders", "text", required)
    .addColumn("slack", "text")
    .addColumn("telegram", "text")
    .addColumn("ntfy_topic", "text")
    .addColumn("created_at", "bigint", required)
    .execute();
  await schema.createIndex("people_by_name").unique().on("people").column("name").execute();
  await schema.createTable("memberships")
    .addColumn("group_name", "text", required)
    .addColumn("person", "text", required)
    .addPrimaryKeyConstraint("memberships_key", ["group_name", "person"])
    .execute();

  await schema.alterTable("tokens").addColumn("person", "text").execute();
  await schema.alterTable("tokens").addColumn("tools", "text", emptyList).execute();
  await schema.alterTable("tokens").addColumn("last_used_at", "bigint").execute();
  await schema.createIndex("tokens_by_person").on("tokens").columns(["person", "id"]).execute();
  await schema.createIndex("logins_by_expiry").on("logins").column("expires_at").execute();
  await schema.createIndex("logins_by_token").on("logins").columns(["token_hash", "expires_at"]).execute();

  await schema.alterTable("sessions").addColumn("owner", "text").execute();
  await schema.alterTable("sessions").addColumn("filed_by", "text").execute();
  await schema.alterTable("sessions").addColumn("confined", "bigint", (column) => column.notNull().defaultTo(0))
    .execute();
  await sql`create index sessions_by_owner on sessions (owner, id) where owner is not null`.execute(db);
  await schema.alterTable("requests").addColumn("addressees", "text", emptyList).execute();

  await schema.createTable("inbox_entries")
    .addColumn("name", "text", required)
    .addColumn("position", "bigint", required)
    .addColumn("session_id", "text", required)
    .addColumn("kind", "text", required)
    .addColumn("status", "text", required)
    .addPrimaryKeyConstraint("inbox_entries_key", ["name", "position"])
    .execute();
  await schema.createIndex("inbox_entries_by_status").on("inbox_entries").columns(["name", "status", "position"])
    .execute();
  await schema.createIndex("inbox_entries_by_session").on("inbox_entries").column("session_id").execute();
  await schema.createTable("inbox_events")
    .addColumn("name", "text", required)
    .addColumn("inbox_seq", "bigint", required)
    .addColumn("session_id", "text", required)
    .addPrimaryKeyConstraint("inbox_events_key", ["name", "inbox_seq"])
    .execute();
  await schema.createIndex("inbox_events_by_session").on("inbox_events").column("session_id").execute();
  await schema.createTable("inboxes")
    .addColumn("name", "text", (column) => column.primaryKey())
    .addColumn("seq", "bigint", required)
    .addColumn("revisions", "bigint", required)
    .execute();
}
