import { z } from "zod";
import { Approvers, Quorum } from "../contract/mod.ts";
import { findUnusualSpace } from "./pasted.ts";
import { RULE } from "./permissions.ts";
import { Seconds } from "./values.ts";

/** Any name may be matched, since a session or an outside program names its own tools. */
function matchError(match: string): string | null {
  const space = findUnusualSpace(match);
  if (space) return `has ${space}, which is not a plain space: type that part again, or put * in its place`;
  const [, tool, pattern] = RULE.exec(match) ?? [];
  if (tool === undefined) return "must be written tool or tool(pattern). Put * in place of a dot or a space in a name";
  if (pattern?.trim() === "") return `has an empty pattern: write ${tool} alone for every call`;
  return tool === "budget" && pattern !== undefined ? "cannot have a pattern: write budget alone" : null;
}

const Match = z.string().trim().superRefine((match, context) => {
  const message = matchError(match);
  if (message) context.addIssue({ code: "custom", message });
});

/** A list of one may be written without its brackets. */
function listOf<T>(list: z.ZodType<T[]>): z.ZodType<T[]> {
  return z.preprocess((value) => typeof value === "string" ? [value] : value, list);
}

const After = Seconds.positive("must be a number of seconds above 0").optional();

const Entry = z.strictObject({
  match: listOf(z.array(Match).min(1, "needs at least one tool")),
  to: listOf(Approvers),
  quorum: Quorum.default(1),
  allow_requester: z.boolean().default(false),
  remind_after: After,
  escalate_after: After,
  escalate_to: listOf(Approvers).optional(),
}).superRefine(({ escalate_after, escalate_to }, context) => {
  if (!escalate_after === !escalate_to) return;
  const [missing, given] = escalate_to ? ["escalate_after", "escalate_to"] : ["escalate_to", "escalate_after"];
  context.addIssue({ code: "custom", path: [missing!], message: `is required with ${given}` });
});
export type ApprovalEntry = z.infer<typeof Entry>;

/** `[[approvals]]` in config.toml. */
export const Approvals = z.array(Entry).default([]);
