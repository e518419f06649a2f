import type { Ask } from "./ask.ts";

/**
 * What the policy says to a call. `by` names what decided, as an actor: a rule, a mode or a grant. `rule` is the text
 * of the rule, if it was one. `reviewable` means that the reviewer may answer for the person.
 */
export type Verdict =
  | { kind: "run"; by: string; rule?: string }
  | { kind: "refuse"; by: string; rule?: string; reason: string }
  | { kind: "ask"; ask: Ask; reviewable: boolean };

export type Refusal = Verdict & { kind: "refuse" };

export function ruleOf(verdict: Verdict): string | null {
  return (verdict.kind === "ask" ? verdict.ask.rule : verdict.rule) ?? null;
}
