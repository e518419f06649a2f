/** Keeps the votes and the count of approvers on waiting requests true, as people join, leave and change groups. */
import { InboxQuery, Problem } from "../contract/mod.ts";
import type { Change } from "../store/change.ts";
import { deleteRecount, listRecounts } from "../store/recounts.ts";
import { pageRequestSummaries } from "../store/requests.ts";
import { letOthersRun } from "../support/pace.ts";
import type { Inbox } from "./inbox.ts";
import { recounted } from "./routing.ts";

const BATCH = 50;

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
  const unlessDeleted = (error: unknown): void => {
    if (!(error instanceof Problem && error.status === 404)) throw error;
  };
  let cursor: string | undefined;
  while (true) {
    signal?.throwIfAborted();
    const query = { ...InboxQuery.parse({}), limit: BATCH, cursor };
    const { items, next_cursor } = await store.read((db) => pageRequestSummaries(db, query, [inbox]));
    await Promise.all(
      items.filter(({ routing }) => routing)
        .map(({ session_id, id }) => changes.change(session_id, (change) => recount(change, id)).catch(unlessDeleted)),
    );
    if (next_cursor === null) return;
    cursor = next_cursor;
    await letOthersRun();
  }
}

/** Safe to repeat after a crash. An answer does not depend on it, since each vote counts all the others again. */
export async function finishRecounts(inbox: Inbox, signal?: AbortSignal): Promise<void> {
  for (const due of await inbox.store.read(listRecounts)) {
    await recountInbox(inbox, due.inbox, signal);
    await inbox.store.write((db) => deleteRecount(db, due), { topics: () => [] });
  }
}
