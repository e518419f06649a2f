/** A call's result as it is kept, and as an MCP client is given it. */
import type { Ending } from "../calls/call.ts";
import type { Arguments, InboxRequest } from "../contract/mod.ts";
import type { CallRow } from "../store/rows.ts";
import { mapStrings } from "../support/json-strings.ts";
import type { RawResult, ToolDefinition } from "../tools/mcp/client.ts";

export const WAIT_TOOL = "holdpoint_wait";

export interface RpcError {
  code: number;
  message: string;
  data?: unknown;
}

/** What a server answered. Any other result of a call is plain text. */
type Sent = { reply: RawResult } | { error: RpcError };

/** With what the machine adds to a result that is a JSON object. */
type Kept = Sent & { edited_arguments?: Arguments; user_note?: string; earlier_run?: string };

export function redactedJson<T>(value: T, redact: (text: string) => string): T {
  const json = JSON.stringify(value);
  return redact(json) === json ? value : mapStrings(value, (text) => redact(text), redact);
}

export function endingOf(sent: Sent, redact: (text: string) => string): Ending {
  const isError = "error" in sent || sent.reply.isError === true;
  return { status: isError ? "failed" : "succeeded", result: JSON.stringify(redactedJson(sent, redact)) };
}

function keptIn(result: string): Kept | null {
  return /^\{"(reply|error)":/.test(result) ? JSON.parse(result) : null;
}

function textIn({ content }: RawResult): string {
  return [content ?? []].flat().flatMap((piece) => typeof Object(piece).text === "string" ? Object(piece).text : [])
    .join("\n");
}

/** For a card. */
export function summaryOf(result: string): string {
  const kept = keptIn(result);
  if (!kept) return result;
  return "error" in kept
    ? kept.error.message
    : textIn(kept.reply) || JSON.stringify(kept.reply.structuredContent ?? "");
}

/** The one reply that every client takes from any tool, whatever its output schema. */
export function errorText(text: string): RawResult {
  return { content: [{ type: "text", text }], isError: true };
}

/** Whether a client that checks a result against the tool's schema would take one more field in it. */
function takesNote({ outputSchema }: ToolDefinition): boolean {
  return !outputSchema || !/"(additionalProperties|unevaluatedProperties|propertyNames|maxProperties)":(?!true|\{\})/
    .test(JSON.stringify(outputSchema));
}

/** Some clients show their model only `structuredContent`, so what the model must know cannot stand only beside it. */
function withNote(reply: RawResult, note: string, tool: ToolDefinition | undefined): RawResult {
  const { content, structuredContent: structured } = reply;
  const told = { ...reply, content: [{ type: "text", text: note }, ...[content ?? []].flat()] };
  if (structured === undefined) return told;
  const isObject = typeof structured === "object" && structured !== null && !Array.isArray(structured);
  if (isObject && (!tool || takesNote(tool))) {
    return { ...told, structuredContent: { holdpoint_note: note, ...structured } };
  }
  const how = reply.isError ? "It ran and failed" : "This is no failure: it ran, so do not call it again";
  return errorText(`${note} ${how}. Its result: ${JSON.stringify(structured)}`);
}

/** `tool` is the one that the client called, unless that was `holdpoint_wait`. */
export function resultOf({ result, status }: CallRow, tool?: ToolDefinition): RawResult | { error: RpcError } {
  const kept = keptIn(result!);
  if (!kept) return { content: [{ type: "text", text: result }], ...status !== "succeeded" && { isError: true } };
  const { edited_arguments: edit, earlier_run, user_note } = kept;
  const note = [edit && `A person changed the arguments. It ran with ${JSON.stringify(edit)}.`, earlier_run]
    .filter(Boolean).join(" ");
  if ("error" in kept) return { error: { ...kept.error, message: `${kept.error.message} ${note}`.trim() } };
  const { resultType: _type, ...reply } = note ? withNote(kept.reply, note, tool) : kept.reply;
  if (!user_note) return reply;
  const said = { type: "text", text: `The person who allowed this call said: ${user_note}` };
  return { ...reply, content: [...[reply.content ?? []].flat(), said] };
}

/** Who must answer a request. */
function answerersOf({ to, quorum, votes, requested_by }: InboxRequest, approvers: string[]): string {
  if (to.length > 0) {
    return `${quorum > 1 ? `${quorum - votes.length}${votes.length ? " more" : ""} of ` : ""}${to.join(" or ")}`;
  }
  return requested_by?.person ?? (approvers.join(" or ") || "a person");
}

/** How a call stands that has no result yet, in a sentence. `request` is the one that it waits on. */
export function standingOf(call: Pick<CallRow, "status">, request: InboxRequest | null, approvers: string[]): string {
  if (!request) return call.status === "started" ? "It is still running." : "It is allowed, and has not run yet.";
  const who = answerersOf(request, approvers);
  switch (request.kind) {
    case "recovery":
      return `Outcome unknown: it was sent, and its result was lost, so it may or may not have taken effect. It will not ` +
        `be sent again unless ${who} says so in Holdpoint, where they are told: ${request.reason}`;
    case "form":
      return `Not finished yet: its server asks for input, which ${who} must give in Holdpoint.`;
    case "question":
      return `Not answered yet: ${who} must answer in Holdpoint.`;
    default:
      return `Not run yet: ${who} must approve it in Holdpoint. Once allowed, it runs by itself.`;
  }
}

export function pendingResult(standing: string, id: string): RawResult {
  return errorText(
    `${standing} Its id is ${id}. Do not make the call again. Call the tool ${WAIT_TOOL} with {"id": "${id}"} to wait ` +
      "for its result, as often as it takes.",
  );
}
