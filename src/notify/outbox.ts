import type { EventOf } from "../contract/mod.ts";
import type { Change } from "../store/change.ts";
import { insertDeliveries } from "../store/outbox.ts";
import { subscriptionIds } from "../store/push.ts";
import type { DeliveryRow, EventRow } from "../store/rows.ts";

/** The events that webhooks receive. */
const WEBHOOK_EVENTS = new Set([
  "request_opened",
  "request_closed",
  "request_updated",
  "turn_completed",
  "turn_failed",
  "turn_cancelled",
]);

function requestId({ body }: EventRow): string {
  return (JSON.parse(body) as EventOf<"request_opened" | "request_closed">).data.request.id;
}

/** The `request_opened` events that need a person. A request that a rule answers is closed in the same commit. */
function leftOpen(events: EventRow[]): EventRow[] {
  const opened = events.filter(({ type }) => type === "request_opened");
  if (opened.length === 0) return opened;
  const closed = events.filter(({ type }) => type === "request_closed").map(requestId);
  return closed.length === 0 ? opened : opened.filter((event) => !closed.includes(requestId(event)));
}

/** Inserts the deliveries for a change's events, in the same transaction. Returns whether there were any. */
export async function queueDeliveries({ db, events, now, newId }: Change, webhookIds: string[]): Promise<boolean> {
  const webhookEvents = events.filter(({ type }) => WEBHOOK_EVENTS.has(type));
  const pushEvents = leftOpen(webhookEvents);
  const pushIds = pushEvents.length > 0 ? await subscriptionIds(db) : [];
  const rows: DeliveryRow[] = [];
  for (const event of webhookEvents) {
    const { session_id, seq } = event;
    const targets = pushEvents.includes(event) ? [...webhookIds, ...pushIds] : webhookIds;
    for (const target of targets) {
      rows.push({ id: newId("dlv"), target, session_id, seq, attempts: 0, due_at: now, created_at: now });
    }
  }
  await insertDeliveries(db, rows);
  return rows.length > 0;
}
