/** Trying a policy on the calls that the audit log has. */
import { z } from "zod";
import { AuditEntry, AuditQuery } from "./audit.ts";
import { Policy, PolicyAnswer, RuleTable } from "./policy.ts";

export const NewReplay = z.strictObject({ policy: Policy, ...AuditQuery.pick({ since: true, cursor: true }).shape });
export type NewReplay = z.infer<typeof NewReplay>;

const Decision = PolicyAnswer.shape.decision;

export const ReplayPage = z.object({
  calls: z.int(),
  unchanged: z.int(),
  changed: z.array(z.object({ from: Decision, to: Decision, count: z.int() }))
    .describe("From ask to ask means that another rule or entry would ask"),
  unjudged: z.array(z.object({ reason: z.string(), tool: z.string(), count: z.int(), denied: z.int() }))
    .describe("The calls whose entries lack what a rule needs, and how many of them a person denied"),
  let_through: z.array(z.object({ entry: AuditEntry, by: z.string().describe("The rule or the mode") }))
    .describe("The calls that a person denied, and that would run unasked"),
  next_cursor: z.string().nullable(),
});
export type ReplayPage = z.infer<typeof ReplayPage>;

export const Suggestion = z.object({
  rule: RuleTable.describe("An allow rule"),
  count: z.int().describe("The calls that people allowed, and that it would have let through"),
});
export type Suggestion = z.infer<typeof Suggestion>;

export const Suggestions = z.object({
  items: z.array(Suggestion),
  toml: z.string().describe("The same rules, as config.toml takes them"),
});
export type Suggestions = z.infer<typeof Suggestions>;
