import { type Answer, LIMITS, Problem, type Vote } from "../contract/mod.ts";
import { nameOf } from "../store/addresses.ts";
import type { Change } from "../store/change.ts";
import { findPersonById } from "../store/people.ts";
import type { ApproverState, StoredRequest } from "../store/rows.ts";
import { timestamp } from "../support/clock.ts";
import { auditRequest } from "./audit.ts";
import type { Decider } from "./close.ts";
import { whyNoConsent } from "./consenters.ts";
import { votersOf } from "./quorum.ts";
import { recounted } from "./routing.ts";

/** What an answer does to a request that has approvers. The caller stores `patch`. */
export interface Tally {
  patch: { votes: Vote[]; routing: ApproverState };
  isFinal: boolean;
}

/** Throws unless a yes of the decider counts, by their groups as they are in this change. */
export async function requireConsenter(
  change: Change,
  request: StoredRequest,
  { by, isAdmin = false }: Decider,
  approvers: string[],
): Promise<void> {
  const { owner, prompters } = change.log;
  const found = by.person_id && await findPersonById(change.db, by.person_id);
  const person = by.person_id ? found || { id: by.person_id, name: by.person!, inboxes: [] } : null;
  const refusal = whyNoConsent({ ...request, owner, prompters }, { person, isAdmin }, approvers);
  if (refusal) throw new Problem(refusal.code === "already_voted" ? 409 : 403, refusal.code, refusal.reason);
}

/** Throws for somebody who sees a waiting request only since they once voted on it. */
export async function requireAddressee(change: Change, request: StoredRequest, decider: Decider): Promise<void> {
  const { by: { person_id }, isAdmin } = decider;
  if (!person_id || isAdmin || person_id === change.log.owner || request.status !== "pending") return;
  const inboxes = (await findPersonById(change.db, person_id))?.inboxes ?? [];
  if (request.addressees.some((address) => nameOf(address) && inboxes.includes(address))) return;
  throw new Problem(403, "not_an_approver", "This request is no longer addressed to you.");
}

/** Counts an answer. An earlier vote lapses if its person has since been removed, or has left the group. */
export async function countVote(
  change: Change,
  request: StoredRequest,
  routing: ApproverState,
  answer: Answer,
  { by, surface }: Decider,
): Promise<Tally> {
  const decision = answer.decision ?? "allow";
  const standing = await recounted(change, request, routing);
  const reason = answer.reason?.slice(0, LIMITS.auditChars).toWellFormed() ?? null;
  const votes = [...standing.votes, { by, decision, reason, surface, at: timestamp(change.now) }];
  auditRequest(change, request, { type: "vote", actor: by, arguments: answer.arguments, decision, reason, surface });
  return {
    patch: { ...standing, votes },
    isFinal: decision === "deny" || votersOf(votes).size >= routing.quorum,
  };
}
