import { LIMITS, NO_USAGE, type Script, type ScriptEntry } from "../contract/mod.ts";
import { jsonBytes } from "../support/long-json.ts";
import {
  describeCause,
  type Model,
  ModelError,
  type ModelRequest,
  type Reply,
  type ReplyPart,
  replyTooLong,
} from "./model.ts";

const TRANSIENT = /Connect|Timeout|RateLimit|Overloaded|InternalServer|ServiceUnavailable|Conflict|Stream/;

function failure({ error, error_type: type = "APIError", cause, cause_type = "Error" }: ScriptEntry): ModelError {
  const rootCause = cause === undefined ? null : describeCause(cause_type, cause);
  return new ModelError(error!, { type, remedy: TRANSIENT.test(type) ? "retry" : "none", rootCause });
}

function inputOf(given: unknown): string {
  return typeof given === "string" ? given : JSON.stringify(given ?? {});
}

/** An entry that is over the limit of a reply can only fail, so it is replaced by that failure and never stored. */
export function withinReplyLimit(entry: ScriptEntry): ScriptEntry {
  const { tool_calls = [], ...texts } = entry;
  const ofCalls = tool_calls.flatMap(({ id, name, arguments: given }) => [id, name, inputOf(given)]);
  const text = [...Object.values(texts), ...ofCalls].join("");
  if (text.length <= LIMITS.replyChars && jsonBytes(text) <= LIMITS.textBytes) return entry;
  const { message, failure } = replyTooLong();
  return { error: message, error_type: failure.type };
}

export function play(entry: ScriptEntry, { onDelta }: ModelRequest): Promise<Reply> {
  const parts: ReplyPart[] = [];
  for (const type of ["reasoning", "text"] as const) {
    const text = entry[type];
    if (!text) continue;
    onDelta(type, text);
    parts.push({ type, text });
  }
  if (entry.error !== undefined) return Promise.reject(failure(entry));
  for (const { id = "", name, arguments: given } of entry.tool_calls ?? []) {
    parts.push({ type: "call", id, name, input: inputOf(given) });
  }
  return Promise.resolve({ parts, usage: NO_USAGE, stop_reason: "end" });
}

export function scriptedModel(name: string, script: Script): Model {
  const exhausted = { error: `The script has run out after ${script.length} entries.`, error_type: "ScriptExhausted" };
  return { name, reply: (request) => play(script[request.position] ?? exhausted, request) };
}
