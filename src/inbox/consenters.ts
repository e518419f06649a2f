/** Whose yes counts. Pure: the answer, the lists and the streams all ask this. */
import { addressesAmong, type Identity, nameOf } from "../store/addresses.ts";
import type { SessionRow, StoredRequest } from "../store/rows.ts";
import { approversOf } from "../store/views.ts";
import { isBackends } from "./end-user.ts";
import { isOnBehalfOf, isRequester, votersOf } from "./quorum.ts";

export type Counted =
  & Pick<StoredRequest, "kind" | "routing" | "addressees" | "votes" | "requested_by" | "on_behalf_of">
  & Pick<SessionRow, "owner" | "prompters">;

export interface Answerer {
  /** Null for a token that belongs to nobody. */
  person: (Identity & { inboxes: readonly string[] }) | null;
  isAdmin: boolean;
}

export interface NoConsent {
  code: "not_an_approver" | "already_voted";
  reason: string;
}

function notAnApprover(reason: string): NoConsent {
  return { code: "not_an_approver", reason: `${reason}. You can still deny it.` };
}

/** For a request that names no approvers, which whoever can see it may otherwise allow. */
function whyNotUnrouted(request: Counted, { person, isAdmin }: Answerer, approvers: string[]): NoConsent | null {
  const { kind, owner, addressees } = request;
  if (!person) return null;
  if (kind === "budget" && !isAdmin && person.id === owner) {
    return notAnApprover("Only an admin can give your session more budget");
  }
  if (kind === "approval" && isOnBehalfOf(request, person.name)) {
    return notAnApprover("This was asked on your behalf, so somebody else must allow it");
  }
  if (isAdmin || (owner !== null && !isBackends(request))) return null;
  const isAddressed = addressees.some((address) => nameOf(address) && person.inboxes.includes(address));
  return isAddressed && addressesAmong(person.inboxes, approvers).length > 0
    ? null
    : notAnApprover("You are no longer among the server's approvers");
}

/** Why a yes to a pending request that the answerer can see would not count, or null. `approvers` are the policy's. */
export function whyNoConsent(request: Counted, answerer: Answerer, approvers: string[]): NoConsent | null {
  const { routing, addressees, votes } = request;
  if (!routing) return whyNotUnrouted(request, answerer, approvers);
  const { person } = answerer;
  const who = `Only ${approversOf(routing).join(" or ")} can allow this`;
  if (!person) return notAnApprover(`${who}, and this token belongs to no person`);
  if (isRequester(person, routing, request, request)) {
    const how = isOnBehalfOf(request, person.name) ? ": its on_behalf_of is your name" : "";
    return notAnApprover(`${who}, and not a person who asked for it${how}`);
  }
  if (votersOf(votes).has(person.id)) {
    return { code: "already_voted", reason: `${person.name} has already allowed this. It waits for somebody else.` };
  }
  const isAsked = addressesAmong(addressees, approversOf(routing)).some((it) => person.inboxes.includes(it));
  return isAsked ? null : notAnApprover(who);
}
