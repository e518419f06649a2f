import { type Actor, LIMITS, type Page, type PageQuery } from "../contract/mod.ts";
import { bytesOf } from "./blob-format.ts";
import { deleteBlobsOf } from "./blob-writer.ts";
import { compiled, insertRows, updateRow } from "./compiled.ts";
import { noteDeparture } from "./departures.ts";
import { paged } from "./paging.ts";
import { deleteSubscriptions, subscriptionsOf } from "./push.ts";
import type { TokenRow } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

/** A token is deleted in the commit that removes its person, so the name always means the one that it was made for. */
export type TokenWithPerson = TokenRow & { person_id: string | null; groups: string[]; inboxes: string[] };

function tokensWithPeople(db: Db) {
  return db.selectFrom("tokens").leftJoin("people", "people.name", "tokens.person").selectAll("tokens")
    .select(["people.id as person_id", "people.groups", "people.inboxes"]);
}

const tokenByHash = compiled((db, hash: string) => tokensWithPeople(db).where("hash", "=", hash));
const tokenById = compiled((db, id: string) => tokensWithPeople(db).where("tokens.id", "=", id));

function firstOf([token]: Awaited<ReturnType<typeof tokenById>>): TokenWithPerson | undefined {
  return token && { ...token, groups: token.groups ?? [], inboxes: token.inboxes ?? [] };
}

export async function findToken(db: Db, hash: string): Promise<TokenWithPerson | undefined> {
  return firstOf(await tokenByHash(db, hash));
}

export async function findTokenById(db: Db, id: string): Promise<TokenWithPerson | undefined> {
  return firstOf(await tokenById(db, id));
}

const tokenWithId = compiled((db, id: string) => db.selectFrom("tokens").select("id").where("id", "=", id));

/** The id of the server's own admin token, which has no row and cannot be revoked. */
export const ADMIN_TOKEN_ID = "admin";

export async function isRevoked(db: Db, id: string | undefined): Promise<boolean> {
  return id !== undefined && id !== ADMIN_TOKEN_ID && (await tokenWithId(db, id)).length === 0;
}

export function pageTokens(db: Db, page: PageQuery, person: string | null): Promise<Page<TokenRow>> {
  const tokens = db.selectFrom("tokens").selectAll();
  const size = bytesOf("name", "tools");
  return paged(person === null ? tokens : tokens.where("person", "=", person), "tokens.id", page, "asc", size);
}

export async function tokenIdsOf(db: Db, person: string): Promise<string[]> {
  return (await db.selectFrom("tokens").select("id").where("person", "=", person).execute()).map(({ id }) => id);
}

export function noteTokenUse(db: Db, id: string, now: number): Promise<void> {
  return updateRow(db, "tokens", { id }, { last_used_at: now });
}

export async function insertToken(db: Db, token: TokenRow): Promise<void> {
  await insertRows(db, "tokens", [token]);
}

/** Its logins, tickets and push subscriptions end with it. Its turns and requests are noted, to be ended next. */
export async function deleteToken(db: Db, id: string, actor: Actor): Promise<boolean> {
  const [token] = await db.deleteFrom("tokens").where("id", "=", id).returning("hash").execute();
  if (!token) return false;
  await deleteBlobsOf(db, id);
  await noteDeparture(db, { kind: "token", name: id, actor });
  await db.deleteFrom("logins").where("token_hash", "=", token.hash).execute();
  await deleteSubscriptions(db, await subscriptionsOf(db, token.hash));
  return true;
}

export function findLogin(db: Db, hash: string, now: number): Promise<Tables["logins"] | undefined> {
  return db.selectFrom("logins").selectAll().where("hash", "=", hash).where("expires_at", ">", now).executeTakeFirst();
}

/** Makes room among the logins of its token, by dropping those that have ended and, at the limit, the next to end. */
export async function insertLogin(db: Db, login: Tables["logins"], now: number): Promise<void> {
  const ended = db.selectFrom("logins").select("hash").where("expires_at", "<=", now).limit(LIMITS.pageItems);
  await db.deleteFrom("logins").where("hash", "in", ended).execute();
  const surplus = db.selectFrom("logins").select("hash").where("token_hash", "=", login.token_hash)
    .orderBy("expires_at", "desc").limit(1).offset(LIMITS.tokenLogins - 1);
  await db.deleteFrom("logins").where("hash", "in", surplus).execute();
  await db.insertInto("logins").values(login).execute();
}

export async function deleteLogin(db: Db, hash: string): Promise<void> {
  await db.deleteFrom("logins").where("hash", "=", hash).execute();
}
