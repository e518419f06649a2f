/** What the policy has decided lately, and how much it has left to people. */
import { z } from "zod";
import { LIMITS } from "./limits.ts";

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

export const PolicyUsageQuery = z.strictObject({
  days: z.coerce.number().int().min(1).max(LIMITS.policyUsageDays).default(30).describe("Today is the last of them"),
  time_zone: z.string().refine(isTimeZone, "must be a time zone, such as Europe/Paris").default("UTC"),
});
export type PolicyUsageQuery = z.infer<typeof PolicyUsageQuery>;

export const RequestTotals = z.object({
  requests: z.int().describe("Requests, and the logged calls that were allowed or refused without one"),
  needed_person: z.int().describe("Those that waited for a person, whether or not one has answered"),
  median_answer_seconds: z.number().nullable().describe("Among the approvals that a person allowed or denied"),
});
export type RequestTotals = z.infer<typeof RequestTotals>;

const Counts = z.array(z.int());

export const PolicyUsage = z.object({
  hash: z.string().describe("Of the policy whose rules are counted"),
  counts: z.object({
    allow: z.array(z.int().nullable()).describe("Null in place of 0 for a rule on fetches, since those are not logged"),
    ask: Counts,
    deny: Counts,
    approvals: Counts,
  }).describe(
    "How many calls each rule or entry decided, in the order of the policy's lists. A reworded one starts from 0",
  ),
  total: RequestTotals,
  days: z.array(RequestTotals.extend({ date: z.iso.date() })).describe("Oldest first, by when each was asked"),
});
export type PolicyUsage = z.infer<typeof PolicyUsage>;
