import type { Kysely } from "kysely";

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema.createTable("deleted_sessions").addColumn("id", "text", (column) => column.primaryKey()).execute();
}
