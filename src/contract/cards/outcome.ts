import type { Answer, InboxRequest } from "../request.ts";
import type { Outcome } from "./card.ts";

function answersIn({ answer, answers, values }: Answer): string {
  if (values) return Object.entries(values).map(([name, value]) => `${name}: ${[value].flat().join(", ")}`).join("; ");
  const given = answer === undefined ? Object.values(answers ?? {}) : [answer];
  return given.map((choice) => [choice].flat().join(", ")).join("; ");
}

/** How a request was closed, or null while it is pending. */
export function describeOutcome({ status, answer, resolved_by, surface, origin }: InboxRequest): Outcome | null {
  if (status === "pending") return null;
  if (status === "cancelled" && origin === "outside") return { result: "withdrawn" };
  if (status !== "resolved") return { result: status };
  if (!answer || !resolved_by) return { result: "cancelled" };
  // A member names their own tokens, so only the person's name says who it was.
  const by = { ...resolved_by, name: resolved_by.person ?? resolved_by.name };

  const reason = answer.reason ?? "";
  if (answer.decision === "deny") return { result: "denied", phrase: "denied", by, surface, said: reason };
  const answers = answersIn(answer);
  if (answers) return { result: "answered", phrase: "answered", by, surface, said: answers };
  let phrase = "allowed";
  if (answer.arguments) phrase += " with an edit";
  else if (answer.pattern) phrase += ` ${answer.pattern} for the session`;
  else if (answer.scope === "session") phrase += " for the session";
  return { result: "allowed", phrase, by, surface, said: reason };
}

const RESULT_CHARS = 200;

/** What became of the action that an outside request was about, as a sentence. Null until it has been claimed. */
export function describeAction({ claimed_at, outcome }: InboxRequest): string | null {
  if (!claimed_at) return null;
  if (!outcome) return "It was started and has not reported back, so it may have happened.";
  const { status, result } = outcome;
  if (result === null || result === undefined || result === "") return `It ran, and ${status}.`;
  const text = typeof result === "string" ? result : JSON.stringify(result);
  return `It ran, and ${status}: ${text.length > RESULT_CHARS ? `${text.slice(0, RESULT_CHARS)}…` : text}`;
}
