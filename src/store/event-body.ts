/** An event is stored as the JSON that is sent, but with `null` in the place of each large value. */
import type { EventData, EventType } from "../contract/mod.ts";
import { asLargeValue, isRef, type LargeValue, readLargeJson } from "./large-values.ts";
import type { EventRow, Gap, LargeRef } from "./rows.ts";
import type { Db } from "./schema.ts";

const FILLER = "null";

/** Marks the places of large values while an event is encoded. It is never stored or sent, so no input can hold it. */
const MARK = crypto.randomUUID();

/** A copy of `data` with `replace` applied to each field that may be large. Keys keep their order. */
function mapLargeFields(type: EventType, data: object, replace: (value: unknown) => unknown): object {
  const mapField = (holder: object | null, field: string): object | null =>
    holder && field in holder ? { ...holder, [field]: replace(Reflect.get(holder, field)) } : holder;
  switch (type) {
    case "turn_queued":
    case "turn_started":
      return mapField(data, "prompt")!;
    case "turn_completed":
      return mapField(data, "reply")!;
    case "tool_started":
      return mapField(data, "arguments")!;
    case "message_completed": {
      const { message } = data as EventData<typeof type>;
      const tool_calls = message.tool_calls.map((call) => mapField(call, "arguments"));
      return { ...data, message: { ...mapField(message, "text"), tool_calls } };
    }
    case "request_opened":
    case "request_updated":
    case "request_closed": {
      const { request } = data as EventData<typeof type>;
      const inner = { detail: mapField(request.detail, "diff"), answer: mapField(request.answer, "arguments") };
      return { ...data, request: { ...mapField(request, "arguments"), ...inner } };
    }
    default:
      return data;
  }
}

export interface EncodedEvent extends Pick<EventRow, "body" | "gaps"> {
  /** The large values that `event` held whole, and that may not be stored yet. */
  values: LargeValue[];
}

/** A field of `event` that may be large can hold either its value or a reference to it. */
export function encodeEvent<E extends { type: EventType; data: object }>(event: E): EncodedEvent {
  const values: LargeValue[] = [];
  const refs: LargeRef[] = [];
  const data = mapLargeFields(event.type, event.data, (value) => {
    const large = asLargeValue(value);
    if (large) values.push(large);
    const stored = large?.ref ?? value;
    return isRef(stored) ? `${MARK}${refs.push(stored) - 1}` : value;
  });
  const text = JSON.stringify(data === event.data ? event : { ...event, data });
  if (refs.length === 0) return { body: text, gaps: null, values };

  const [start, ...marked] = text.split(`"${MARK}`);
  let body = start!;
  const gaps: Gap[] = [];
  for (const part of marked) {
    const closingQuote = part.indexOf('"');
    gaps.push({ at: body.length, ref: refs[Number(part.slice(0, closingQuote))]! });
    body += FILLER + part.slice(closingQuote + 1);
  }
  return { body, gaps, values };
}

/** How much longer the event is on the wire than its stored body. */
export function gapBytes(gaps: Gap[] | null): number {
  return gaps?.reduce((sum, { ref: [, bytes] }) => sum + bytes, 0) ?? 0;
}

/** The event as it is sent. */
export async function fillGaps(db: Db, sessionId: string, row: Pick<EventRow, "body" | "gaps">): Promise<string> {
  let text = "";
  let from = 0;
  for (const { at, ref } of row.gaps ?? []) {
    text += row.body.slice(from, at) + await readLargeJson(db, sessionId, ref);
    from = at + FILLER.length;
  }
  return text + row.body.slice(from);
}
