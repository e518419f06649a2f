import type { Kysely } from "kysely";

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  // Every request that was stored before this was opened by a call.
  await schema.alterTable("requests").addColumn("origin", "text", (column) => column.notNull().defaultTo("call"))
    .execute();
  await schema.alterTable("sessions").renameColumn("owner", "claimed_by").execute();
}
