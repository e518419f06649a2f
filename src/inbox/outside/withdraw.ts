import { type Actor, type InboxRequest, Problem } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import { pendingBatch } from "../../store/open-requests.ts";
import type { StoredRequest } from "../../store/rows.ts";
import { isThread } from "../../store/sessions.ts";
import { requestView } from "../../store/views.ts";
import { letOthersRun } from "../../support/pace.ts";
import { closeRequest, isUnusedYes } from "../close.ts";
import { expireRequest, isOverdue } from "../expiry.ts";
import type { Inbox } from "../inbox.ts";
import { readRequest, requestState } from "../list.ts";
import { alreadyClosed } from "../resolve.ts";

async function withdraw({ origins }: Inbox, change: Change, request: StoredRequest): Promise<void> {
  await origins[request.origin].refuse(change, await closeRequest(change, request, { status: "cancelled" }));
}

/** Cancels a request of a thread that is pending, or allowed and unclaimed. It races claims under the same lock. */
export async function withdrawRequest(inbox: Inbox, id: string, actor?: Actor): Promise<InboxRequest> {
  const { session_id } = await requestState(inbox.store, id);
  const withdrawn = await inbox.changes.change(session_id, async (change) => {
    const request = await change.requests.get(id);
    if (!isThread(change.log)) {
      throw new Problem(409, "not_outside", "An agent opened this request. Deny it, or cancel its turn.");
    }
    if (request.status !== "pending" && !isUnusedYes(request)) return false;
    if (isOverdue(request, change.now)) {
      await expireRequest(inbox, change, id);
      return false;
    }
    await withdraw(inbox, change, request);
    return true;
  }, actor);
  const closed = await readRequest(inbox.store, id);
  if (!withdrawn) throw alreadyClosed(closed);
  return requestView(closed, closed);
}

/** Cancels every pending request of a thread, a batch in each commit. It leaves any other session as it is. */
export async function withdrawAll(inbox: Inbox, sessionId: string, actor?: Actor): Promise<void> {
  const withdrawBatch = async (change: Change): Promise<boolean> => {
    if (!isThread(change.session)) return false;
    const { ids, hasMore } = await pendingBatch(change.db, sessionId);
    for (const id of ids) await withdraw(inbox, change, await change.requests.get(id));
    return hasMore;
  };
  while (await inbox.changes.change(sessionId, withdrawBatch, actor)) await letOthersRun();
}
