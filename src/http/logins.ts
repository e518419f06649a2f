/** Inviting a person, and listing and ending the logins of browsers. */
import { type BrowserLogin, type Invite, LIMITS, type LoginQuery, notFound, type Page } from "../contract/mod.ts";
import { actorOf, heldTo, type Principal } from "../policy/access.ts";
import { readersOf } from "../store/addresses.ts";
import { appendAudit } from "../store/audit.ts";
import { deleteInvites, deleteLogin, findLoginById, insertLogin, pageLogins } from "../store/logins.ts";
import { mapPage } from "../store/paging.ts";
import { findPerson, lockPeople } from "../store/people.ts";
import { isLoginsToken, loginsTokenOf } from "../store/tokens.ts";
import { timestamp } from "../support/clock.ts";
import { newSecret } from "../support/ids.ts";
import { type Caller, inviteHash } from "./access.ts";
import { getPerson } from "./people.ts";
import type { Services } from "./route.ts";

/** It replaces the person's unused invite, which may have gone astray. */
export function invite({ store, config }: Services, name: string, caller: Principal): Promise<Invite> {
  const code = newSecret("invite");
  return store.write(async (db, now) => {
    await lockPeople(db);
    const person = await getPerson(db, name);
    const { hash: token_hash } = await loginsTokenOf(db, person, store.newId, now);
    const expires_at = now + LIMITS.inviteDays * 86_400_000;
    await deleteInvites(db, token_hash);
    await insertLogin(db, { hash: inviteHash(code), token_hash, expires_at }, now);
    const about = { arguments: { id: person.id, name }, readers: readersOf(person.id, []) };
    await appendAudit(db, now, [{ type: "person_invited", actor: actorOf(caller), ...about }]);
    const link = config.public_url ? `${config.public_url}/#token=${code}` : null;
    return { code, link, expires_at: timestamp(expires_at) };
  });
}

export async function listLogins({ store }: Services, query: LoginQuery, caller: Caller): Promise<Page<BrowserLogin>> {
  const person = heldTo(caller) ?? query.person ?? null;
  if (query.person && query.person !== person) return { items: [], next_cursor: null };
  return mapPage(await store.read((db) => pageLogins(db, query, person, store.database.now())), (login) => ({
    id: login.id!,
    person: login.person,
    token: isLoginsToken(login.token_hash) ? null : login.name ?? "admin",
    user_agent: login.user_agent ?? null,
    current: login.hash === caller.login_hash,
    created_at: timestamp(login.created_at!),
    expires_at: timestamp(login.expires_at),
  }));
}

export async function endLogin({ store, access }: Services, id: string, caller: Principal): Promise<void> {
  await store.write(async (db, now) => {
    const login = await findLoginById(db, id, heldTo(caller), now);
    if (!login || !await deleteLogin(db, login.hash)) throw notFound("login", id);
    const person = login.person === null ? undefined : await findPerson(db, login.person);
    const about = { arguments: { id, person: login.person }, readers: readersOf(person?.id ?? null, []) };
    await appendAudit(db, now, [{ type: "login_ended", actor: actorOf(caller), ...about }]);
  });
  access.announceRevocation();
}
