import { sql } from "kysely";
import type { Actor, Page, PageQuery, TokenScope } from "../contract/mod.ts";
import type { NewId } from "../support/ids.ts";
import type { Identity } from "./addresses.ts";
import { bytesOf } from "./blob-format.ts";
import { deleteBlobsOf } from "./blob-writer.ts";
import { compiled, compiledWrite, insertRows, updateRow } from "./compiled.ts";
import { noteDeparture } from "./departures.ts";
import { paged } from "./paging.ts";
import { deleteSubscriptions, subscriptionsOf } from "./push.ts";
import type { TokenRow } from "./rows.ts";
import type { Db } from "./schema.ts";

/** A token is deleted in the commit that removes its person, so the name always means the one that it was made for. */
export type TokenWithPerson = TokenRow & {
  person_id: string | null;
  groups: string[];
  inboxes: string[];
  counts_until?: number | null;
};

function tokensWithPeople(db: Db) {
  return db.selectFrom("tokens").leftJoin("people", "people.name", "tokens.person").selectAll("tokens")
    .select(["people.id as person_id", "people.groups", "people.inboxes", "people.counts_until"]);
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

const expiryById = compiled((db, id: string) => db.selectFrom("tokens").select("expires_at").where("id", "=", id));

/** The id of the server's own admin token, which has no row and cannot be revoked. */
export const ADMIN_TOKEN_ID = "admin";

export function hasExpired({ expires_at }: Pick<TokenRow, "expires_at">, now: number): boolean {
  return now >= (expires_at ?? Infinity);
}

function isRevocable(id: string | undefined): id is string {
  return id !== undefined && id !== ADMIN_TOKEN_ID;
}

const stillExists = compiledWrite((db, id: string) =>
  db.selectFrom("tokens").select(sql`1`.as("holds")).where("id", "=", id)
);

/** Undoes the commit if the token has been revoked. */
export async function guardToken(db: Db, id: string | undefined): Promise<void> {
  if (isRevocable(id)) await stillExists(db, { role: "guard" }, id);
}

/** A token that has expired is as good as revoked. */
export async function isRevoked(db: Db, id: string | undefined, now: number): Promise<boolean> {
  if (!isRevocable(id)) return false;
  const [token] = await expiryById(db, id);
  return !token || hasExpired(token, now);
}

export async function expiredTokenIds(db: Db, now: number): Promise<string[]> {
  return (await db.selectFrom("tokens").select("id").where("expires_at", "<=", now).execute()).map(({ id }) => id);
}

/** In place of a hash. No secret has a SHA-256 that begins like this. */
const LOGINS_OF = "logins of ";

export function isLoginsToken(hash: string): boolean {
  return hash.startsWith(LOGINS_OF);
}

/**
 * The token, with no secret and in no list, that a person's invites and company logins stand for. What they start in a
 * browser hangs on it, and so outlives that login. Call it under `lockPeople`.
 */
export async function loginsTokenOf(db: Db, { id, name }: Identity, newId: NewId, now: number): Promise<TokenRow> {
  const hash = LOGINS_OF + id;
  const found = await findToken(db, hash);
  if (found) return found;
  const times = { created_at: now, last_used_at: null };
  const token: TokenRow = { id: newId("tok"), hash, name, scope: "member", person: name, tools: [], ...times };
  await insertToken(db, token);
  return token;
}

export async function demoteLoginsTokens(db: Db): Promise<void> {
  await db.updateTable("tokens").set({ scope: "member" }).where("scope", "=", "admin")
    .where("hash", "like", `${LOGINS_OF}%`).execute();
}

function listedTokens(db: Db, person: string | null) {
  const tokens = db.selectFrom("tokens").where("hash", "not like", `${LOGINS_OF}%`);
  return person === null ? tokens : tokens.where("person", "=", person);
}

export async function countTokensOf(db: Db, person: string): Promise<number> {
  return (await listedTokens(db, person).select("id").execute()).length;
}

export function pageTokens(db: Db, page: PageQuery, person: string | null): Promise<Page<TokenRow>> {
  return paged(listedTokens(db, person).selectAll(), "tokens.id", page, "asc", bytesOf("name", "tools"));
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

export function setTokenScope(db: Db, id: string, scope: TokenScope): Promise<void> {
  return updateRow(db, "tokens", { id }, { scope });
}

async function endUsesOf(db: Db, hash: string): Promise<void> {
  await db.deleteFrom("logins").where("token_hash", "=", hash).execute();
  await deleteSubscriptions(db, await subscriptionsOf(db, hash));
}

export async function replaceTokenSecrets(
  db: Db,
  token: TokenRow,
  secrets: Pick<TokenRow, "hash" | "callback_secret">,
): Promise<void> {
  await updateRow(db, "tokens", { id: token.id }, secrets);
  await endUsesOf(db, token.hash);
}

/** Its logins, tickets and push subscriptions end with it. Its turns and requests are noted, to be ended next. */
export async function deleteToken(db: Db, id: string, actor: Actor): Promise<boolean> {
  const [token] = await db.deleteFrom("tokens").where("id", "=", id).returning("hash").execute();
  if (!token) return false;
  await deleteBlobsOf(db, id);
  await noteDeparture(db, { kind: "token", name: id, actor });
  await endUsesOf(db, token.hash);
  return true;
}
