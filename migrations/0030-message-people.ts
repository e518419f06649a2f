import { type Kysely, sql } from "kysely";

/** A message, with its buttons or its link, is for a person, and not for whoever has their name next. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema.alterTable("chat_messages").addColumn("person_id", "text").execute();
  await sql`update chat_messages set person_id = (select id from people where people.name = chat_messages.person)`
    .execute(db);
}
