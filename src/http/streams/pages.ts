import { type LoggedEvent, readEvents, readEventsBack } from "../../store/events.ts";
import { getSession } from "../../store/sessions.ts";
import type { Hub } from "../../store/subscriptions/hub.ts";
import { longPoll } from "../../store/subscriptions/long-poll.ts";

export interface EventPageQuery {
  cursor: number | undefined;
  limit: number;
  order?: "asc" | "desc";
  wait?: number;
}

/** An EventPage as JSON text, joined from the stored events without parsing them. */
export async function eventPage(
  hub: Hub,
  id: string,
  { cursor, limit, order, wait = 0 }: EventPageQuery,
): Promise<string> {
  using subscription = hub.session(id);
  const readPage = (): Promise<{ events: LoggedEvent[]; more: boolean; reset: boolean }> =>
    hub.store.read(async (db) => {
      const { last_seq } = await getSession(db, id);
      if (order === "desc") {
        const events = await readEventsBack(db, id, Math.min(cursor ?? Infinity, last_seq + 1), limit);
        return { events, more: (events.at(-1)?.seq ?? 1) > 1, reset: false };
      }
      const reset = (cursor ?? 0) > last_seq;
      const after = reset ? 0 : cursor ?? 0;
      const events = await readEvents(db, id, after, after + limit);
      return { events, more: (events.at(-1)?.seq ?? last_seq) < last_seq, reset };
    });
  const { events, more, reset } = await longPoll(
    hub,
    subscription.channel.bell,
    wait,
    readPage,
    ({ events, reset }) => events.length > 0 || reset,
  );
  const next = JSON.stringify(more ? String(events.at(-1)!.seq) : null);
  return `{"items":[${events.map(({ body }) => body).join(",")}],"next_cursor":${next},"reset":${reset}}`;
}
