/** Keeps the votes and the count of approvers on waiting requests true, as people join, leave and change groups. */
import type { Change } from "../store/change.ts";
import { deleteRecount, listRecounts } from "../store/recounts.ts";
import { pageRequestSummaries } from "../store/requests.ts";
import { eachPending } from "./each-pending.ts";
import type { Inbox } from "./inbox.ts";
import { recounted } from "./routing.ts";

async function recount(change: Change, id: string): Promise<void> {
  const request = await change.requests.get(id);
  const { status, routing } = request;
  if (status !== "pending" || !routing) return;
  const patch = await recounted(change, request, routing);
  const { could_allow, eligible } = patch.routing;
  const isSameCount = patch.votes.length === request.votes.length && could_allow === routing.could_allow;
  if (isSameCount && eligible?.join() === routing.eligible?.join()) return;
  change.updateRequest("request_updated", request, patch, "people");
}

async function recountInbox({ store, changes }: Inbox, inbox: string, signal?: AbortSignal): Promise<void> {
  const isDone = await eachPending(
    (query) => store.read((db) => pageRequestSummaries(db, query, [inbox])),
    async ({ session_id, id, routing }) => routing && await changes.change(session_id, (change) => recount(change, id)),
    () => !signal?.aborted,
  );
  if (!isDone) throw signal!.reason;
}

/** Safe to repeat after a crash. An answer does not depend on it, since each vote counts all the others again. */
export async function finishRecounts(inbox: Inbox, signal?: AbortSignal): Promise<void> {
  for (const due of await inbox.store.read(listRecounts)) {
    await recountInbox(inbox, due.inbox, signal);
    await inbox.store.write((db) => deleteRecount(db, due), { topics: () => [] });
  }
}
