import type { InboxFrames } from "../../contract/mod.ts";
import { inboxNames, type Principal } from "../../policy/access.ts";
import { type LoggedEvent, readEvents, readEventsBack } from "../../store/events.ts";
import type { InboxHead } from "../../store/inboxes.ts";
import type { Later } from "../../store/later.ts";
import type { Db } from "../../store/schema.ts";
import { getSession } from "../../store/sessions.ts";
import type { Hub } from "../../store/subscriptions/hub.ts";
import type { Watch } from "../../store/subscriptions/long-poll.ts";
import { sha256 } from "../../support/ids.ts";
import type { Audience } from "../audience.ts";
import { JsonText } from "../reply.ts";
import { inboxNews, readHead } from "./inbox-news.ts";

export interface EventPageQuery {
  cursor: number | undefined;
  limit: number;
  order?: "asc" | "desc";
}

/** An EventPage as JSON text, joined from the stored events without parsing them. */
class EventPageText extends JsonText {
  readonly hasNews: boolean;

  constructor(readonly events: LoggedEvent[], private readonly more: boolean, private readonly reset: boolean) {
    const next = JSON.stringify(more ? String(events.at(-1)!.seq) : null);
    super(`{"items":[${events.map(({ body }) => body).join(",")}],"next_cursor":${next},"reset":${reset}}`);
    this.hasNews = events.length > 0 || reset;
  }

  with(events: LoggedEvent[]): EventPageText {
    return events === this.events ? this : new EventPageText(events, this.more, this.reset);
  }
}

async function readPage(db: Db, id: string, { cursor, limit, order }: EventPageQuery): Promise<Later<EventPageText>> {
  const { last_seq } = await getSession(db, id);
  if (order === "desc") {
    const found = await readEventsBack(db, id, Math.min(cursor ?? Infinity, last_seq + 1), limit);
    return found.map((events) => new EventPageText(events, (events.at(-1)?.seq ?? 1) > 1, false));
  }
  const reset = (cursor ?? 0) > last_seq;
  const after = reset ? 0 : cursor ?? 0;
  const found = await readEvents(db, id, after, after + limit);
  return found.map((events) => new EventPageText(events, (events.at(-1)?.seq ?? last_seq) < last_seq, reset));
}

/** A page of a session's events, which is ready once it has any. */
export function watchEvents(hub: Hub, id: string, query: EventPageQuery): Watch<EventPageText> {
  return {
    key: ["events", id, query.cursor, query.limit, query.order],
    subscribe: () => hub.session(id),
    notifier: ({ channel }) => channel.notifier,
    read: (db) => readPage(db, id, query),
    isReady: ({ hasNews }) => hasNews,
  };
}

/** What the inbox's stream would send next. A cursor is of no use to a reader who has come to see other things. */
export async function inboxFrames(
  hub: Hub,
  who: Principal,
  audience: Audience,
  cursor = "",
): Promise<InboxFrames | JsonText> {
  const names = inboxNames(who);
  const reader = sha256(JSON.stringify([who.scope, names])).slice(0, 12);
  const cursorAt = ({ seq, revisions }: InboxHead): string => `${seq}.${revisions}.${reader}`;
  using subscription = hub.inbox(names);
  const head = await readHead(hub.store, names);
  const [seq, revisions] = cursor.split(".", 2).map(Number) as [number, number];
  // One that is ahead of the head is from before a restore.
  const sent = cursor.endsWith(reader) && seq <= head.seq && revisions <= head.revisions ? { seq, revisions } : null;
  const news = await inboxNews({ store: hub.store, channel: subscription.channel, names }, sent, head, "page");
  if (!news) return { items: [], cursor, more: false };
  const next = { cursor: cursorAt(news.reached), more: news.reached.seq < head.seq };
  if ("snapshot" in news) return { items: [await audience.inReply(news.snapshot)], ...next };
  const events = await audience.inEvents(news.batch.events);
  return new JsonText(`{"items":[${events.map(({ body }) => body).join(",")}],${JSON.stringify(next).slice(1)}`);
}
