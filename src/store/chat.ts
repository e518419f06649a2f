import { sql } from "kysely";
import type { ChatLeaseRow, ChatLinkCodeRow, ChatMessageRow, PersonRow } from "./rows.ts";
import type { Db } from "./schema.ts";

/** The fields of a person that say where they are in a chat service. */
export type AddressField = "slack" | "telegram" | "ntfy_topic" | "email";

export type Recipient = Pick<ChatMessageRow, "person" | "person_id" | "address">;

/** Room for a hash from each try of a delivery that fails until it is given up. */
const LINK_HASHES_CHARS = 100 * 65;

export function chatMessagesOf(
  db: Db,
  { session_id, request_id, channel }: Pick<ChatMessageRow, "session_id" | "request_id" | "channel">,
): Promise<ChatMessageRow[]> {
  return db.selectFrom("chat_messages").selectAll().where("session_id", "=", session_id)
    .where("request_id", "=", request_id).where("channel", "=", channel).orderBy("id").execute();
}

export function findChatMessage(
  db: Db,
  channel: string,
  by: "id" | "ref",
  value: string,
): Promise<ChatMessageRow | undefined> {
  return db.selectFrom("chat_messages").selectAll().where(by, "=", value).where("channel", "=", channel)
    .executeTakeFirst();
}

export async function insertChatMessage(db: Db, row: ChatMessageRow): Promise<void> {
  await db.insertInto("chat_messages").values(row).execute();
}

export async function markChatMessageSent(db: Db, id: string, ref: string, shown: string): Promise<void> {
  await db.updateTable("chat_messages").set({ ref, shown }).where("id", "=", id).execute();
}

export async function addLinkHash(db: Db, id: string, hash: string): Promise<void> {
  const secret = sql<string>`substr(${`${hash} `} || secret, 1, ${sql.lit(LINK_HASHES_CHARS)})`;
  await db.updateTable("chat_messages").set({ secret }).where("id", "=", id).execute();
}

/** Everybody who has an address in a service. */
export async function addressesIn(
  db: Db,
  field: AddressField,
): Promise<(Recipient & { person: string } & Pick<PersonRow, "counts_until">)[]> {
  const rows = await db.selectFrom("people").select(["id", "name", "counts_until", field]).where(field, "is not", null)
    .execute();
  return rows.map(({ id, name, counts_until, ...row }) => ({
    person: name,
    person_id: id,
    address: row[field]!,
    counts_until,
  }));
}

export function peopleAt(db: Db, field: AddressField, address: string): Promise<PersonRow[]> {
  return db.selectFrom("people").selectAll().where(field, "=", address).execute();
}

/** Replaces the person's earlier code, and clears away those that have expired. */
export async function saveLinkCode(db: Db, row: ChatLinkCodeRow, now: number): Promise<void> {
  await db.deleteFrom("chat_link_codes").where("expires_at", "<=", now).execute();
  await db.insertInto("chat_link_codes").values(row).onConflict((it) => it.column("person_id").doUpdateSet(row))
    .execute();
}

/** Uses up a code, and gives its person if it was still good. */
export async function takeLinkCode(db: Db, hash: string, now: number): Promise<PersonRow | undefined> {
  const code = await db.deleteFrom("chat_link_codes").where("hash", "=", hash).where("expires_at", ">", now)
    .returning("person_id").executeTakeFirst();
  return code && await db.selectFrom("people").selectAll().where("id", "=", code.person_id).executeTakeFirst();
}

export function findChatLease(db: Db, channel: string): Promise<ChatLeaseRow | undefined> {
  return db.selectFrom("chat_leases").selectAll().where("channel", "=", channel).executeTakeFirst();
}

/** Stores `lease` unless the row has changed since it was `seen`. Says whether it did. */
export async function swapChatLease(db: Db, seen: ChatLeaseRow | undefined, lease: ChatLeaseRow): Promise<boolean> {
  const stored = seen
    ? db.updateTable("chat_leases").set(lease).where("channel", "=", seen.channel).where("holder", "=", seen.holder)
      .where("expires_at", "=", seen.expires_at).returning("channel")
    : db.insertInto("chat_leases").values(lease).onConflict((it) => it.doNothing()).returning("channel");
  return (await stored.execute()).length > 0;
}

export async function releaseChatLease(db: Db, channel: string, holder: string): Promise<void> {
  await db.deleteFrom("chat_leases").where("channel", "=", channel).where("holder", "=", holder).execute();
}
