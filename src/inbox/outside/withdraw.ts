import { type Actor, type InboxRequest, Problem } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import { getRequest, getRequestState, getStoredRequest, pendingInSession } from "../../store/requests.ts";
import { requestView } from "../../store/views.ts";
import { closeRequest } from "../close.ts";
import { expireRequest, isOverdue } from "../expiry.ts";
import type { Inbox } from "../inbox.ts";
import { alreadyClosed } from "../resolve.ts";
import { isThread, settleThread } from "./thread.ts";

/** Cancels a pending outside request. It races answers under the same lock, so only one of them wins. */
export async function withdrawRequest(inbox: Inbox, id: string, actor?: Actor): Promise<InboxRequest> {
  const { session_id } = await inbox.store.read((db) => getRequestState(db, id));
  const withdrawn = await inbox.changes.change(session_id, async (change) => {
    const request = await getStoredRequest(change.db, id);
    if (request.origin !== "outside") {
      throw new Problem(409, "not_outside", "An agent opened this request. Deny it, or cancel its turn.");
    }
    if (request.status !== "pending") return false;
    if (isOverdue(request, change.now)) {
      await expireRequest(inbox, change, id);
      return false;
    }
    await closeRequest(change, request, { status: "cancelled" });
    await settleThread(change);
    return true;
  }, actor);
  const closed = await inbox.store.read((db) => getRequest(db, id));
  if (!withdrawn) throw alreadyClosed(closed);
  return requestView(closed, closed);
}

/** Cancels every pending request of a thread. It leaves any other session as it is. */
export async function withdrawAll(change: Change): Promise<void> {
  if (!isThread(change.session)) return;
  for (const request of await pendingInSession(change.db, change.session.id)) {
    await closeRequest(change, request, { status: "cancelled" });
  }
  await settleThread(change);
}
