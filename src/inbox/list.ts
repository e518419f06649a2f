import type { InboxQuery, InboxRequest, Page } from "../contract/mod.ts";
import type { Hub } from "../store/subscriptions/hub.ts";
import type { Watch } from "../store/subscriptions/long-poll.ts";
import { headOfInboxes } from "../store/inboxes.ts";
import { mapPage } from "../store/paging.ts";
import {
  getRequest,
  getRequestState,
  getStoredRequest,
  inboxVersion,
  loadContent,
  pageRequests,
  pageRequestSummaries,
} from "../store/requests.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { requestSummaryView, requestView } from "../store/views.ts";
import { sha256 } from "../support/ids.ts";

export interface Listing {
  etag: string;
  /** Null if the client's copy is current. */
  page: Page<Partial<InboxRequest>> | null;
}

async function readPage(db: Db, query: InboxQuery, names: string[] | null): Promise<Page<Partial<InboxRequest>>> {
  if (query.view === "summary") return mapPage(await pageRequestSummaries(db, query, names), requestSummaryView);
  return mapPage(await pageRequests(db, query, names), (row) => requestView(row, row));
}

/**
 * The list is ready once it differs from the client's copy or, without `ifNoneMatch`, has something in it. `names` are
 * the people and groups whose inboxes it lists, or null for the whole inbox.
 */
export function watchInbox(
  hub: Hub,
  query: InboxQuery,
  ifNoneMatch: string | undefined,
  names: string[] | null = null,
): Watch<Listing> {
  const { status, session_id, kind, view } = query;
  return {
    key: ["inbox", { ...query, wait: undefined }, ifNoneMatch, names],
    subscribe: () => hub.inbox(names),
    notifier: ({ channel }) => channel.notifier,
    async read(db) {
      const version = names ? [names, await headOfInboxes(db, names)] : await inboxVersion(db, query);
      const etag = `"${sha256(JSON.stringify([version, status, session_id, kind, view])).slice(0, 24)}"`;
      if (ifNoneMatch?.includes(etag)) return { etag, page: null };
      return { etag, page: await readPage(db, query, names) };
    },
    isReady: ({ page }) => page !== null && (ifNoneMatch !== undefined || page.items.length > 0),
  };
}

/** Whether a request has closed. It reads no content, since every request of a session wakes it. */
function watchClosing(hub: Hub, sessionId: string, id: string): Watch<boolean> {
  return {
    key: ["request", id],
    subscribe: () => hub.session(sessionId),
    notifier: ({ channel }) => channel.milestones,
    read: async (db) => (await getRequestState(db, id)).status !== "pending",
    isReady: (isClosed) => isClosed,
  };
}

export async function showRequest(store: Store, id: string): Promise<InboxRequest> {
  const row = await store.read((db) => getRequest(db, id));
  return requestView(row, row);
}

/** Shows a request once it has closed, or once `wait` gives up. Its large content is not read before that. */
export async function showWhenClosed(
  hub: Hub,
  id: string,
  wait: (closing: Watch<boolean>) => Promise<unknown>,
): Promise<InboxRequest> {
  const { sessionId, closed } = await hub.store.read(async (db) => {
    const stored = await getStoredRequest(db, id);
    return { sessionId: stored.session_id, closed: stored.status !== "pending" && await loadContent(db, stored) };
  });
  if (closed) return requestView(closed, closed);
  await wait(watchClosing(hub, sessionId, id));
  return await showRequest(hub.store, id);
}
