/** The three settings that make the policy. Their conditions are checked by `conditionFaults`, which loads CEL. */
import { z } from "zod";
import { Approvers, LIMITS, PersonName, type Policy, Quorum, type Rule } from "../contract/mod.ts";
import { conditionError } from "../support/conditions/mod.ts";
import { ruleError, type RulePlace } from "./rule-text.ts";
import { Seconds } from "./values.ts";

const When = z.string().trim().max(LIMITS.conditionChars, `is over the limit of ${LIMITS.conditionChars} characters`);

const RuleTable = z.strictObject({
  match: z.string().trim(),
  when: When.optional(),
  reason: z.string().trim().max(LIMITS.titleChars, `is over the limit of ${LIMITS.titleChars} characters`).optional(),
  outside: z.boolean().optional(),
});

function ruleList(list: "allow" | "ask" | "deny"): z.ZodDefault<z.ZodArray<z.ZodType<Rule>>> {
  const rule = z.preprocess((given) => typeof given === "string" ? { match: given } : given, RuleTable)
    .transform((table, context) => {
      const isPlain = Object.keys(table).length === 1;
      const refuse = (message: string, field: string): void =>
        context.addIssue({ code: "custom", message, path: isPlain ? [] : [field] });
      const place: RulePlace = list !== "allow" ? "restricting" : table.outside ? "outside" : "allow";
      const message = ruleError(table.match, place);
      if (message) refuse(message, "match");
      if (list !== "allow" && table.outside === false) {
        refuse(`cannot be false: a ${list} rule binds every caller`, "outside");
      }
      return isPlain ? table.match : table;
    });
  return z.array(rule).default([]);
}

export const CheckedRules = z.strictObject({ allow: ruleList("allow"), ask: ruleList("ask"), deny: ruleList("deny") });

const Match = z.string().trim().superRefine((match, context) => {
  const message = ruleError(match, "entry");
  if (message) context.addIssue({ code: "custom", message });
});

/** A list of one may be written without its brackets. */
function listOf<T>(list: z.ZodType<T[]>): z.ZodType<T[]> {
  return z.preprocess((value) => typeof value === "string" ? [value] : value, list);
}

const After = Seconds.positive("must be a number of seconds above 0").optional();

const Entry = z.strictObject({
  match: listOf(z.array(Match).min(1, "needs at least one tool")),
  when: When.optional(),
  to: listOf(Approvers),
  quorum: Quorum.default(1),
  allow_requester: z.boolean().default(false),
  valid_seconds: After,
  remind_after: After,
  escalate_after: After,
  escalate_to: listOf(Approvers).optional(),
}).superRefine(({ escalate_after, escalate_to }, context) => {
  if (!escalate_after === !escalate_to) return;
  const [missing, given] = escalate_to ? ["escalate_after", "escalate_to"] : ["escalate_to", "escalate_after"];
  context.addIssue({ code: "custom", path: [missing!], message: `is required with ${given}` });
});

export const POLICY_KEYS = {
  rules: CheckedRules.prefault({}),
  approvals: z.array(Entry).default([]),
  approvers: z.array(PersonName).max(LIMITS.approvers).default([]),
};

export function policyOf({ rules, approvals, approvers }: Policy): Policy {
  return { rules, approvals, approvers };
}

export function isEmptyPolicy({ rules, approvals, approvers }: Policy): boolean {
  return [approvals, approvers, rules.allow, rules.ask, rules.deny].every(({ length }) => length === 0);
}

type Path = (string | number)[];
type Conditional = Pick<Policy, "rules"> & Partial<Policy>;

function conditionsOf({ rules, approvals = [] }: Conditional): [Path, string][] {
  const lists = [
    ...Object.entries(rules).map(([name, items]) => ({ path: ["rules", name], items })),
    { path: ["approvals"], items: approvals },
  ];
  return lists.flatMap(({ path, items }) =>
    items.flatMap((item, at): [Path, string][] =>
      typeof item === "string" || item.when === undefined ? [] : [[[...path, at, "when"], item.when]]
    )
  );
}

export function hasConditions(policy: Conditional): boolean {
  return conditionsOf(policy).length > 0;
}

/** Each condition that is wrong, with its place and what to write. */
export async function conditionFaults(policy: Conditional): Promise<[Path, string][]> {
  const faults: [Path, string][] = [];
  for (const [path, when] of conditionsOf(policy)) {
    const message = await conditionError(when);
    if (message) faults.push([path, message]);
  }
  return faults;
}

/** Every name, pattern and condition of a policy, or of a part of one. */
export function textsIn(part: unknown): string[] {
  if (typeof part === "string") return [part];
  return typeof part === "object" && part ? Object.values(part).flatMap(textsIn) : [];
}
