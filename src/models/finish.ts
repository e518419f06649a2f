import type { LanguageModelV4FinishReason } from "@ai-sdk/provider";
import type { StopReason } from "../contract/mod.ts";
import { oneLine } from "../support/text.ts";
import { ModelError, type Reply, type ReplyPart } from "./model.ts";

/** All that a stream said of how it ended. */
export interface Ending {
  /** The provider's own finish reason. */
  reason: string | undefined;
  /** The library's reading of it. */
  unified: LanguageModelV4FinishReason["unified"] | undefined;
  /** What the provider said besides, if anything. */
  explanation: string | undefined;
  /** Whether the model's text came as a refusal. */
  refused: boolean;
  /** Whether a Chat Completions stream reached its `[DONE]`. */
  done: boolean;
}

type Outcome = StopReason | "context_full";

/** Finish reasons, in lower case. One that is not listed, such as `error`, `abort` or `OTHER`, fails the attempt. */
const REASONS: Record<Outcome, string[]> = {
  end: [
    ...["stop", "stop_sequence", "end", "end_turn", "pause_turn", "eos", "eos_token", "complete", "completed"],
    ...["tool_calls", "tool_call", "tool_use", "function_call"],
  ],
  length: ["length", "max_tokens", "max_output_tokens", "continuation"],
  refusal: ["refusal", "content_filter", "sensitive", "safety", "recitation", "language", "guardrail_intervened"],
  context_full: ["model_context_window_exceeded", "model_length"],
};

/** An empty reply is often the model's whole answer to this prompt, so asking again and again only costs money. */
const EMPTY_REPLY_RETRIES = 2;

/** Only known reasons count, since the provider libraries also report a finish for a stream that was cut short. */
function outcomeOf({ reason, unified, refused, done }: Ending): Outcome | undefined {
  if (refused || unified === "content-filter") return "refusal";
  // The Responses API gives a reason only for a reply that is not whole.
  if (!reason) return done || unified === "stop" || unified === "tool-calls" ? "end" : undefined;
  return (Object.keys(REASONS) as Outcome[]).find((outcome) => REASONS[outcome].includes(reason.toLowerCase()));
}

function saysSomething(part: ReplyPart): boolean {
  return part.type === "call" || (part.type === "text" && part.text.trim() !== "");
}

/** Why a reply stopped, and what a person is told of it. Throws if the reply must not be used. */
export function readEnding(ending: Ending, parts: ReplyPart[]): Pick<Reply, "stop_reason" | "stop_message"> {
  const reason = ending.reason ? ` (${oneLine(ending.reason, 100)})` : "";
  const said = ending.explanation ? `${reason}: ${oneLine(ending.explanation, 2000)}` : `${reason}.`;
  const empty = !parts.some(saysSomething);
  switch (outcomeOf(ending)) {
    case "end":
      if (!empty && ending.reason === "tool_calls" && !parts.some(({ type }) => type === "call")) {
        throw new ModelError(`The provider said that the reply has a tool call, and sent none${said}`, {
          type: "MissingCallError",
          remedy: "retry",
          mostRetries: EMPTY_REPLY_RETRIES,
        });
      }
      if (!empty) return { stop_reason: "end" };
      throw new ModelError(`The model's reply had no text and no call${said}`, {
        type: "EmptyReplyError",
        remedy: "retry",
        mostRetries: EMPTY_REPLY_RETRIES,
        mayBeHistory: true,
      });
    case "length": {
      const when = empty ? ", before the model had said anything" : "";
      return { stop_reason: "length", stop_message: `The reply was cut off at its length limit${when}${said}` };
    }
    case "refusal":
      return { stop_reason: "refusal", stop_message: `The model or its provider refused to answer${said}` };
    case "context_full":
      throw new ModelError(`The context filled up during the reply${said}`, {
        type: "ContextLengthError",
        remedy: "compact",
      });
    default: {
      const message = reason
        ? `The provider did not finish the reply${said}`
        : "The stream ended before the reply did.";
      throw new ModelError(message, { type: "StreamError", remedy: "retry" });
    }
  }
}
