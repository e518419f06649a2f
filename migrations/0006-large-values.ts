import type { ColumnDefinitionBuilder, Kysely } from "kysely";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

/** Rows that are already stored keep their content where it is, and are read as they were. */
export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema.createTable("large_values")
    .addColumn("session_id", "text", required)
    .addColumn("hash", "text", required)
    .addColumn("json", "text", required)
    .addPrimaryKeyConstraint("large_values_key", ["session_id", "hash"])
    .execute();
  await schema.alterTable("events").addColumn("gaps", "text").execute();
  for (const table of ["calls", "requests"]) {
    for (const name of ["large_bytes", "large_edit_bytes"]) {
      await schema.alterTable(table).addColumn(name, "bigint", (column) => column.notNull().defaultTo(0)).execute();
    }
  }
}
