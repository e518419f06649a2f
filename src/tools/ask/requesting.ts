import { z } from "zod";
import { LIMITS } from "../../contract/mod.ts";
import type { Intent } from "../../policy/intent.ts";
import { type Outcome, succeeded } from "../tool.ts";

/** What the `request_…` tools share. Each asks a person, unless the session already has what it asks for. */

export type Asking = Intent & { effect: "ask" | "none" };

export const Reason = z.string().max(LIMITS.answerChars).regex(/\S/, "is empty")
  .describe("Why you need it, in a sentence for the user");

/** The `run` of a tool whose result is otherwise the person's answer. */
export function reportOnly(_args: unknown, intent: Asking): Promise<Outcome> {
  if (intent.effect === "ask") {
    throw new Error("The session no longer has this. Make the same call again to ask for it.");
  }
  return Promise.resolve(succeeded(intent.result));
}
