/** A session's events as the AI SDK's messages: a turn is one user message, and one assistant message with its id. */
import type { ToolUIPart, UIMessage } from "ai";
import type { Call, Frame, InboxRequest, Message, TurnStatus } from "../contract/mod.ts";

export interface TurnMetadata {
  status: TurnStatus;
  /** Why the turn failed, or why its reply was cut off or refused. */
  notice: string | null;
}

export type HoldpointMessage = UIMessage<TurnMetadata>;
export type Part = HoldpointMessage["parts"][number];

/** The `toolMetadata` of a call. Both fields are set while a request holds it, and neither at other times. */
export interface CallMetadata {
  waitingFor?: "user" | "staff";
  request?: Pick<InboxRequest, "id" | "kind" | "title" | "detail">;
}

type Reply = Pick<Message, "text" | "reasoning" | "tool_calls"> & { isDraft?: true };

/** A worker's JSON result is stored as text, and `useChat` expects the value. */
function outputOf(result: string): unknown {
  try {
    return /^[[{]/.test(result) ? JSON.parse(result) : result;
  } catch {
    return result;
  }
}

function callMetadata(request: InboxRequest | undefined): CallMetadata {
  if (request?.status !== "pending") return {};
  const { id, kind, title, detail, may_allow } = request;
  return { waitingFor: may_allow ? "user" : "staff", request: { id, kind, title, detail } };
}

function toolPart(call: Call, request: InboxRequest | undefined): ToolUIPart {
  const metadata = callMetadata(request);
  const part = {
    type: `tool-${call.name}`,
    toolCallId: call.id,
    input: call.edited_arguments ?? call.arguments,
    // Otherwise `useChat` would hand the call to `onToolCall`, for the browser to run.
    providerExecuted: true,
    toolMetadata: metadata as ToolUIPart["toolMetadata"],
  } as const;
  const offered = request?.kind === "approval" && request.to.length === 0 ? request : undefined;
  switch (call.status) {
    case "proposed":
    case "allowed":
    case "started":
      return request?.kind === "approval" && metadata.waitingFor === "user"
        ? { ...part, state: "approval-requested", approval: { id: request.id } }
        : { ...part, state: "input-available" };
    case "succeeded": {
      const approval = offered && { approval: { id: offered.id, approved: true as const } };
      return { ...part, ...approval, state: "output-available", output: outputOf(call.result ?? "") };
    }
    case "denied": {
      const reason = request?.answer?.reason;
      const approval = offered ? { id: offered.id } : { id: call.id, isAutomatic: true };
      return { ...part, state: "output-denied", approval: { ...approval, approved: false, ...reason && { reason } } };
    }
    default:
      return { ...part, state: "output-error", errorText: call.result ?? call.status };
  }
}

/** What the events so far say of one turn. */
export class ChatTurn {
  prompt = "";
  #metadata: TurnMetadata = { status: "queued", notice: null };
  readonly #replies = new Map<string, Reply>();
  readonly #requests = new Map<string, InboxRequest>();

  constructor(readonly id: string) {}

  get pending(): InboxRequest[] {
    return [...this.#requests.values()].filter(({ status }) => status === "pending");
  }

  get metadata(): TurnMetadata {
    return this.pending.length > 0 ? { status: "waiting", notice: null } : this.#metadata;
  }

  get parts(): Part[] {
    const requests = [...this.#requests.values()];
    return [...this.#replies.values()].flatMap(({ reasoning, text, tool_calls, isDraft }): Part[] => [
      ...reasoning
        ? [{ type: "reasoning", text: reasoning, state: isDraft && !text ? "streaming" : "done" } as const]
        : [],
      ...text ? [{ type: "text", text, state: isDraft ? "streaming" : "done" } as const] : [],
      ...tool_calls.map((call) => toolPart(call, requests.findLast((it) => it.tool_call_id === call.id))),
    ]);
  }

  setRequest(request: InboxRequest): void {
    this.#requests.set(request.id, request);
  }

  apply(event: Frame): void {
    switch (event.type) {
      case "turn_queued":
        this.prompt = event.data.prompt;
        break;
      case "turn_started":
        this.#metadata = { status: "running", notice: null };
        break;
      case "text_delta":
        this.#draft(event.data.message_id).text += event.data.text;
        break;
      case "reasoning_delta":
        this.#draft(event.data.message_id).reasoning += event.data.text;
        break;
      case "message_completed":
        if (event.data.message.role === "assistant") this.#replies.set(event.data.message.id, event.data.message);
        break;
      case "message_discarded":
        this.#replies.delete(event.data.message_id);
        break;
      case "request_opened":
      case "request_updated":
      case "request_closed":
        this.setRequest(event.data.request);
        break;
      case "tool_started":
        this.#updateCall(event.data.tool_call_id, { edited_arguments: event.data.arguments });
        break;
      case "tool_completed":
        this.#updateCall(event.data.tool_call_id, { status: event.data.status, result: event.data.result });
        break;
      case "turn_completed":
        this.#metadata = { status: "completed", notice: event.data.stop_message ?? null };
        break;
      case "turn_failed":
        this.#metadata = { status: "failed", notice: event.data.error.message };
        break;
      case "turn_cancelled":
        this.#metadata = { status: "cancelled", notice: null };
    }
  }

  #draft(id: string): Reply {
    if (!this.#replies.has(id)) this.#replies.set(id, { text: "", reasoning: "", tool_calls: [], isDraft: true });
    return this.#replies.get(id)!;
  }

  #updateCall(id: string, change: Partial<Call>): void {
    const call = [...this.#replies.values()].flatMap((reply) => reply.tool_calls).findLast((it) => it.id === id);
    if (call) Object.assign(call, change);
  }
}

export function isUnfinished(metadata: TurnMetadata | undefined): boolean {
  return ["queued", "running", "waiting"].includes(metadata?.status ?? "");
}

/** Adds a frame to `turns`, which are by id and in order. A turn whose beginning was not read is left out. */
export function applyFrame(turns: Map<string, ChatTurn>, frame: Frame): void {
  if (frame.type === "reset") return turns.clear();
  if (frame.type === "open_requests") {
    return frame.items.forEach((request) => turns.get(request.turn_id!)?.setRequest(request));
  }
  if (frame.type === "turn_queued") turns.set(frame.turn_id, new ChatTurn(frame.turn_id));
  turns.get(frame.turn_id!)?.apply(frame);
}
