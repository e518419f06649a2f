import { z } from "zod";
import { CallStatus, Message } from "./message.ts";
import { PageQuery, Time, Truncated, WaitSeconds } from "./page.ts";
import { Actor, Arguments, InboxRequest } from "./request.ts";
import { StopReason, TurnError, WaitingFor } from "./turn.ts";

const Delta = z.object({ message_id: z.string(), text: z.string() });

const UnreadSteering = z.int().optional().describe("Only if the turn ended before the model had read its steering");

const SetAside = z.string().optional().describe(
  "The folder that holds what was removed or overwritten, if anything was",
);

const UpdateCause = z.enum(["vote", "reminder", "escalation", "config", "reassignment", "people", "waited"]).describe(
  "Only for a pending request. With people, its approvers were counted again",
);
export type UpdateCause = z.infer<typeof UpdateCause>;

export const EVENT_DATA = {
  turn_queued: z.object({ prompt: z.string() }),
  turn_started: z.object({ prompt: z.string(), message_id: z.string() }),
  turn_steered: z.object({ prompt: z.string(), message_id: z.string() }),
  steering_joined: z.object({ prompt: z.string(), message_id: z.string() }),
  turn_delayed: z.object({ waiting_for: WaitingFor }),
  turn_resumed: z.object({}),
  text_delta: Delta,
  reasoning_delta: Delta,
  message_completed: z.object({ message: Message }),
  message_discarded: z.object({ message_id: z.string() }),
  request_opened: z.object({ request: InboxRequest }),
  request_closed: z.object({ request: InboxRequest }),
  request_updated: z.object({ request: InboxRequest, cause: UpdateCause.optional() }),
  tool_started: z.object({ tool_call_id: z.string(), name: z.string(), arguments: Arguments }),
  tool_dispatched: z.object({ tool_call_id: z.string(), name: z.string() }),
  tool_output: z.object({ tool_call_id: z.string(), text: z.string() }),
  tool_completed: z.object({ tool_call_id: z.string(), name: z.string(), status: CallStatus, result: z.string() }),
  provider_retry: z.object({
    attempt: z.int(),
    of: z.int(),
    delay_seconds: z.number(),
    retry_at: Time.optional(),
    error: z.string(),
    error_type: z.string(),
    cause: z.string().nullable(),
  }),
  context_compacted: z.object({ messages: z.int(), summary: z.string() }),
  turn_completed: z.object({
    reply: z.string(),
    output: z.unknown().optional().describe("Only if the prompt had an output_schema"),
    stop_reason: StopReason.optional().describe("Only if the reply was cut off or refused"),
    stop_message: z.string().optional(),
    unread_steering: UnreadSteering,
  }),
  turn_failed: z.object({ error: TurnError, unread_steering: UnreadSteering }),
  turn_cancelled: z.object({ unread_steering: UnreadSteering }),
  turn_reverted: z.object({ files: z.int().describe("How many were put back"), by: Actor, set_aside: SetAside }),
  turn_unreverted: z.object({
    files: z.int().describe("How many are again as the turn left them"),
    by: Actor,
    set_aside: SetAside,
    still_reverted: z.int().describe("How many of the turn's files stay reverted"),
  }),
};

export type EventType = keyof typeof EVENT_DATA;
export type EventData<T extends EventType> = z.infer<(typeof EVENT_DATA)[T]>;

/** The events that carry a request. Those of an outside request belong to no turn. */
const REQUEST_EVENTS = ["request_opened", "request_closed", "request_updated"] as const;
export type RequestEventType = (typeof REQUEST_EVENTS)[number];

export function isRequestEvent(type: string): type is RequestEventType {
  return (REQUEST_EVENTS as readonly string[]).includes(type);
}

const Envelope = z.object({ seq: z.int(), session_id: z.string(), turn_id: z.string(), at: Time });
const RequestEnvelope = Envelope.extend({ turn_id: z.string().nullable() });

export type EventOf<T extends EventType> =
  & z.infer<T extends RequestEventType ? typeof RequestEnvelope : typeof Envelope>
  & { type: T; data: EventData<T> };
export type Event = { [T in EventType]: EventOf<T> }[EventType];

/** Built on demand: only the API description and tests need the whole union. */
export const Event = z.lazy(() =>
  z.union(
    Object.entries(EVENT_DATA).map(([type, data]) =>
      (isRequestEvent(type) ? RequestEnvelope : Envelope).extend({ type: z.literal(type), data })
    ),
  )
) as unknown as z.ZodType<Event>;

/** What a stream carries: stored events, and two frames that have no id. */
export type Frame = Event | { type: "open_requests"; items: InboxRequest[]; truncated?: true } | { type: "reset" };
export const Frame: z.ZodType<Frame> = z.lazy(() =>
  z.union([
    Event,
    z.object({ type: z.literal("open_requests"), items: z.array(InboxRequest), truncated: Truncated }),
    z.object({ type: z.literal("reset") }),
  ]).describe("The data of one server-sent event")
);

export const StreamQuery = z.object({ named: z.enum(["true", "false"]).optional() });

export const InboxEventQuery = StreamQuery.extend({
  cursor: z.string().regex(/^\d{1,15}\.\d{1,15}\.\w{12}$/, "must be the cursor of an earlier reply").optional()
    .describe("With Accept: application/json, that of the last reply. Without it, the open requests are given"),
});

export const InboxFrames = z.object({
  items: z.array(Frame),
  cursor: z.string().describe("To ask for what follows these"),
  more: z.boolean().describe("Whether some of that is there already"),
});
export type InboxFrames = z.infer<typeof InboxFrames>;

export const EventQuery = StreamQuery.extend({
  after: z.string().optional(),
  cursor: z.string().optional(),
  limit: PageQuery.shape.limit,
  order: PageQuery.shape.order,
  wait: WaitSeconds.optional(),
});

export const EventPage = z.object({
  items: z.array(Event),
  next_cursor: z.string().nullable(),
  reset: z.boolean(),
});
export type EventPage = z.infer<typeof EventPage>;
