import type { Redactor } from "../config/secrets.ts";
import { LIMITS, type RequestContext } from "../contract/mod.ts";
import type { TurnRow } from "../store/rows.ts";
import { oneLine } from "../support/text.ts";

/** The opening of a prompt. It is redacted first, since half of a secret would not be recognised. */
export function taskOf(redactor: Redactor, prompt: string): string {
  return oneLine(redactor.redact(prompt), LIMITS.taskChars);
}

/** What the requests of a reply's calls show of why they are made. `text` is the reply's. */
export function contextOf(redactor: Redactor, turn: Readonly<TurnRow>, text: string): RequestContext {
  return {
    task: turn.context?.task ?? taskOf(redactor, turn.prompt),
    explanation: redactor.excerpt(text.trim(), LIMITS.explanationChars) || null,
  };
}
