import type { SubscriptionRow, VapidKeys } from "./rows.ts";
import type { Db } from "./schema.ts";

export async function subscriptionIds(db: Db): Promise<string[]> {
  return (await db.selectFrom("push_subscriptions").select("id").execute()).map(({ id }) => id);
}

/** The subscriptions whose token is still valid. The admin token is in no table, and may have been changed. */
export function liveSubscriptions(db: Db, adminHash: string): Promise<SubscriptionRow[]> {
  return db.selectFrom("push_subscriptions").selectAll()
    .where((eb) => eb("token_hash", "=", adminHash).or("token_hash", "in", db.selectFrom("tokens").select("hash")))
    .execute();
}

/** Newest first. */
export function subscriptionsOf(db: Db, tokenHash: string): Promise<SubscriptionRow[]> {
  return db.selectFrom("push_subscriptions").selectAll().where("token_hash", "=", tokenHash)
    .orderBy("created_at", "desc").execute();
}

export async function saveSubscription(db: Db, row: SubscriptionRow): Promise<void> {
  await db.insertInto("push_subscriptions").values(row).onConflict((it) => it.column("id").doUpdateSet(row))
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
