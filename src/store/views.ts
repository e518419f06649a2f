import type { Call, Grant, InboxRequest, Message, Person, Token, Turn } from "../contract/mod.ts";
import { timestamp } from "../support/clock.ts";
import type { ListedRequest, RequestSummary } from "./requests.ts";
import type {
  ApproverState,
  CallRow,
  GrantRow,
  MessageRow,
  Part,
  PersonRow,
  RequestRow,
  SessionRow,
  StoredRequest,
  TokenRow,
  TurnRow,
} from "./rows.ts";

/** Rows as the contract shows them. */

function maybeTimestamp(ms: number | null): string | null {
  return ms === null ? null : timestamp(ms);
}

/** The people and groups who may allow a request now. */
export function approversOf({ to, reassigned = to, escalate_to = [], escalated }: ApproverState): string[] {
  return [...new Set(escalated ? [...reassigned, ...escalate_to] : reassigned)];
}

/** When the yes to a request stops being usable. Null if it has none, or that has no limit. */
export function validUntil(
  { answer, closed_at, valid_ms }: Pick<StoredRequest, "answer" | "closed_at" | "valid_ms">,
): number | null {
  return answer?.decision === "allow" && valid_ms !== null ? closed_at! + valid_ms : null;
}

function yetToVote({ routing, votes }: RequestRow): string[] | null {
  return routing?.eligible?.filter((name) => !votes.some(({ by }) => by.person === name)) ?? null;
}

export function requestView(
  row: RequestRow,
  session: Pick<SessionRow, "title" | "workspace" | "owner_name">,
): InboxRequest {
  return {
    id: row.id,
    may_allow: row.status === "pending" && !row.routing,
    for_user: Boolean(row.for_user),
    origin: row.origin === "call" || row.origin === "turn" ? "agent" : row.origin,
    session_id: row.session_id,
    session_title: session.title,
    owner: session.owner_name,
    workspace: session.workspace,
    turn_id: row.turn_id || null,
    tool_call_id: row.tool_call_id || null,
    kind: row.kind,
    title: row.summary,
    context: row.context,
    body: row.body,
    body_format: row.body_format,
    attachments: row.attachments ?? [],
    tool: row.tool,
    status: row.status,
    arguments: row.arguments,
    reason: row.reason,
    detail: row.detail,
    answer: row.answer,
    resolved_by: row.resolved_by,
    surface: row.surface,
    created_at: timestamp(row.created_at),
    closed_at: maybeTimestamp(row.closed_at),
    expires_at: maybeTimestamp(row.expires_at),
    valid_seconds: row.valid_ms && row.valid_ms / 1000,
    valid_until: maybeTimestamp(validUntil(row)),
    voided: row.voided,
    restored_from: maybeTimestamp(row.restored_from),
    to: row.routing ? approversOf(row.routing) : [],
    quorum: row.routing?.quorum ?? 1,
    votes: row.votes,
    could_allow: row.routing?.could_allow ?? null,
    can_allow: yetToVote(row),
    rule: row.rule,
    on_behalf_of: row.on_behalf_of,
    metadata: row.metadata,
    requested_by: row.requested_by,
    gateway: row.gateway,
    claimed_at: maybeTimestamp(row.claimed_at),
    outcome: row.outcome,
  } as InboxRequest;
}

export function requestSummaryView(row: RequestSummary): Partial<InboxRequest> {
  // The row lacks these two, and so does its view.
  const { arguments: _arguments, detail: _detail, ...summary } = requestView(row as ListedRequest, row);
  return summary;
}

export function turnView(row: TurnRow, session: SessionRow, pending: RequestRow[]): Turn {
  const blocked = row.status === "queued" && session.active_turn_id !== row.id;
  return {
    id: row.id,
    session_id: row.session_id,
    status: row.status,
    prompt: row.prompt,
    reply: row.reply,
    output: row.output,
    calls: { succeeded: row.calls_succeeded, failed: row.calls_failed, denied: row.calls_denied },
    stop_reason: row.stop_reason,
    stop_message: row.stop_message,
    error: row.error,
    usage: row.usage,
    unread_steering: row.unread_steering,
    blocked_by: blocked ? session.active_turn_id : null,
    waiting_for: session.active_turn_id === row.id ? session.waiting_for : null,
    open_requests: pending.filter(({ turn_id }) => turn_id === row.id).map((it) => requestView(it, session)),
    created_at: timestamp(row.created_at),
    ended_at: maybeTimestamp(row.ended_at),
    ...row.reverted_at !== null && { reverted_at: timestamp(row.reverted_at) },
  };
}

export function callView(row: CallRow): Call {
  const { id, name, edited_arguments, status, result, decisions } = row;
  return { id, name, arguments: row.arguments, edited_arguments, status, result, decisions };
}

export function textOf(parts: readonly Part[], type: "text" | "reasoning" = "text"): string {
  return parts.map((part) => part.type === type ? part.text : "").join("");
}

export function messageView(row: MessageRow, calls: CallRow[]): Message {
  const images = `/v1/sessions/${row.session_id}/turns/${row.turn_id}/images`;
  return {
    id: row.id,
    role: row.role,
    turn_id: row.turn_id,
    text: textOf(row.parts),
    reasoning: textOf(row.parts, "reasoning") || null,
    images: row.parts.filter((part) => part.type === "image")
      .map(({ media_type }, at) => ({ media_type, url: `${images}/${at}` })),
    tool_calls: calls.map(callView),
    model: row.model,
    usage: row.usage,
    created_at: timestamp(row.created_at),
  };
}

export function grantView({ id, description, created_at }: GrantRow): Grant {
  return { id, description, created_at: timestamp(created_at) };
}

export function tokenView(token: TokenRow): Token {
  const { id, name, scope, person, tools, servers, created_at, expires_at = null, last_used_at } = token;
  const times = {
    created_at: timestamp(created_at),
    expires_at: maybeTimestamp(expires_at),
    last_used_at: maybeTimestamp(last_used_at),
  };
  return {
    id,
    name,
    scope,
    person,
    tools,
    servers: servers ?? null,
    sessions: Boolean(token.sessions),
    callback_prefix: token.callback_prefix ?? null,
    made_by_member: Boolean(token.confined),
    ...times,
  };
}

export function personView(person: PersonRow): Person {
  const { id, name, groups, folders, email, slack, telegram, ntfy_topic, created_at } = person;
  return { id, name, groups, folders, email, slack, telegram, ntfy_topic, created_at: timestamp(created_at) };
}
