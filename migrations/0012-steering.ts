import type { ColumnDefinitionBuilder, Kysely } from "kysely";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const counter = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull().defaultTo(0);

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema.createTable("pending_messages")
    .addColumn("session_id", "text", required)
    .addColumn("position", "bigint", required)
    .addColumn("id", "text", required)
    .addColumn("source", "text", required)
    .addColumn("text", "text", required)
    .addPrimaryKeyConstraint("pending_messages_key", ["session_id", "position"])
    .execute();
  await schema.alterTable("sessions").addColumn("pending_messages", "bigint", counter).execute();
  await schema.alterTable("sessions").addColumn("told_mode", "text").execute();
  await schema.alterTable("turns").addColumn("unread_steering", "bigint", counter).execute();
  await schema.alterTable("messages").addColumn("source", "text").execute();
}
