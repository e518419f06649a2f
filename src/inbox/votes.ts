import { type Answer, LIMITS, Problem, type Vote } from "../contract/mod.ts";
import type { Change } from "../store/change.ts";
import type { ApproverState, StoredRequest } from "../store/rows.ts";
import { approversOf } from "../store/views.ts";
import { timestamp } from "../support/clock.ts";
import { auditRequest } from "./audit.ts";
import type { Decider } from "./close.ts";
import { isRequester, notAnApprover, votersOf } from "./quorum.ts";
import { eligiblePeople } from "./routing.ts";

/** What an answer does to a request that has approvers. The caller stores `patch`. */
export interface Tally {
  patch: { votes: Vote[]; routing: ApproverState };
  isFinal: boolean;
}

function whyNotEligible(change: Change, request: StoredRequest, routing: ApproverState, { by }: Decider): string {
  const who = `Only ${approversOf(routing).join(" or ")} can allow this`;
  if (!by.person) return `${who}, and this token belongs to no person. You can still deny it.`;
  const hasAsked = isRequester(by.person, routing, change.session, request);
  return `${who}${hasAsked ? ", and not a person who asked for it" : ""}. You can still deny it.`;
}

/**
 * Counts an answer, under the session's lock. Throws if it is a yes from someone whose yes does not count. An earlier
 * vote lapses if its person has since been removed, or has left the group.
 */
export async function countVote(
  change: Change,
  request: StoredRequest,
  routing: ApproverState,
  answer: Answer,
  decider: Decider,
): Promise<Tally> {
  const { by, surface } = decider;
  const decision = answer.decision ?? "allow";
  const eligible = await eligiblePeople(change, request, routing);
  const standing = request.votes.filter((vote) => eligible.includes(vote.by.person!));
  if (decision === "allow") {
    if (!by.person || !eligible.includes(by.person)) {
      throw notAnApprover(whyNotEligible(change, request, routing, decider));
    }
    if (votersOf(standing).has(by.person)) {
      throw new Problem(409, "already_voted", `${by.person} has already allowed this. It waits for somebody else.`);
    }
  }
  const reason = answer.reason?.slice(0, LIMITS.auditChars).toWellFormed() ?? null;
  const votes = [...standing, { by, decision, reason, surface, at: timestamp(change.now) }];
  auditRequest(change, request, {
    type: "vote",
    actor: by,
    arguments: answer.arguments,
    decision,
    reason,
    surface,
  });
  return {
    patch: { votes, routing: { ...routing, could_allow: eligible.length } },
    isFinal: decision === "deny" || votersOf(votes).size >= routing.quorum,
  };
}
