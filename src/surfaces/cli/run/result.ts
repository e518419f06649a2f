import type { Event } from "../../../contract/mod.ts";

export const EXIT_CODES = {
  completed: 0,
  internal_error: 1,
  model_error: 3,
  timeout: 3,
  max_steps: 3,
  budget: 3,
  invalid_output: 3,
  interrupted: 130,
};

/** For a completed run in which a call was denied, with --fail-on-denial. */
export const DENIAL_EXIT_CODE = 4;

export interface RunResult {
  outcome: keyof typeof EXIT_CODES;
  reply?: string;
  /** Undefined unless the turn had an output schema, and completed. */
  output?: unknown;
  error?: string;
}

/** A failed model call, down to its root cause. */
export function failureText(type: string | undefined, message: string, cause: string | null | undefined): string {
  return `${type ? `${type}: ` : ""}${message}${cause ? ` (${cause})` : ""}`;
}

/** How `event` ends its turn, if it does. `stop` is why this process asked for a cancel, if it did. */
export function resultOf(event: Event, stop: RunResult | null): RunResult | null {
  switch (event.type) {
    case "turn_completed": {
      // A reply that was cut off or refused is printed, but a script must not take it for an answer.
      const { reply, output, stop_message } = event.data;
      return stop_message
        ? { outcome: "model_error", reply, error: stop_message }
        : { outcome: "completed", reply, output };
    }
    case "turn_cancelled":
      return stop ?? { outcome: "interrupted", error: "The turn was cancelled on the server." };
    case "turn_failed": {
      const { code, error_type, message, cause } = event.data.error;
      const outcome = code === "model_error" || code === "max_steps" || code === "budget" || code === "invalid_output"
        ? code
        : "internal_error";
      return { outcome, error: failureText(error_type, message, cause) };
    }
    default:
      return null;
  }
}
