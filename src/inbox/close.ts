import type { Answer } from "../contract/mod.ts";
import { sameCoverage } from "../policy/grants.ts";
import { allowCall, byRule, decided, type Decider, endCall } from "../engine/state/calls.ts";
import { closeRequest } from "../engine/state/requests.ts";
import type { Change } from "../store/change.ts";
import { pendingRequests } from "../store/requests.ts";
import type { Offer, RequestRow } from "../store/rows.ts";
import { insertGrant, listGrants } from "../store/sessions.ts";
import type { Acceptance } from "./kind.ts";
import { kindOf } from "./kinds/mod.ts";

/** The ways in which a pending request is decided. Each closes it and moves its call in the same change. */

export async function acceptRequest(
  change: Change,
  request: RequestRow,
  decider: Decider,
  answer: Answer,
  acceptance: Acceptance,
): Promise<void> {
  const call = await change.call(request.tool_call_id);
  const audit = decided(change, call, "allow", decider, answer.reason ?? null);
  await closeRequest(change, request, "resolved", decider, answer);
  if ("allow" in acceptance) await allowCall(change, call, { ...acceptance.allow, ...audit });
  else await endCall(change, call, acceptance.outcome, audit);
  for (const offer of acceptance.grants ?? []) await addGrant(change, offer);
}

export async function refuseRequest(
  change: Change,
  request: RequestRow,
  decider: Decider,
  answer: Answer,
): Promise<void> {
  const call = await change.call(request.tool_call_id);
  const reason = answer.reason?.trim() ? answer.reason : null;
  const who = decider.by.kind === "user" ? "denied by user." : "refused by rule.";
  const outcome = kindOf(request).refuse(reason ? `${who} Reason: ${reason}` : who, request);
  await closeRequest(change, request, "resolved", decider, answer);
  await endCall(change, call, outcome, decided(change, call, "deny", decider, reason));
}

/** Expires the session's requests whose time has come. */
export async function expireRequests(change: Change): Promise<void> {
  const why = "nobody answered in time, and the request expired.";
  for (const request of await pendingRequests(change.db, change.session)) {
    if (!isOverdue(request, change.now)) continue;
    const call = await change.call(request.tool_call_id);
    const rule = byRule("timeout");
    await closeRequest(change, request, "expired", rule);
    await endCall(change, call, kindOf(request).refuse(why, request), decided(change, call, "deny", rule, why));
  }
}

export function isOverdue({ status, expires_at }: RequestRow, now: number): boolean {
  return status === "pending" && expires_at !== null && expires_at <= now;
}

/** Stores a grant, and settles the pending approvals that it covers. */
export async function addGrant(change: Change, offer: Offer): Promise<void> {
  const { db, session, now } = change;
  if (!(await listGrants(db, session.id)).some(({ covers }) => sameCoverage(covers, offer.covers))) {
    await insertGrant(db, { ...offer, session_id: session.id, id: change.newId("grant"), created_at: now });
  }
  for (const request of await pendingRequests(db, session)) {
    const covered = request.kind === "approval" && request.offer && sameCoverage(request.offer.covers, offer.covers);
    if (!covered || isOverdue(request, now)) continue;
    await acceptRequest(change, request, byRule("grant"), { decision: "allow" }, { allow: {} });
  }
}
