import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { PageQuery, Time } from "./page.ts";
import { CallerOrigin } from "./policy.ts";
import { Actor, Arguments } from "./request.ts";

export const AuditType = z.enum([
  "session_created",
  "session_changed",
  "session_deleted",
  "prompt_sent",
  "request_opened",
  "request_routed",
  "request_reassigned",
  "vote",
  "vote_lapsed",
  "request_closed",
  "request_claimed",
  "outcome_reported",
  "call_allowed",
  "call_refused",
  "policy_changed",
  "turn_reverted",
  "turn_unreverted",
  "grant_created",
  "grant_revoked",
  "token_created",
  "token_revoked",
  "person_created",
  "person_changed",
  "person_deleted",
  "mcp_logged_in",
  "mcp_logged_out",
]);
export type AuditType = z.infer<typeof AuditType>;

export const AuditDecision = z.enum(["allow", "deny", "answered", "expired", "cancelled"]);
export type AuditDecision = z.infer<typeof AuditDecision>;

/** With an entry's tool and arguments, what the policy needs to judge its call again. What is empty is left out. */
export const AuditCall = z.object({
  origin: CallerOrigin,
  asked_at: Time.optional().describe("When its request opened"),
  token: z.string().optional(),
  person: z.string().optional(),
  on_behalf_of: z.string().optional(),
  asked_quorum: z.int().optional().describe("Set if the asker named its own approvers"),
  command: z.string().optional(),
  folder: z.string().optional().describe("The session's workspace, or the folder that an outside asker gave"),
  paths: z.array(z.string()).optional().describe("Its path, and those that its diff names"),
  metadata: Arguments.optional().describe("That of the request or the session. Only an admin is shown it"),
  asked_arguments: Arguments.optional().describe("Set if the entry's arguments are not those that were asked with"),
  edited: z.literal(true).optional(),
  unasked: z.literal(true).optional().describe("Set if this ends a yes that a rule gave"),
  mode: z.string().optional().describe("The session's approval mode"),
  by_session: z.literal(true).optional()
    .describe("Set if the session's own rule decided, or if it lets only a person allow such a call"),
  cut: z.array(z.string()).optional().describe("The fields that were too long to keep"),
});
export type AuditCall = z.infer<typeof AuditCall>;

export const AuditEntry = z.object({
  seq: z.int().describe("Rises by one with each entry, in the order of their commits"),
  at: Time,
  type: AuditType,
  actor: Actor.nullable(),
  session_id: z.string().nullable(),
  request_id: z.string().nullable(),
  tool: z.string().nullable(),
  arguments: Arguments.nullable().describe("Long ones are {truncated, sha256}: the start and the hash of their JSON"),
  decision: AuditDecision.nullable(),
  reason: z.string().nullable(),
  surface: z.string().nullable(),
  rule: z.string().nullable().describe("The rule or the entry of [[approvals]] that decided or routed the call"),
  policy: z.string().nullable().describe("For a decision, the hash of the policy that was in force"),
  call: AuditCall.nullable().describe("For call_allowed, call_refused, and request_closed of an approval"),
});
export type AuditEntry = z.infer<typeof AuditEntry>;

const Instant = z.union([z.iso.datetime({ offset: true }), z.iso.date()], {
  error: "must be a date or a time with its zone, such as 2026-03-01 or 2026-03-01T09:30:00Z",
});

export const AuditQuery = PageQuery.extend({
  since: Instant.optional().describe("Entries at or after this time"),
  until: Instant.optional().describe("Entries before this time"),
  actor: z.string().min(1).max(LIMITS.nameChars).optional().describe("A person, or the name of a token or a rule"),
  session_id: z.string().regex(/^\w{1,64}$/, "is not a session id").optional(),
  type: AuditType.optional(),
});
export type AuditQuery = z.infer<typeof AuditQuery>;

export const PastQuery = AuditQuery.pick({ since: true });
export type PastQuery = z.infer<typeof PastQuery>;
