import type { Answer, InboxRequest } from "../request.ts";
import type { Outcome } from "./card.ts";

function answersIn({ answer, answers, values }: Answer): string {
  if (values) return Object.entries(values).map(([name, value]) => `${name}: ${[value].flat().join(", ")}`).join("; ");
  const given = answer === undefined ? Object.values(answers ?? {}) : [answer];
  return given.map((choice) => [choice].flat().join(", ")).join("; ");
}

/** How a request was closed, or null while it is pending. */
export function describeOutcome({ status, answer, resolved_by: by, surface }: InboxRequest): Outcome | null {
  if (status === "pending") return null;
  if (status !== "resolved") return { result: status };
  if (!answer || !by) return { result: "cancelled" };

  const reason = answer.reason ?? "";
  if (answer.decision === "deny") return { result: "denied", phrase: "denied", by, surface, said: reason };
  const answers = answersIn(answer);
  if (answers) return { result: "answered", phrase: "answered", by, surface, said: answers };
  let phrase = "allowed";
  if (answer.arguments) phrase += " with an edit";
  else if (answer.scope === "session") phrase += " for the session";
  return { result: "allowed", phrase, by, surface, said: reason };
}
