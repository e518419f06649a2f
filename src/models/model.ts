import { LIMITS, type Preamble, type Script, type StopReason, type ToolSpec, type Usage } from "../contract/mod.ts";
import type { HistoryEntry } from "../store/history.ts";
import type { Part, ProviderData } from "../store/rows.ts";

export interface ModelRequest {
  sessionId: string;
  /** How many model calls the session has made before this one. */
  position: number;
  preamble: Preamble;
  /** Stands for the history before `history`. */
  summary: string | null;
  history: HistoryEntry[];
  signal: AbortSignal;
  /** Is told what the call has cost, if `signal` ends it. */
  onAbandoned?(usage: Usage): void;
  onDelta(type: "text" | "reasoning", text: string): void;
}

/** A call as the model sent it: its id may be unusable and its input may not be JSON. */
export interface RawCall {
  type: "call";
  id: string;
  name: string;
  input: string;
  provider_data?: ProviderData;
}

export type ReplyPart = Extract<Part, { type: "text" | "reasoning" | "extra" }> | RawCall;

export interface Reply {
  parts: ReplyPart[];
  usage: Usage;
  stop_reason: StopReason;
  /** For a reply that was cut off or refused: a sentence that says so, with the provider's own words. */
  stop_message?: string;
}

export interface Model {
  /** `provider/model`. */
  name: string;
  /** Tokens, where the settings or the model's server say. */
  contextWindow?: number;
  /** Sentences on those of `tools` that the provider would refuse, and what is done about each. */
  toolChanges?(tools: ToolSpec[]): string[];
  /** One attempt. Gives a whole reply or throws a ModelError. */
  reply(request: ModelRequest): Promise<Reply>;
}

export interface Models {
  /** Why this process cannot call the model `name`, or null if it can. */
  whyUnavailable(name: string): string | null;
  /** Why no process with this config could call `name`, whatever keys are set; or null. */
  whyMisnamed(name: string): string | null;
  /** The providers whose keys this process has. */
  readyProviders(): string[];
  open(name: string, script: Script | null): Model;
}

export interface Failure {
  type: string;
  /** "retry": may pass by itself. "compact": the prompt is too long. "none": a person must act. */
  remedy: "retry" | "compact" | "none";
  /** The bottom of the cause chain, in words. */
  rootCause?: string | null;
  retryAfterSeconds?: number;
  /** Fewer retries than the settings give. */
  mostRetries?: number;
  /** Set where a provider's answer may be due to something in the history, whatever its words say. */
  mayBeHistory?: boolean;
}

export class ModelError extends Error {
  override readonly name = "ModelError";
  /** The tokens of the failed attempt, if a reply had begun. */
  usage?: Usage;

  constructor(message: string, readonly failure: Failure) {
    super(message);
  }
}

/** One attempt, whose failure is a value. An abort, or a fault of ours, is still thrown. */
export async function replyOrError(model: Model, request: ModelRequest): Promise<Reply | ModelError> {
  try {
    return await model.reply(request);
  } catch (error) {
    if (error instanceof ModelError) return error;
    throw error;
  }
}

/** The type of a failure in which a provider's filter refused the prompt. */
export const CONTENT_FILTER_ERROR = "ContentFilterError";

/** Whether a failure of this type says nothing of what was sent. A 404 or a 500 may: some servers refuse images so. */
export function failsAnyPrompt(type: string): boolean {
  return /Connection|Timeout|RateLimit|Authentication|Permission|Quota/.test(type);
}

export function describeCause(type: string, message: string): string {
  return type === "ProxyError" && /^\d{3}\b/.test(message) ? `the proxy answered ${message}` : `${type}: ${message}`;
}

export function replyTooLong(): ModelError {
  const message =
    `The model's reply went over the limit of ${LIMITS.replyChars} characters, or ${LIMITS.textBytes} bytes as JSON.`;
  return new ModelError(message, { type: "ReplyTooLargeError", remedy: "none" });
}
