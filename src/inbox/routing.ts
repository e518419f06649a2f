/** Sending a request to the people who must allow it: when it opens, when it escalates, and when the config changes. */
import { addAuditReaders } from "../store/audit.ts";
import type { Change } from "../store/change.ts";
import { peopleNamed } from "../store/people.ts";
import type { RequestPatch } from "../store/request-changes.ts";
import type { ApproverState, RequiredApprovers, StoredRequest } from "../store/rows.ts";
import { approversOf } from "../store/views.ts";
import { auditRequest } from "./audit.ts";
import { byRule } from "./close.ts";
import { approversForKind, isRequester } from "./quorum.ts";

type Routed = Pick<StoredRequest, "kind" | "requested_by" | "on_behalf_of">;

const namedIn = new WeakMap<Change, Map<string, string[]>>();

/** One change may route a whole reply's requests, each to the same thousands of people. */
async function peopleOnce(change: Change, names: string[]): Promise<string[]> {
  const known = namedIn.get(change) ?? new Map<string, string[]>();
  namedIn.set(change, known);
  const key = JSON.stringify(names);
  if (!known.has(key)) known.set(key, await peopleNamed(change.db, names));
  return known.get(key)!;
}

/** The people who may allow the request now. */
export async function eligiblePeople(change: Change, request: Routed, routing: ApproverState): Promise<string[]> {
  const named = await peopleOnce(change, approversOf(routing));
  return named.filter((name) => !isRequester(name, routing, change.session, request));
}

async function recounted(change: Change, request: Routed, routing: ApproverState): Promise<ApproverState> {
  return { ...routing, could_allow: (await eligiblePeople(change, request, routing)).length };
}

export function newApproverState(change: Change, request: Routed, required: RequiredApprovers): Promise<ApproverState> {
  return recounted(change, request, { ...approversForKind(required, request.kind), escalated: false, could_allow: 0 });
}

export async function setApproverTimers(change: Change, id: string, required: RequiredApprovers): Promise<void> {
  const after = (seconds: number): number => change.now + Math.ceil(seconds * 1000);
  if (required.remind_after) await change.setTimer("request_reminder", id, after(required.remind_after));
  if (required.escalate_after) await change.setTimer("request_escalation", id, after(required.escalate_after));
}

/** Those who could see the request still can. */
export async function readdress(
  change: Change,
  request: StoredRequest,
  to: string[],
  patch: RequestPatch,
  cause: "escalation" | "config",
): Promise<void> {
  const addressees = [...new Set([...request.addressees, ...to])];
  const amended = change.updateRequest("request_updated", request, { ...patch, addressees }, cause);
  await addAuditReaders(change.db, request.session_id, request.id, to);
  const { by: actor, surface } = byRule(cause);
  const reason = `It needs ${amended.routing?.quorum ?? 1} of ${to.join(", ")}.`;
  auditRequest(change, amended, { type: "request_routed", actor, surface, reason });
}

/** For a pending request that an entry has come to cover since it opened. Earlier votes and timers lapse. */
export async function reroute(
  change: Change,
  request: StoredRequest,
  required: RequiredApprovers,
  patch: RequestPatch,
): Promise<void> {
  const routing = await newApproverState(change, request, required);
  await change.clearTimers(request.id);
  if (request.expires_at !== null) await change.setTimer("request_expiry", request.id, request.expires_at);
  await setApproverTimers(change, request.id, required);
  await readdress(change, request, approversOf(routing), { ...patch, routing, votes: [], offer: null }, "config");
}

export async function remind(change: Change, id: string): Promise<void> {
  const request = await change.requests.get(id);
  change.updateRequest(
    "request_updated",
    request,
    { routing: await recounted(change, request, request.routing!) },
    "reminder",
  );
}

export async function escalate(change: Change, id: string): Promise<void> {
  const request = await change.requests.get(id);
  const routing = await recounted(change, request, { ...request.routing!, escalated: true });
  await readdress(change, request, approversOf(routing), { routing }, "escalation");
}
