/** The policy as the API shows it. src/config/policy.ts checks what people write. */
import { z } from "zod";
import { AskedCall } from "./outside.ts";
import { Time } from "./page.ts";
import { PersonName } from "./person.ts";

export const RuleTable = z.strictObject({
  match: z.string().describe("tool, or tool(pattern)"),
  when: z.string().optional().describe("A condition in CEL, over args, tool, metadata, now and caller"),
  reason: z.string().optional().describe("Shown on the card, or given with the refusal"),
  outside: z.boolean().optional().describe("Whether an allow rule also lets requests from outside through"),
});
export type RuleTable = z.infer<typeof RuleTable>;

export const Rule = z.union([z.string(), RuleTable], "must be text, or {match, when?, reason?, outside?}");
export type Rule = z.infer<typeof Rule>;

export const Rules = z.object({ allow: z.array(Rule), ask: z.array(Rule), deny: z.array(Rule) });
export type Rules = z.infer<typeof Rules>;

export const ApprovalEntry = z.object({
  match: z.array(z.string()),
  when: z.string().optional(),
  to: z.array(z.string()),
  quorum: z.int(),
  allow_requester: z.boolean(),
  valid_seconds: z.number().optional(),
  remind_after: z.number().optional(),
  escalate_after: z.number().optional(),
  escalate_to: z.array(z.string()).optional(),
});
export type ApprovalEntry = z.infer<typeof ApprovalEntry>;

export const Policy = z.object({ rules: Rules, approvals: z.array(ApprovalEntry), approvers: z.array(z.string()) });
export type Policy = z.infer<typeof Policy>;

export const LoadedPolicy = z.object({
  hash: z.string().describe("The same for the same rules, however the file is laid out"),
  loaded_at: Time,
  ...Policy.shape,
});
export type LoadedPolicy = z.infer<typeof LoadedPolicy>;

export const CallerOrigin = z.enum(["agent", "outside", "gateway"], 'must be "agent", "outside" or "gateway"');
export type CallerOrigin = z.infer<typeof CallerOrigin>;

export const PolicyQuestion = AskedCall.extend({
  tool: AskedCall.shape.tool.unwrap(),
  person: PersonName.optional().describe("Who makes the call"),
  origin: CallerOrigin.optional().describe("Default: agent"),
});
export type PolicyQuestion = z.infer<typeof PolicyQuestion>;

export const PolicyAnswer = z.object({
  decision: z.enum(["allow", "ask", "deny"]),
  to: z.array(z.string()).describe("Who must allow it, where an entry of [[approvals]] says so"),
  quorum: z.int(),
  rule: z.string().nullable().describe("Null if the policy does not name the call"),
  reason: z.string().nullable(),
});
export type PolicyAnswer = z.infer<typeof PolicyAnswer>;
