import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { Time, Truncated, WaitSeconds } from "./page.ts";
import { InboxRequest } from "./request.ts";

export const Image = z.strictObject({
  media_type: z.enum(["image/png", "image/jpeg", "image/gif", "image/webp"]),
  // `base64` on the command line wraps its output. The line ends are taken out as the image is stored.
  data: z.string().overwrite((data) => data.trim()).min(1)
    .refine((data) => !/[^A-Za-z0-9+/=\s]/.test(data), "must be base64, with no data: prefix"),
});
export type Image = z.infer<typeof Image>;

/** The tool with which the model gives a turn's output. */
export const FINAL_OUTPUT = "final_output";

export const NewPrompt = z.strictObject({
  prompt: z.string().max(LIMITS.promptChars),
  images: z.array(Image).max(LIMITS.promptImages).nullish(),
  steer: z.boolean().nullish().describe("If a turn is unfinished, the text joins it before its next model call"),
  output_schema: z.record(z.string(), z.unknown(), "must be a JSON Schema, as an object").nullish()
    .describe("A JSON Schema. The turn completes with an `output` that fits it, or fails with invalid_output"),
}).refine(({ prompt, images }) => /\S/.test(prompt) || images?.length, { path: ["prompt"], error: "is empty" });
export type NewPrompt = z.infer<typeof NewPrompt>;

/** Tokens. `input` counts the whole prompt, cached or not. */
export const Usage = z.object({ input: z.int(), output: z.int(), cache_read: z.int(), cache_write: z.int() });
export type Usage = z.infer<typeof Usage>;
export const NO_USAGE: Usage = Object.freeze({ input: 0, output: 0, cache_read: 0, cache_write: 0 });

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cache_read: a.cache_read + b.cache_read,
    cache_write: a.cache_write + b.cache_write,
  };
}

export const TurnStatus = z.enum(["queued", "running", "waiting", "completed", "failed", "cancelled"]);
export type TurnStatus = z.infer<typeof TurnStatus>;

export function turnEnded(status: TurnStatus): boolean {
  return status === "completed" || status === "failed" || status === "cancelled";
}

export const TurnError = z.object({
  code: z.string().describe("model_error, max_steps, budget, invalid_output, too_many_crashes or internal_error"),
  message: z.string(),
  error_type: z.string().optional(),
  cause: z.string().nullish(),
});
export type TurnError = z.infer<typeof TurnError>;

export const StopReason = z.enum(["end", "length", "refusal"]);
export type StopReason = z.infer<typeof StopReason>;

/** What an unfinished turn is waiting for, other than a person or the turn before it. */
export const WaitingFor = z.object({
  kind: z.enum(["retry", "slot", "model", "workspace", "worker", "server"]).describe(
    "retry: the next try of a model call. slot: room on a server that is at a limit. model: a server that has the " +
      "model's key, or a change of model. workspace: a server that has the folder. worker: a claim or a result. " +
      "server: another server, on which its MCP call is open",
  ),
  message: z.string(),
  until: Time.nullable().describe("When the wait ends, where that is known"),
});
export type WaitingFor = z.infer<typeof WaitingFor>;

export const CallCounts = z.object({ succeeded: z.int(), failed: z.int(), denied: z.int() });
export type CallCounts = z.infer<typeof CallCounts>;

export const Turn = z.object({
  id: z.string(),
  session_id: z.string(),
  status: TurnStatus,
  prompt: z.string(),
  reply: z.string().nullable(),
  output: z.unknown().describe("What fits the prompt's output_schema, once the turn has completed; otherwise null"),
  calls: CallCounts,
  stop_reason: StopReason.nullable().describe("Why the model stopped, once the turn has completed"),
  stop_message: z.string().nullable().describe("Says that the reply was cut off or refused, in the provider's words"),
  error: TurnError.nullable(),
  usage: Usage,
  unread_steering: z.int()
    .describe(
      "Steering messages that the model has not read. If the turn has ended, it reads them with the next prompt",
    ),
  steering_id: z.string().optional().describe("Only in the reply to a prompt that steered: the id of its message"),
  blocked_by: z.string().nullable(),
  waiting_for: WaitingFor.nullable(),
  open_requests: z.array(InboxRequest),
  truncated: Truncated,
  created_at: Time,
  ended_at: Time.nullable(),
  reverted_at: Time.optional().describe("Set while any of the files that it changed are reverted"),
});
export type Turn = z.infer<typeof Turn>;

export const TurnWait = z.object({ wait: WaitSeconds.optional(), until: z.enum(["waiting", "ended"]).optional() });
export type TurnWait = z.infer<typeof TurnWait>;
