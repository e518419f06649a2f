import type { ColumnDefinitionBuilder, Kysely } from "kysely";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const key = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.primaryKey();

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema.createTable("chat_messages")
    .addColumn("id", "text", key)
    .addColumn("session_id", "text", required)
    .addColumn("request_id", "text", required)
    .addColumn("seq", "bigint", required)
    .addColumn("channel", "text", required)
    .addColumn("person", "text")
    .addColumn("address", "text", required)
    .addColumn("secret", "text", required)
    .addColumn("ref", "text")
    .addColumn("shown", "text")
    .execute();
  await schema.createIndex("chat_messages_by_request").on("chat_messages").columns(["session_id", "request_id"])
    .execute();
  await schema.createIndex("chat_messages_by_ref").on("chat_messages").column("ref").execute();

  await schema.createTable("chat_link_codes")
    .addColumn("person_id", "text", key)
    .addColumn("hash", "text", required)
    .addColumn("expires_at", "bigint", required)
    .execute();

  await schema.createTable("chat_leases")
    .addColumn("channel", "text", key)
    .addColumn("holder", "text", required)
    .addColumn("expires_at", "bigint", required)
    .execute();
}
