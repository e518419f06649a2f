/** Logins, tickets, invites and session tokens. Each stands for a token, for a while. */
import { LIMITS, type Page, type PageQuery } from "../contract/mod.ts";
import { paged } from "./paging.ts";
import { deleteSubscriptions } from "./push.ts";
import type { LoginRow } from "./rows.ts";
import type { Db } from "./schema.ts";

export function findLogin(db: Db, hash: string, now: number): Promise<LoginRow | undefined> {
  return db.selectFrom("logins").selectAll().where("hash", "=", hash).where("expires_at", ">", now).executeTakeFirst();
}

/** Makes room among the logins of its token, by dropping those that have ended and, at the limit, the next to end. */
export async function insertLogin(db: Db, login: LoginRow, now: number): Promise<void> {
  const ended = db.selectFrom("logins").select("hash").where("expires_at", "<=", now).limit(LIMITS.pageItems);
  await db.deleteFrom("logins").where("hash", "in", ended).execute();
  const surplus = db.selectFrom("logins").select("hash").where("token_hash", "=", login.token_hash)
    .orderBy("expires_at", "desc").limit(1).offset(LIMITS.tokenLogins - 1);
  await db.deleteFrom("logins").where("hash", "in", surplus).execute();
  await db.insertInto("logins").values(login).execute();
}

export async function deleteTickets(db: Db, parentHash: string): Promise<void> {
  await db.deleteFrom("logins").where("parent_hash", "=", parentHash).execute();
}

/** The tickets and the push subscription that it made end with it. Only one of several callers is given the row. */
export async function deleteLogin(db: Db, hash: string): Promise<LoginRow | undefined> {
  const [login] = await db.deleteFrom("logins").where("hash", "=", hash).returningAll().execute();
  await deleteTickets(db, hash);
  const subscriptions = await db.selectFrom("push_subscriptions").select("id").where("login_hash", "=", hash).execute();
  await deleteSubscriptions(db, subscriptions);
  return login;
}

export async function deleteInvites(db: Db, tokenHash: string): Promise<void> {
  await db.deleteFrom("logins").where("token_hash", "=", tokenHash).where("hash", "like", "invite %").execute();
}

export interface ListedLogin extends LoginRow {
  /** These are null for a login of the admin token, which is in no table. */
  name: string | null;
  person: string | null;
}

/** Only a browser's login has an id. A null `person` means everybody. */
function browserLogins(db: Db, person: string | null, now: number) {
  const logins = db.selectFrom("logins").leftJoin("tokens", "tokens.hash", "logins.token_hash")
    .selectAll("logins").select(["tokens.name", "tokens.person"])
    .where("logins.id", "is not", null).where("logins.expires_at", ">", now)
    .where((eb) => eb("tokens.expires_at", "is", null).or("tokens.expires_at", ">", now));
  return person === null ? logins : logins.where("tokens.person", "=", person);
}

export function pageLogins(db: Db, page: PageQuery, person: string | null, now: number): Promise<Page<ListedLogin>> {
  return paged(browserLogins(db, person, now), "logins.id", page);
}

export function findLoginById(
  db: Db,
  id: string,
  person: string | null,
  now: number,
): Promise<ListedLogin | undefined> {
  return browserLogins(db, person, now).where("logins.id", "=", id).executeTakeFirst();
}
