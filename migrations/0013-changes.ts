import type { Kysely } from "kysely";

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema.alterTable("turns").addColumn("reverted_at", "bigint").execute();
}
