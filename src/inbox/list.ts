import type { InboxQuery, InboxRequest, Page } from "../contract/mod.ts";
import type { Hub } from "../store/subscriptions/hub.ts";
import { longPoll } from "../store/subscriptions/long-poll.ts";
import { mapPage } from "../store/paging.ts";
import { getRequest, inboxVersion, type ListedRequest, pageRequests } from "../store/requests.ts";
import type { Store } from "../store/store.ts";
import { requestView } from "../store/views.ts";
import { sha256 } from "../support/ids.ts";

export interface Listing {
  etag: string;
  /** Null if the client's copy is current. */
  page: Page<Partial<InboxRequest>> | null;
}

function summaryView(row: ListedRequest): Partial<InboxRequest> {
  const { arguments: _arguments, detail: _detail, ...summary } = requestView(row, row);
  return summary;
}

/** Without `ifNoneMatch`, `wait` holds the reply until the list has something in it. */
export async function listInbox(hub: Hub, query: InboxQuery, ifNoneMatch: string | undefined): Promise<Listing> {
  using subscription = hub.inbox();
  const { status, session_id, kind, view } = query;
  const read = (): Promise<Listing> =>
    hub.store.read(async (db) => {
      const version = await inboxVersion(db, query);
      const etag = `"${sha256(JSON.stringify([version, status, session_id, kind, view])).slice(0, 24)}"`;
      if (ifNoneMatch?.includes(etag)) return { etag, page: null };
      const rows = await pageRequests(db, query);
      return { etag, page: mapPage(rows, (row) => view === "summary" ? summaryView(row) : requestView(row, row)) };
    });
  const enough = ({ page }: Listing): boolean => page !== null && (ifNoneMatch !== undefined || page.items.length > 0);
  return await longPoll(hub, subscription.channel.bell, query.wait ?? 0, read, enough);
}

export async function showRequest(store: Store, id: string): Promise<InboxRequest> {
  const row = await store.read((db) => getRequest(db, id));
  return requestView(row, row);
}
