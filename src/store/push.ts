import { LIMITS } from "../contract/mod.ts";
import { compiled } from "./compiled.ts";
import { packRows } from "./packing.ts";
import type { SubscriptionRow, TokenRow, VapidKeys } from "./rows.ts";
import type { Db } from "./schema.ts";

export interface Subscriber {
  id: string;
  /** Null for the admin token, which is in no table. */
  token: (Pick<TokenRow, "id" | "scope"> & { person_id: string | null; inboxes: string[] }) | null;
}

function subscribers(db: Db) {
  return db.selectFrom("push_subscriptions").leftJoin("tokens", "tokens.hash", "push_subscriptions.token_hash")
    .leftJoin("people", "people.name", "tokens.person")
    .select([
      "push_subscriptions.id",
      "tokens.id as token_id",
      "tokens.scope",
      "people.id as person_id",
      "people.inboxes",
    ]);
}

const generalSubscribers = compiled((db) =>
  subscribers(db).where((eb) => eb("tokens.person", "is", null).or("tokens.scope", "=", "admin"))
);

/** The subscriptions that may concern a request in the inboxes of `names`: theirs, and those of the whole inbox. */
export async function subscribersAmong(db: Db, names: string[]): Promise<Subscriber[]> {
  const rows = await generalSubscribers(db);
  if (names.length > 0) {
    const readers = db.selectFrom("inbox_readers").select("person_id").where("inbox", "in", names);
    const personal = subscribers(db).where("tokens.scope", "!=", "admin").where("people.id", "in", readers);
    rows.push(...await personal.execute());
  }
  return rows.map(({ id, token_id, scope, person_id, inboxes }) => ({
    id,
    token: token_id && scope ? { id: token_id, scope, person_id, inboxes: inboxes ?? [] } : null,
  }));
}

/** Those of `ids` whose token is still valid. The admin token is in no table, and may have been changed. */
export async function liveSubscriptions(db: Db, ids: string[], adminHash: string): Promise<SubscriptionRow[]> {
  const live = db.selectFrom("push_subscriptions").selectAll("push_subscriptions")
    .leftJoin("tokens", "tokens.hash", "push_subscriptions.token_hash")
    .where((eb) => eb("token_hash", "=", adminHash).or("tokens.hash", "is not", null));
  const rows: SubscriptionRow[] = [];
  for (let at = 0; at < ids.length; at += LIMITS.pageItems) {
    rows.push(...await live.where("push_subscriptions.id", "in", ids.slice(at, at + LIMITS.pageItems)).execute());
  }
  return rows;
}

/** Newest first. */
export function subscriptionsOf(db: Db, tokenHash: string): Promise<SubscriptionRow[]> {
  return db.selectFrom("push_subscriptions").selectAll().where("token_hash", "=", tokenHash)
    .orderBy("created_at", "desc").execute();
}

export async function saveSubscription(db: Db, row: SubscriptionRow): Promise<void> {
  const [stored] = await packRows(db, "push_subscriptions", [row]);
  await db.insertInto("push_subscriptions").values(stored!).onConflict((it) => it.column("id").doUpdateSet(stored!))
    .execute();
}

/** Also deletes the deliveries that were waiting to be sent to them. */
export async function deleteSubscriptions(db: Db, rows: { id: string }[]): Promise<void> {
  if (rows.length === 0) return;
  const ids = rows.map(({ id }) => id);
  await db.deleteFrom("push_subscriptions").where("id", "in", ids).execute();
  await db.deleteFrom("outbox").where("target", "in", ids).execute();
}

export function findVapidKeys(db: Db): Promise<VapidKeys | undefined> {
  return db.selectFrom("vapid_keys").select(["public_key", "private_key"]).executeTakeFirst();
}

/** Gives the keys to use: `keys`, unless another process stored its own first. */
export async function offerVapidKeys(db: Db, keys: VapidKeys): Promise<VapidKeys> {
  await db.insertInto("vapid_keys").values({ id: 1, ...keys }).onConflict((it) => it.doNothing()).execute();
  return (await findVapidKeys(db))!;
}
