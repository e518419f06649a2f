import type { Page, PageQuery } from "../contract/mod.ts";
import { paged } from "./paging.ts";
import { deleteSubscriptions, subscriptionsOf } from "./push.ts";
import type { TokenRow } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

export function findToken(db: Db, hash: string): Promise<TokenRow | undefined> {
  return db.selectFrom("tokens").selectAll().where("hash", "=", hash).executeTakeFirst();
}

export function pageTokens(db: Db, page: PageQuery): Promise<Page<TokenRow>> {
  return paged(db.selectFrom("tokens").selectAll(), "tokens.id", page);
}

export async function insertToken(db: Db, token: TokenRow): Promise<void> {
  await db.insertInto("tokens").values(token).execute();
}

/** Its push subscriptions end with it. */
export async function deleteToken(db: Db, id: string): Promise<boolean> {
  const [token] = await db.deleteFrom("tokens").where("id", "=", id).returning("hash").execute();
  if (token) await deleteSubscriptions(db, await subscriptionsOf(db, token.hash));
  return token !== undefined;
}

export function findLogin(db: Db, hash: string, now: number): Promise<Tables["logins"] | undefined> {
  return db.selectFrom("logins").selectAll().where("hash", "=", hash).where("expires_at", ">", now).executeTakeFirst();
}

export async function insertLogin(db: Db, login: Tables["logins"], now: number): Promise<void> {
  await db.deleteFrom("logins").where("expires_at", "<=", now).execute();
  await db.insertInto("logins").values(login).execute();
}

export async function deleteLogin(db: Db, hash: string): Promise<void> {
  await db.deleteFrom("logins").where("hash", "=", hash).execute();
}
