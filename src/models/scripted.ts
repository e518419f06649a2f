import { LIMITS, NO_USAGE, type Script, type ScriptEntry } from "../contract/mod.ts";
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

export function play(entry: ScriptEntry, { onDelta }: ModelRequest): Promise<Reply> {
  const calls = (entry.tool_calls ?? []).map(({ id = "", name, arguments: given }) => {
    return { type: "call", id, name, input: typeof given === "string" ? given : JSON.stringify(given ?? {}) } as const;
  });
  const texts = [entry.reasoning, entry.text, ...calls.map(({ input }) => input)];
  if (texts.reduce((sum, text) => sum + (text?.length ?? 0), 0) > LIMITS.replyChars) {
    return Promise.reject(replyTooLong());
  }

  const parts: ReplyPart[] = [];
  for (const type of ["reasoning", "text"] as const) {
    const text = entry[type];
    if (!text) continue;
    onDelta(type, text);
    parts.push({ type, text });
  }
  if (entry.error !== undefined) return Promise.reject(failure(entry));
  return Promise.resolve({ parts: [...parts, ...calls], usage: NO_USAGE, stop_reason: "end" });
}

export function scriptedModel(name: string, script: Script): Model {
  const exhausted = { error: `The script has run out after ${script.length} entries.`, error_type: "ScriptExhausted" };
  return { name, reply: (request) => play(script[request.position] ?? exhausted, request) };
}
