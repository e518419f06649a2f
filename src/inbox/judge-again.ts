/** A pending request under a policy that is newer than it is. That can reroute it or refuse it, and never allows it. */
import { nameOf } from "../store/addresses.ts";
import type { Change } from "../store/change.ts";
import type { RequestPatch } from "../store/request-changes.ts";
import { type ListedRequest, pageRequests } from "../store/requests.ts";
import type { StoredRequest } from "../store/rows.ts";
import { closeRequest, closingBy } from "./close.ts";
import { eachPending } from "./each-pending.ts";
import { isBackends } from "./end-user.ts";
import type { Inbox } from "./inbox.ts";
import type { Ask } from "./ask.ts";
import { approversForKind, isAsStrict, shorterValidity } from "./quorum.ts";
import { readdress, reroute } from "./routing.ts";
import type { Verdict } from "./verdict.ts";

type Step = (change: Change) => Promise<unknown> | unknown;

/** What must be done to the request, or null if it is as strict as the verdict. */
function stepFor(
  { origins, policy }: Inbox,
  request: StoredRequest,
  owner: string | null,
  verdict: Verdict | null,
): Step | null {
  if (request.status !== "pending") return null;
  if (verdict?.kind === "refuse") {
    return async (change) =>
      origins[request.origin].refuse(change, await closeRequest(change, request, closingBy(verdict)));
  }
  const { required, rule, reason }: Partial<Ask> = verdict?.kind === "ask" ? verdict.ask : {};
  const valid_ms = shorterValidity(request, required);
  const why: RequestPatch = { rule, ...request.kind === "approval" && { reason }, ...valid_ms && { valid_ms } };
  if (required && !isAsStrict(request.routing, approversForKind(required, request.kind))) {
    return (change) => reroute(change, request, required, why);
  }
  if (valid_ms || (rule && !request.rule)) {
    return (change) => change.updateRequest("request_updated", request, { ...why, offer: null });
  }
  const added = policy.current.approvers.filter((name) => !request.addressees.map(nameOf).includes(name));
  const isForApprovers = !request.routing && !request.for_user && (owner === null || isBackends({ owner }));
  if (!isForApprovers || added.length === 0) return null;
  return (change) => readdress(change, request, added, {}, { cause: "config" });
}

/** True if it may have changed the request. */
export async function judgeAgain(inbox: Inbox, seen: ListedRequest): Promise<boolean> {
  const judge = await inbox.examine(seen);
  if (!stepFor(inbox, seen, seen.owner, judge())) return false;
  await inbox.changes.change(seen.session_id, async (change) => {
    await stepFor(inbox, await change.requests.get(seen.id), seen.owner, judge())?.(change);
  });
  return true;
}

/** Goes through the whole inbox, for as long as `goesOn`. False if it stopped before the end. */
export function judgeAllAgain(inbox: Inbox, goesOn: () => boolean): Promise<boolean> {
  return eachPending(
    (query) => inbox.store.read((db) => pageRequests(db, query)),
    (request) => judgeAgain(inbox, request),
    goesOn,
  );
}
