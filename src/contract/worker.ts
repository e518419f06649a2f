import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { CallStatus, Decision } from "./message.ts";
import { Time, WaitSeconds } from "./page.ts";
import { Arguments } from "./request.ts";

/** The names that every provider takes. */
export const OWN_TOOL_NAME = /^[A-Za-z][\w-]{0,63}$/;

const ToolName = z.string().regex(OWN_TOOL_NAME, "must be a letter, then at most 63 letters, digits, _ or -");

/** A tool that a session brings with it, and that a worker runs. */
export const OwnTool = z.strictObject({
  name: ToolName,
  description: z.string().max(LIMITS.toolDescriptionChars, `is over ${LIMITS.toolDescriptionChars} characters`),
  parameters: z.record(z.string(), z.unknown()).describe("A JSON Schema of an object"),
  approval: z.enum(["always", "never"]).optional().describe("Default: always. Deny and ask rules apply to both"),
  idempotent: z.boolean().optional().describe("Whether a call whose worker was lost may be run again unasked"),
});
export type OwnTool = z.infer<typeof OwnTool>;

const TOO_MANY_TOOLS = `may have at most ${LIMITS.ownTools} tools`;

export const OwnTools = z.array(OwnTool).max(LIMITS.ownTools, TOO_MANY_TOOLS);
export const ToolNames = z.array(ToolName).max(LIMITS.ownTools, TOO_MANY_TOOLS);

const Claimant = z.string().min(1, "is empty").max(LIMITS.nameChars, `is over ${LIMITS.nameChars} characters`)
  .describe("A random string, made for one attempt");

const LEASE_RANGE = `must be from 1 to ${LIMITS.workerLeaseSecondsMax}`;

export const CallClaim = z.strictObject({
  claimant: Claimant,
  tools: ToolNames.min(1, "is empty: leave it out to take any tool").optional()
    .describe("Default: every tool that the token may run"),
  session_id: z.string().regex(/^\w{1,64}$/, "is not a session id").optional(),
  lease_seconds: z.number().min(1, LEASE_RANGE).max(LIMITS.workerLeaseSecondsMax, LEASE_RANGE).optional(),
});
export type CallClaim = z.infer<typeof CallClaim>;

export const CallClaimQuery = z.object({ wait: WaitSeconds.optional() });

export const ClaimedCall = z.object({
  session_id: z.string(),
  id: z.string(),
  name: z.string(),
  arguments: Arguments.describe("What to run it with, which includes a person's edit"),
  decisions: z.array(Decision).describe("Who allowed it"),
  on_behalf_of: z.string().nullable().describe("The session's. Unlike the arguments, the model cannot choose it"),
  metadata: Arguments.nullable().describe("The session's"),
  lease_expires_at: Time,
});
export type ClaimedCall = z.infer<typeof ClaimedCall>;

export const CallRenewal = z.strictObject({ claimant: Claimant });
export type CallRenewal = z.infer<typeof CallRenewal>;

export const CallLease = ClaimedCall.pick({ session_id: true, id: true, lease_expires_at: true });
export type CallLease = z.infer<typeof CallLease>;

export const CallResult = z.strictObject({
  claimant: Claimant,
  result: z.unknown().refine((value) => value !== undefined, "is required").describe("Text, or any JSON value"),
  is_error: z.boolean().optional(),
});
export type CallResult = z.infer<typeof CallResult>;

export const ReportedCall = z.object({ session_id: z.string(), id: z.string(), status: CallStatus });
export type ReportedCall = z.infer<typeof ReportedCall>;
