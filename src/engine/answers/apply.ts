import { earlierVotes } from "../../calls/consent.ts";
import { decisionOf, explainRefusal } from "../../calls/refusal.ts";
import { LIMITS, Problem } from "../../contract/mod.ts";
import { audit } from "../../inbox/audit.ts";
import { byRule, closeRequest } from "../../inbox/close.ts";
import { isOverdue } from "../../inbox/expiry.ts";
import { sameCoverage } from "../../policy/grants.ts";
import type { Change } from "../../store/change.ts";
import { grantsOf, storeGrant } from "../../store/grants.ts";
import type { Coverage, Offer, StoredRequest } from "../../store/rows.ts";
import { turnCalls } from "../state/calls.ts";
import { giveInput } from "../../calls/input.ts";
import type { Acceptance } from "./effect.ts";
import { effectOf } from "./effects.ts";

/** Moves the call of a request that has just been closed with a yes. */
export async function applyAcceptance(change: Change, closed: StoredRequest, acceptance: Acceptance): Promise<void> {
  const id = closed.tool_call_id;
  if ("run" in acceptance) await turnCalls.allowByAnswer(change, closed, acceptance.run);
  else {
    change.updateCall(id, { decisions: [...(await change.call(id)).decisions, ...earlierVotes(closed)] });
    if ("input" in acceptance) await giveInput(change, id, acceptance.input);
    else {await turnCalls.end(
        change,
        id,
        acceptance.outcome,
        decisionOf(closed, "allow", closed.answer?.reason ?? null),
      );}
  }
  for (const offer of acceptance.grants ?? []) await addGrant(change, offer, acceptance.alsoCovered);
}

/** Ends the call of a request that has just been denied, or has expired. */
export async function applyRefusal(change: Change, closed: StoredRequest): Promise<void> {
  const { reason, why } = explainRefusal(closed);
  const outcome = effectOf(closed).refuse(why, closed);
  if ("input" in outcome) return await giveInput(change, closed.tool_call_id, outcome.input);
  await turnCalls.endWithoutRunning(change, closed.tool_call_id, outcome, decisionOf(closed, "deny", reason));
}

/** All of a session's grants are read for each of its calls. */
function requireRoomForGrant(grants: Offer[]): void {
  if (JSON.stringify(grants.map(({ covers }) => covers)).length <= LIMITS.grantChars) return;
  const detail = `The session's grants would be over the limit of ${LIMITS.grantChars} characters. Revoke some.`;
  throw new Problem(409, "too_many_grants", detail);
}

/** Stores a grant, and allows the pending approvals that it covers. */
async function addGrant(change: Change, offer: Offer, alsoCovered: Coverage[] = []): Promise<void> {
  const { db, session, now } = change;
  const grants = await grantsOf(db, session);
  if (!grants.some(({ covers }) => sameCoverage(covers, offer.covers))) {
    requireRoomForGrant([...grants, offer]);
    const id = await storeGrant(change, offer);
    audit(change, { type: "grant_created", arguments: { id, ...offer.covers } });
  }
  for (const request of await change.requests.pending()) {
    const offered = !request.routing && request.offer?.covers;
    const covered = offered && [offer.covers, ...alsoCovered].some((it) => sameCoverage(offered, it));
    if (!covered || isOverdue(request, now)) continue;
    const answer = { decision: "allow" } as const;
    const closed = await closeRequest(change, request, { status: "resolved", decider: byRule("grant"), answer });
    await applyAcceptance(change, closed, { run: {} });
  }
}
