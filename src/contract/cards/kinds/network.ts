import type { RequestOf } from "../../request.ts";
import type { Card } from "../card.ts";
import { ALLOW, DECISION_FORM, DENY, reasonFacts } from "../parts.ts";
import { duration, secondsSince } from "../words.ts";

export function networkCard({ detail, reason, created_at }: RequestOf<"network">, now: number): Card {
  // `blocked_seconds_ago` was counted when the request opened.
  const waited = secondsSince(created_at, now);
  const items = detail.hosts.map(({ host, blocked_seconds_ago: blocked }) => ({
    name: host,
    format: "site" as const,
    note: blocked === null ? "no command has tried it" : `the sandbox blocked it ${duration(blocked + waited)} ago`,
  }));
  return {
    heading: "Network access needed",
    summary: ["Let commands reach these sites for the rest of this session"],
    body: [{ type: "list", items }],
    facts: reasonFacts(reason),
    asks: "decision",
    actions: [{ ...ALLOW, keys: ["s", "y"], keyLabel: "allow for this run" }, DENY],
    form: DECISION_FORM,
    alwaysForSession: true,
  };
}
