import { votersOf } from "../inbox/quorum.ts";
import { canSee, subjectOf } from "../policy/access.ts";
import { readersOf } from "../store/addresses.ts";
import type { Change, NewEvent } from "../store/change.ts";
import { CALLBACK_PREFIX, insertDeliveries } from "../store/outbox.ts";
import { subscribersAmong } from "../store/push.ts";
import type { DeliveryRow, EventRow, StoredRequest } from "../store/rows.ts";
import type { ChatOutlet } from "./chat/channels.ts";

/** The events that webhooks receive. */
const WEBHOOK_EVENTS = new Set([
  "request_opened",
  "request_closed",
  "request_updated",
  "turn_completed",
  "turn_failed",
  "turn_cancelled",
]);

/** Whether the event opens a request, reminds of it, or sends it to more people. */
function callsForAnswer({ event }: NewEvent): boolean {
  if (event.type !== "request_updated") return event.type === "request_opened";
  return ["reminder", "escalation", "config", "reassignment"].includes(event.data.cause!);
}

/**
 * The request that `event` asks about, if it needs a person. A request that a rule answers is closed in the same
 * commit.
 */
function leftOpenBy(event: NewEvent, { requests }: Change): StoredRequest | undefined {
  const opened = callsForAnswer(event) ? requests.byEvent.get(event.seq) : undefined;
  const isClosed = [...requests.byEvent.values()].some(({ id, status }) => id === opened?.id && status !== "pending");
  return isClosed ? undefined : opened;
}

/** Whether `event` tells of a request that an earlier commit opened, and that a chat may therefore show. */
function changesShownRequest({ seq }: EventRow, { requests, events }: Change): boolean {
  const id = requests.byEvent.get(seq)?.id;
  return id !== undefined &&
    !events.some((it) => it.type === "request_opened" && requests.byEvent.get(it.seq)?.id === id);
}

/** Whether `event` tells of an outside request that a rule decided as it came in. Only its asker is told. */
function wasNeverOpen({ seq }: EventRow, { requests }: Change): boolean {
  const request = requests.byEvent.get(seq);
  return request?.origin === "outside" && request.status !== "pending" && requests.isNew(request.id);
}

function hasCause({ event }: NewEvent, cause: string): boolean {
  return event.type === "request_updated" && event.data.cause === cause;
}

/** The push subscriptions whose tokens can see `request`, less those of the people who have voted. */
async function pushIdsFor({ db, session }: Change, { addressees, votes }: StoredRequest): Promise<string[]> {
  const subject = subjectOf({ ...session, addressees });
  const candidates = await subscribersAmong(db, readersOf(session.owner, addressees));
  const voters = votersOf(votes);
  return candidates.filter(({ token }) => !token || (canSee(token, subject) && !voters.has(token.person_id ?? ""))).map(
    (
      { id },
    ) => id,
  );
}

/**
 * Inserts the deliveries for a change's events, in the same transaction. Returns whether there were any. A webhook is
 * set in config.toml, by whoever runs the server, so it is sent everybody's events. A callback is sent only the
 * closing of the request that names it.
 */
export async function queueDeliveries(change: Change, webhookIds: string[], chat: ChatOutlet[]): Promise<boolean> {
  const { db, events, now, newId } = change;
  const rows: DeliveryRow[] = [];
  for (const event of events.filter(({ type }) => WEBHOOK_EVENTS.has(type))) {
    const { session_id, seq } = event;
    const queue = (target: string, url: string | null = null): void => {
      rows.push({ id: newId("dlv"), target, url, session_id, seq, attempts: 0, due_at: now, created_at: now });
    };
    const closed = event.type === "request_closed" ? change.requests.byEvent.get(seq) : undefined;
    if (closed?.callback_url) queue(CALLBACK_PREFIX + closed.filed_by, closed.callback_url);
    if (wasNeverOpen(event, change) || hasCause(event, "waited")) continue;
    const request = leftOpenBy(event, change);
    const targets = [...webhookIds];
    if (request && !request.for_user) targets.push(...await pushIdsFor(change, request));
    if (request || changesShownRequest(event, change)) {
      const mayReachMore = request || hasCause(event, "people");
      targets.push(...chat.filter(({ sendsOnce }) => mayReachMore || !sendsOnce).map(({ id }) => id));
    }
    for (const target of targets) queue(target);
  }
  await insertDeliveries(db, rows);
  return rows.length > 0;
}
