import type { RequestOf } from "../../request.ts";
import type { Card } from "../card.ts";
import { ALLOW, DECISION_FORM, DENY, reasonFacts } from "../parts.ts";

export function installCard({ detail: { name, version, summary }, reason }: RequestOf<"install">): Card {
  return {
    heading: "Install requested",
    summary: ["Install this tool"],
    body: [{ type: "list", items: [{ name: `${name} ${version}` }] }, { type: "text", text: summary, style: "plain" }],
    facts: reasonFacts(reason),
    asks: "decision",
    actions: [{ ...ALLOW, keyLabel: "install it" }, DENY],
    form: DECISION_FORM,
  };
}
