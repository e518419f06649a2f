/** Who the issuer's claims are, and whether they may come in. */
import { type Oidc, recheckMs } from "../../config/oidc.ts";
import { type Actor, Email } from "../../contract/mod.ts";
import { finishDepartures } from "../../engine/sessions/departures.ts";
import { appendAudit } from "../../store/audit.ts";
import { type CompanyAccount, findAccount, saveAccount } from "../../store/company-accounts.ts";
import { findPersonByEmail, findPersonById, lockPeople } from "../../store/people.ts";
import type { PersonRow } from "../../store/rows.ts";
import type { Db } from "../../store/schema.ts";
import { loginsTokenOf, setTokenScope } from "../../store/tokens.ts";
import { sha256 } from "../../support/ids.ts";
import { checkAndSave, checkRoomForPerson, personEntry, recount } from "../people.ts";
import type { Services } from "../route.ts";
import { revokeTokensOf } from "../tokens.ts";
import type { Claims } from "./issuer.ts";
import { unusedName, usableGroups } from "./names.ts";
import { refusal } from "./refusal.ts";

interface Visitor {
  /** The hashes of the issuer and of the subject. */
  subject: string;
  /** Only a verified one. */
  email: string | null;
  /** As the issuer spells them. */
  groups: string[];
  /** Whether `allow_groups` or `allow_domains` lets them in. */
  isAllowed: boolean;
}

const NOT_ALLOWED = "Your account is in no group or domain that is allowed here. Ask an admin of Holdpoint to add you.";

function visitorOf(claims: Claims, { groups_claim = "groups", allow_groups, allow_domains }: Oidc): Visitor {
  // Amazon Cognito sends the flag as text.
  const email = String(claims.email_verified) === "true" ? Email.safeParse(claims.email).data ?? null : null;
  const groups = [...new Set([claims[groups_claim]].flat().filter((group) => typeof group === "string"))];
  const isAllowed = groups.some((group) => allow_groups.includes(group)) ||
    (email !== null && allow_domains.includes(email.split("@")[1]!.toLowerCase()));
  return { subject: `${sha256(claims.iss)} ${sha256(claims.sub)}`, email, groups, isAllowed };
}

/** The added person whom a first login is, by a verified email. */
async function matchByEmail(db: Db, claims: Claims, { email }: Visitor): Promise<PersonRow | undefined> {
  const claimed = Email.safeParse(claims.email).data;
  const person = claimed === undefined ? undefined : await findPersonByEmail(db, claimed);
  if (!email && (person || String(claims.email_verified) === "false")) {
    throw refusal("Your email address is not verified. Verify it with your company login, and try again.");
  }
  // An address can pass to the next employee. But after a move to another issuer, it is all that there is to go by.
  const other = person && await findAccount(db, "person_id", person.id);
  if (other?.subject.startsWith(sha256(claims.iss))) {
    throw refusal(`${email} belongs to a person who logs in with another account. Ask an admin of Holdpoint.`);
  }
  return person;
}

/** Gives no person for somebody who is to join. */
async function identify(
  db: Db,
  claims: Claims,
  visitor: Visitor,
): Promise<Pick<CompanyAccount, "self_joined"> & { before?: PersonRow }> {
  const account = await findAccount(db, "subject", visitor.subject);
  const known = account && await findPersonById(db, account.person_id);
  if (known) return { before: known, self_joined: account.self_joined };
  const added = await matchByEmail(db, claims, visitor);
  if (added) return { before: added, self_joined: (await findAccount(db, "person_id", added.id))?.self_joined ?? 0 };
  if (account) throw refusal("You were removed from Holdpoint. An admin can add you again, with your email address.");
  if (!visitor.isAllowed) throw refusal(NOT_ALLOWED);
  await checkRoomForPerson(db);
  return { self_joined: 1 };
}

/** Makes or updates the person, and gives the hash of the token that their logins stand for. Or throws a Problem. */
export async function admit(services: Services, oidc: Oidc, claims: Claims): Promise<string> {
  const { store } = services;
  const visitor = visitorOf(claims, oidc);
  const hash = await store.write(async (db, now) => {
    await lockPeople(db);
    const { before, self_joined } = await identify(db, claims, visitor);
    const reserved = [...visitor.groups, ...oidc.allow_groups, ...oidc.admin_groups];
    const base = before ?? {
      id: store.newId("per"),
      name: await unusedName(db, [visitor.email, claims.preferred_username, claims.name], reserved),
      email: visitor.email,
      ...{ groups: [], folders: [], slack: null, telegram: null, ntfy_topic: null, created_at: now },
    };
    // Somebody who has left the allowed groups is refused, and what the issuer said of them holds at once.
    const isIn = visitor.isAllowed || !self_joined;
    const confirmed_at = isIn ? now : -recheckMs(oidc);
    const groups = oidc.groups_claim ? await usableGroups(db, base.name, visitor.groups) : base.groups;
    const settings = { ...base, groups, counts_until: confirmed_at + recheckMs(oidc) };
    const person = await checkAndSave(services, db, settings, before);
    await saveAccount(db, { subject: visitor.subject, person_id: person.id, self_joined, confirmed_at });

    const admin = isIn && visitor.groups.some((group) => oidc.admin_groups.includes(group));
    const token = await loginsTokenOf(db, person, store.newId, now);
    const wasAdmin = token.scope === "admin";
    await setTokenScope(db, token.id, admin ? "admin" : "member");
    const actor: Actor = { kind: "user", name: person.name, id: token.id, person: person.name, person_id: person.id };
    const entries = wasAdmin && !admin ? await revokeTokensOf(db, person.name, actor, "admin") : [];
    if (!before || admin !== wasAdmin || String(before.groups.toSorted()) !== String(groups.toSorted())) {
      entries.unshift(personEntry(before ? "person_changed" : "person_created", { ...person, admin }, actor));
    }
    if (entries.length > 0) await appendAudit(db, now, entries);
    return isIn ? token.hash : null;
  });
  services.access.announceRevocation();
  await finishDepartures(services.engine);
  await recount(services);
  if (!hash) throw refusal(NOT_ALLOWED);
  return hash;
}
