/** Handing a waiting request to other people. */
import type { Actor, InboxRequest, Reassignment } from "../contract/mod.ts";
import { loadContent } from "../store/requests.ts";
import { approversOf } from "../store/views.ts";
import type { Inbox } from "./inbox.ts";
import { judgeAgain } from "./judge-again.ts";
import { readRequest, showRequest } from "./list.ts";
import { alreadyClosed } from "./resolve.ts";
import { checkNames, readdress } from "./routing.ts";

/** The routing keeps what the policy asked for, so the quorum stays and the last checks pass. Earlier votes stand. */
export async function reassignRequest(
  inbox: Inbox,
  id: string,
  { to: given, reason }: Reassignment,
  actor: Actor,
): Promise<InboxRequest> {
  const to = [...new Set(given)];
  const seen = await readRequest(inbox.store, id);
  // A newer policy would otherwise undo this at the first answer.
  await judgeAgain(inbox, seen);
  await inbox.changes.change(seen.session_id, async (change) => {
    const request = await change.requests.get(id);
    if (request.status !== "pending") throw alreadyClosed(await loadContent(change.db, { ...seen, ...request }));
    await checkNames(change.db, to);
    const before = request.routing;
    const routing = {
      ...before ?? { to, quorum: 1, allow_requester: false, escalated: false, could_allow: 0 },
      ...before?.escalated && { escalate_to: [] },
      reassigned: to,
      earlier: before ? [...new Set([...before.earlier ?? [], ...approversOf(before)])] : [],
    };
    await readdress(change, request, to, { routing, offer: null }, { cause: "reassignment", actor, reason });
  }, actor);
  return await showRequest(inbox.store, id);
}
