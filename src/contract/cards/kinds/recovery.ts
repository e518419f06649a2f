import type { RequestOf } from "../../request.ts";
import type { Block, Card } from "../card.ts";
import { ALLOW, commandBlock, DECISION_FORM, DENY, diffWarnings } from "../parts.ts";
import { duration, secondsSince } from "../words.ts";

const WARNING = "It may already have happened. " +
  "A yes runs it a second time, and a no tells the agent that the outcome is unknown.";

function crashesCard(crashes: number): Card {
  const text = `The server crashed, hung or was killed ${crashes} times at the same step of this turn. ` +
    "If the turn was the cause, another try brings the server down again. A no stops this turn.";
  return {
    heading: "Server crashed",
    summary: ["Try this turn again?"],
    body: [{ type: "text", text, style: "warning" }],
    facts: [],
    asks: "decision",
    actions: [{ ...ALLOW, label: "Try again", keyLabel: "try again" }, { ...DENY, label: "Stop" }],
    form: DECISION_FORM,
  };
}

export function recoveryCard({ tool, arguments: given, workspace, detail }: RequestOf<"recovery">, now: number): Card {
  if (detail.crashes) return crashesCard(detail.crashes);
  const call: Block = tool === "run_shell" && typeof given.command === "string"
    ? commandBlock(given.command, workspace, given)
    : { type: "call", tool, arguments: given, ...detail.diff && { path: detail.path, diff: detail.diff } };
  const age = duration(secondsSince(detail.started_at, now));
  return {
    heading: "Outcome unknown",
    summary: ["Run ", { code: tool }, " again?"],
    body: [
      call,
      ...diffWarnings(detail.diff),
      { type: "text", text: `It was started ${age} ago and its result was lost.`, style: "plain" },
      { type: "text", text: WARNING, style: "warning" },
    ],
    facts: [],
    asks: "decision",
    actions: [{ ...ALLOW, label: "Run it again", keyLabel: "run it again" }, { ...DENY, label: "Do not run it again" }],
    form: DECISION_FORM,
  };
}
