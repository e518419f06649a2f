/** What making, rotating and revoking a token have in common. */
import { textsIn } from "../config/policy.ts";
import { type Actor, invalid, LIMITS, type NewToken, notFound, Problem } from "../contract/mod.ts";
import { checkedCallbackPrefix } from "../inbox/outside/callback-url.ts";
import { newCallbackSecret } from "../notify/callbacks.ts";
import { heldTo, type Principal } from "../policy/access.ts";
import { readersOf } from "../store/addresses.ts";
import type { NewAuditEntry } from "../store/audit.ts";
import { findPerson, lockPeople } from "../store/people.ts";
import { lastPolicy } from "../store/policies.ts";
import type { TokenRow } from "../store/rows.ts";
import type { Db } from "../store/schema.ts";
import {
  countTokensOf,
  deleteToken,
  findTokenById,
  isLoginsToken,
  tokenIdsOf,
  type TokenWithPerson,
} from "../store/tokens.ts";
import { timestamp } from "../support/clock.ts";
import { forbidden } from "./authorize.ts";

/** Gives the person's id. */
export async function checkRoomForToken(db: Db, person: string): Promise<string> {
  await lockPeople(db);
  const found = await findPerson(db, person);
  if (!found) throw invalid("person", `there is no person named ${person}`);
  if (await countTokensOf(db, person) >= LIMITS.personTokens) {
    throw new Problem(
      409,
      "too_many_tokens",
      `${person} has the limit of ${LIMITS.personTokens} tokens. Revoke one first.`,
    );
  }
  return found.id;
}

export function tokenEntry(
  type: "token_created" | "token_rotated" | "token_revoked",
  { id, name, scope, person, person_id, tools, servers, sessions, callback_prefix, expires_at }: TokenRow & {
    person_id: string | null;
  },
  actor: Actor,
): NewAuditEntry {
  const limits = {
    ...servers && { servers },
    ...sessions && { sessions: true },
    ...callback_prefix && { callback_prefix },
    ...expires_at && { expires_at: timestamp(expires_at) },
  };
  return { type, actor, arguments: { id, name, scope, person, tools, ...limits }, readers: readersOf(person_id, []) };
}

/** `holdpoint connect` gives these names to everybody's tokens. */
const AGENT_NAMES = ["Claude Code", "Codex"];

/** A condition may trust a token by its name, so a member cannot take one that a condition quotes, nor the admin's. */
export async function checkNameIsFree(db: Db, name: string): Promise<void> {
  if (name.trim().toLowerCase() === "admin") throw forbidden("That is the name of the admin token. Choose another.");
  const conditions = textsIn((await lastPolicy(db))?.policy).filter((text) => text.includes("caller"));
  const isQuoted = conditions.some((text) => text.includes(`'${name}'`) || text.includes(`"${name}"`));
  if (isQuoted && !AGENT_NAMES.includes(name)) {
    throw forbidden(`The policy mentions ${name}, so only an admin can give a token that name. Choose another.`);
  }
}

/** A prefix has the server send requests from inside its own network, so it is an admin's to give. */
export function callbackOf(
  { callback_prefix, scope }: NewToken,
  maker: Principal,
): { callback_prefix: string; callback_secret: string } | undefined {
  if (callback_prefix === undefined) return undefined;
  if (maker.scope !== "admin") throw forbidden("Only an admin can give a token a callback_prefix.");
  if (!["service", "member", "admin"].includes(scope)) {
    throw invalid("callback_prefix", "is only for a token that files requests: of scope service, member or admin");
  }
  return { callback_prefix: checkedCallbackPrefix(callback_prefix), callback_secret: newCallbackSecret() };
}

/** What a token makes does not outlast it. */
export function expiryOf(asked: string | null | undefined, maker: Principal, now: number): number | null {
  const latest = maker.expires_at ?? null;
  if (!asked) return latest;
  const at = Date.parse(asked);
  if (at <= now) throw invalid("expires_at", "is in the past");
  if (at > (latest ?? at)) throw invalid("expires_at", `is after ${timestamp(latest!)}, when your own token expires`);
  return at;
}

/** Takes the lock on people. Throws a 404 for a token that is not in the caller's list. */
export async function tokenToManage(db: Db, id: string, caller: Principal): Promise<TokenWithPerson> {
  await lockPeople(db);
  const token = await findTokenById(db, id);
  const owner = heldTo(caller);
  if (!token || isLoginsToken(token.hash) || (owner !== null && token.person !== owner)) throw notFound("token", id);
  return token;
}

/** Revokes all of a person's tokens, or those of one scope. Gives the entries for the audit log. */
export async function revokeTokensOf(db: Db, person: string, actor: Actor, scope?: "admin"): Promise<NewAuditEntry[]> {
  const entries: NewAuditEntry[] = [];
  for (const id of await tokenIdsOf(db, person)) {
    const token = await findTokenById(db, id);
    if (!token || (scope && token.scope !== scope) || !await deleteToken(db, id, actor)) continue;
    if (!isLoginsToken(token.hash)) entries.push(tokenEntry("token_revoked", token, actor));
  }
  return entries;
}
