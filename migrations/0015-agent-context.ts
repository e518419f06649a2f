import type { Kysely } from "kysely";

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema.alterTable("sessions").addColumn("rules", "text").execute();
  await schema.alterTable("sessions").addColumn("told_agents_files", "text").execute();
  await schema.alterTable("images").addColumn("message_id", "text").execute();
}
