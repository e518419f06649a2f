/**
 * What the holder of a session token is shown. They are a customer, so they learn no name of the staff, nothing of the
 * policy or the machine, and no words of a provider. A field or an event that is not listed here does not reach them.
 */
import type { Actor, Event, EventType, InboxRequest, Message, Turn, TurnError, WaitingFor } from "../contract/mod.ts";
import { isForUsers } from "../inbox/end-user.ts";

const STAFF = "staff";

function pick<T extends object, Key extends keyof T>(value: T, keys: readonly Key[]): Pick<T, Key> {
  return Object.fromEntries(keys.map((key) => [key, value[key]])) as Pick<T, Key>;
}

function actorFor({ kind, end_user }: Actor): Actor {
  return end_user ? { kind, name: end_user, end_user } : { kind, name: kind === "rule" ? "rule" : STAFF };
}

function errorFor({ code }: TurnError): TurnError {
  return { code, message: "The reply could not be finished." };
}

function waitFor({ kind, until }: WaitingFor): WaitingFor {
  return { kind, until, message: "It goes on by itself." };
}

export function requestFor(request: InboxRequest): InboxRequest {
  const { kind, status, to, resolved_by, detail } = request;
  const isTheirs = isForUsers(kind, to.length > 0);
  const isBudget = kind === "budget";
  return {
    id: request.id,
    may_allow: isTheirs && status === "pending",
    ...pick(request, [
      "for_user",
      "origin",
      "session_id",
      "turn_id",
      "tool_call_id",
      "kind",
      "tool",
      "status",
      "context",
    ]),
    ...pick(request, ["body", "body_format", "answer", "created_at", "closed_at", "expires_at", "valid_seconds"]),
    ...pick(request, ["valid_until", "restored_from", "on_behalf_of"]),
    title: isBudget ? "Go on?" : request.title,
    arguments: isBudget ? {} : request.arguments,
    detail: isBudget ? {} : kind === "approval" ? { grant: null } : detail,
    resolved_by: resolved_by && actorFor(resolved_by),
    to: isTheirs ? [] : [STAFF],
    quorum: 1,
    votes: [],
    attachments: [],
    workspace: "",
    ...{
      session_title: null,
      reason: null,
      surface: null,
      voided: null,
      could_allow: null,
      can_allow: null,
      owner: null,
      rule: null,
      metadata: null,
    },
    ...{ requested_by: null, gateway: null, claimed_at: null, outcome: null },
  } as InboxRequest;
}

function messageFor(message: Message): Message {
  const tool_calls = message.tool_calls.map((call) => ({
    ...pick(call, ["id", "name", "arguments", "edited_arguments", "status", "result"]),
    decisions: call.decisions.map((it) => ({
      ...pick(it, ["decision", "request_id", "at"]),
      by: actorFor(it.by),
      surface: "",
      reason: it.by.kind === "user" ? it.reason : null,
    })),
  }));
  const shown = pick(message, ["id", "role", "turn_id", "text", "reasoning", "images", "created_at"]);
  return { ...shown, tool_calls, model: null, usage: null };
}

function turnFor(turn: Turn): Omit<Turn, "usage"> {
  const { error, waiting_for, open_requests } = turn;
  return {
    ...pick(turn, [
      "id",
      "session_id",
      "status",
      "prompt",
      "reply",
      "output",
      "calls",
      "stop_reason",
      "unread_steering",
    ]),
    ...pick(turn, ["blocked_by", "truncated", "created_at", "ended_at"]),
    stop_message: null,
    error: error && errorFor(error),
    waiting_for: waiting_for && waitFor(waiting_for),
    open_requests: open_requests.map(requestFor),
  };
}

/** For a reply or a frame: a request, a turn, a message, or a list of them. Anything else holds nothing to hide. */
export function replyFor(value: object): object {
  if ("may_allow" in value) return requestFor(value as InboxRequest);
  if ("open_requests" in value) return turnFor(value as Turn);
  if ("tool_calls" in value) return messageFor(value as Message);
  return "items" in value ? { ...value, items: (value.items as object[]).map(replyFor) } : value;
}

/** These hold only what the user, the model or a tool has said. */
export const PLAIN_EVENTS: ReadonlySet<EventType> = new Set([
  ...["turn_queued", "turn_started", "turn_steered", "steering_joined", "turn_resumed", "turn_cancelled"] as const,
  ...["text_delta", "reasoning_delta", "message_discarded"] as const,
  ...["tool_started", "tool_dispatched", "tool_output", "tool_completed"] as const,
]);

function dataFor({ type, data }: Event): object {
  switch (type) {
    case "request_opened":
    case "request_updated":
    case "request_closed":
      return { request: requestFor(data.request) };
    case "message_completed":
      return { message: messageFor(data.message) };
    case "turn_completed":
      return pick(data, ["reply", "output", "stop_reason"]);
    case "turn_failed":
      return { error: errorFor(data.error) };
    case "turn_delayed":
      return { waiting_for: waitFor(data.waiting_for) };
    case "provider_retry":
      return pick(data, ["attempt", "of", "delay_seconds", "retry_at"]);
    default:
      return {};
  }
}

/** For any other event. It is kept, so that the stream has no gaps. */
export function eventFor(event: Event): object {
  return { ...event, data: dataFor(event) };
}
