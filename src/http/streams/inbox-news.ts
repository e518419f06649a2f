/** What a reader of the inbox has yet to be told, whether it holds a stream open or polls. */
import type { Frame } from "../../contract/mod.ts";
import { inboxHead } from "../../store/head.ts";
import { headOfInboxes, type InboxHead } from "../../store/inboxes.ts";
import type { Later } from "../../store/later.ts";
import { readSelection, selectAllPending, type Selection, truncatedField } from "../../store/open-requests.ts";
import type { Db } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { Batch, type Channel } from "../../store/subscriptions/channel.ts";
import { requestView } from "../../store/views.ts";
import { isUsersEvent } from "../audience.ts";

interface Source {
  store: Store;
  channel: Channel;
  /** The people and groups whose inboxes are read, or null for the whole inbox. */
  names: string[] | null;
}

type News = { reached: InboxHead } & ({ batch: Batch } | { snapshot: Frame });

/** If one of the requests has closed since they were selected, its event follows this frame. */
export function openRequests(selection: Selection): Later<Frame> {
  return readSelection(selection).map((rows) => ({
    type: "open_requests",
    items: rows.map((row) => requestView(row, row)),
    ...truncatedField(selection.truncated.size > 0),
  }));
}

/** The whole inbox needs no count of revisions, since what is deleted from it leaves a gap in its seqs. */
async function headOf(db: Db, names: string[] | null): Promise<InboxHead> {
  return names ? await headOfInboxes(db, names) : { seq: (await inboxHead(db)).seq, revisions: 0 };
}

export function readHead(store: Store, names: string[] | null): Promise<InboxHead> {
  return store.sharedRead(`inbox head ${JSON.stringify(names)}`, (db) => headOf(db, names));
}

/** Null if some have been deleted with their session. */
async function eventsAfter({ channel, names }: Source, sent: InboxHead, head: InboxHead): Promise<News | null> {
  const batch = await channel.after(sent.seq, head.seq);
  if (!batch || (!names && batch.last !== sent.seq + batch.events.length)) return null;
  const isForStaff = names || !batch.events.some(isUsersEvent);
  return {
    reached: { ...sent, seq: batch.last },
    batch: isForStaff ? batch : new Batch(batch.events.filter((it) => !isUsersEvent(it))),
  };
}

/**
 * The next events after `sent`, or null if that is at `head`. Where events would not tell all, it gives the open
 * requests. Readers with the same `form` share that object, and so its encoding.
 */
export async function inboxNews(
  source: Source,
  sent: InboxHead | null,
  head: InboxHead,
  form: string,
): Promise<News | null> {
  const { store, channel, names } = source;
  if (sent && head.revisions <= sent.revisions) {
    if (sent.seq >= head.seq) return null;
    const events = await eventsAfter(source, sent, head);
    if (events) return events;
  }
  const news = await store.sharedRead(`open requests of ${JSON.stringify(names)} ${form}`, async (db) => {
    const reached = await headOf(db, names);
    return openRequests(await selectAllPending(db, names ?? undefined)).map((snapshot) => ({ reached, snapshot }));
  });
  if (!names) channel.advance(news.reached.seq);
  return news;
}
