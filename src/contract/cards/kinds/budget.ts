import type { Budget } from "../../budget.ts";
import type { RequestOf } from "../../request.ts";
import type { Card } from "../card.ts";
import { ALLOW, DECISION_FORM, DENY } from "../parts.ts";

function amounts({ tokens, usd }: Budget): string[] {
  const dollars = usd?.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 4 });
  return [...tokens ? [`${tokens.toLocaleString("en-US")} tokens`] : [], ...usd ? [`$${dollars}`] : []];
}

/** As in "50,000 tokens or $2.00". */
export function budgetText(budget: Budget): string {
  return amounts(budget).join(" or ");
}

export function budgetCard({ detail: { budget, spent } }: RequestOf<"budget">): Card {
  const text = `A yes lets the session spend another ${budgetText(budget)}. A no stops this turn.`;
  return {
    heading: "Budget spent",
    summary: ["Let the agent go on?"],
    body: [{ type: "text", text, style: "plain" }],
    facts: [{ label: "Spent so far", text: amounts(spent).join(", ") }],
    asks: "decision",
    actions: [{ ...ALLOW, label: "Go on", keyLabel: "go on" }, { ...DENY, label: "Stop" }],
    form: DECISION_FORM,
  };
}
