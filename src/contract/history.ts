import { z } from "zod";
import { AuditQuery } from "./audit.ts";
import { LIMITS } from "./limits.ts";
import { Time } from "./page.ts";
import { Actor, Arguments, RequestKind, Vote } from "./request.ts";

/**
 * How an action ended. It is unknown where it may have run, and nobody has said how it went. It is unclaimed where an
 * outside asker has a yes and has made no claim, which an asker need not do before it acts.
 */
export const HistoryOutcome = z.enum(["succeeded", "failed", "running", "never_run", "unclaimed", "unknown"]);
export type HistoryOutcome = z.infer<typeof HistoryOutcome>;

/** The last decision on a request, or a call that ran without one. */
export const HistoryItem = z.object({
  seq: z.int().describe("The number of its entry in the audit log"),
  at: Time.describe("When it was decided"),
  request_id: z.string().nullable(),
  session_id: z.string().nullable(),
  has_request: z.boolean().describe("Whether the caller can still get the request itself"),
  origin: z.enum(["agent", "outside", "gateway"]).nullable(),
  kind: RequestKind.nullable(),
  result: z.enum(["allowed", "denied", "answered", "expired", "cancelled", "unasked"]),
  outcome: HistoryOutcome.nullable().describe("Null where no action was asked about, as for a question"),
  title: z.string(),
  tool: z.string().nullable(),
  command: z.string().nullable().describe("As it was allowed, so with any edit"),
  folder: z.string().nullable(),
  arguments: Arguments.describe("As they were allowed. Long ones may be {truncated, sha256}"),
  proposed_arguments: Arguments.nullable().describe("Set if they were edited"),
  answers: z.array(z.object({ question: z.string(), answer: z.string(), options: z.array(z.string()) })),
  asker: z.string().nullable(),
  by: Actor.nullable(),
  surface: z.string().nullable(),
  scope: z.string().nullable().describe("For a yes that made a grant: session, or its pattern"),
  reason: z.string().nullable(),
  votes: z.array(Vote.pick({ by: true, decision: true, at: true })),
});
export type HistoryItem = z.infer<typeof HistoryItem>;

export const HistoryQuery = AuditQuery.pick({ limit: true, cursor: true, since: true, until: true }).extend({
  search: z.string().max(LIMITS.nameChars).optional().describe("Words that must all occur, in any case"),
  result: z.enum(["allowed", "denied", "answered", "unanswered", "unasked"]).optional()
    .describe("Only unasked lists the calls that needed no request"),
  outcome: HistoryOutcome.optional(),
  kind: RequestKind.optional(),
  by: z.literal("me").optional().describe("What the caller decided or voted on"),
});
export type HistoryQuery = z.infer<typeof HistoryQuery>;
