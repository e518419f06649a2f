import { type Kysely, sql } from "kysely";

/** A token's requests may name a URL under its prefix, to which the outbox sends their closing. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema.alterTable("tokens").addColumn("callback_prefix", "text").execute();
  await db.schema.alterTable("tokens").addColumn("callback_secret", "text").execute();
  await db.schema.alterTable("requests").addColumn("callback_url", "text").execute();
  await db.schema.alterTable("outbox").addColumn("url", "text").execute();
  await sql`create index outbox_callbacks on outbox (target) where url is not null`.execute(db);
}
