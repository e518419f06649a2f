import type { InboxRequest } from "../../request.ts";
import type { Block, Card } from "../card.ts";
import { ALLOW, DECISION_FORM, DENY, reasonFacts } from "../parts.ts";

/** For a kind from a newer server. It shows all that the request holds, and offers a yes and a no. */
export function unknownCard({ kind, title, tool, arguments: given, detail, reason }: InboxRequest): Card {
  const body: Block[] = [{ type: "text", text: title, style: "plain" }];
  if (tool) body.push({ type: "call", tool, arguments: given ?? {} });
  const details = Object.entries(detail ?? {}).map(([label, value]) => ({
    label,
    text: typeof value === "string" ? value : JSON.stringify(value),
  }));
  return {
    heading: `Request (${kind})`,
    summary: [],
    body,
    facts: [...details, ...reasonFacts(reason)],
    asks: "decision",
    actions: [ALLOW, DENY],
    form: DECISION_FORM,
  };
}
