import { z } from "zod";
import { Attachment } from "./attachment.ts";
import { LIMITS } from "./limits.ts";
import { PageQuery, Time } from "./page.ts";
import { CallerOrigin } from "./policy.ts";
import { Actor, Arguments, BoundScript, Vote } from "./request.ts";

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
  "token_rotated",
  "token_revoked",
  "login_ended",
  "person_invited",
  "person_created",
  "person_changed",
  "person_deleted",
  "mcp_logged_in",
  "mcp_logged_out",
  "audit_trimmed",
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
  metadata: Arguments.optional().describe("That of the request or the session. A member is not shown it"),
  salt: z.string().optional().describe("Goes with metadata, so that the entry's hash does not let a member guess that"),
  withheld: z.literal(true).optional().describe("Set if the reader is not shown metadata and salt"),
  asked_arguments: Arguments.optional().describe("Set if the entry's arguments are not those that were asked with"),
  edited: z.literal(true).optional(),
  unasked: z.literal(true).optional().describe("Set if this ends a yes that a rule gave"),
  mode: z.string().optional().describe("The session's approval mode"),
  by_session: z.literal(true).optional()
    .describe("Set if the session's own rule decided, or if it lets only a person allow such a call"),
  cut: z.array(z.string()).optional().describe("The fields that were too long to keep"),
});
export type AuditCall = z.infer<typeof AuditCall>;

/** What people were shown of a request, and how they voted. What is empty is left out. */
export const AuditRequest = z.object({
  title: z.string(),
  command: z.string().optional(),
  command_sha256: z.string().optional().describe("Set if the command is too long, and only its start is kept"),
  folder: z.string().optional(),
  body_sha256: z.string().optional().describe("Once it is answered: of the text in UTF-8, as the request showed it"),
  diff_sha256: z.string().optional().describe("As body_sha256"),
  attachments: z.array(Attachment.pick({ name: true, bytes: true, sha256: true })).optional(),
  scripts: z.array(BoundScript).optional(),
  quorum: z.int().optional().describe("Set if it had approvers. Otherwise the entry's actor decided alone"),
  votes: z.array(Vote.pick({ by: true, decision: true, at: true })).optional(),
});
export type AuditRequest = z.infer<typeof AuditRequest>;

/** The arguments of an entry of type audit_trimmed. */
export type AuditTrim = { through_seq: number; through_hash: string; audit_days?: number };

export const AuditHead = z.object({
  seq: z.int().describe("The number of the newest entry, or 0"),
  hash: z.string(),
});
export type AuditHead = z.infer<typeof AuditHead>;

/** Its hash covers every other field. So a field that is added must be absent from older entries, and not null. */
export const AuditEntry = z.object({
  seq: z.int().describe("Rises by one with each entry, in the order of their commits"),
  at: Time,
  type: AuditType.describe(
    "request_routed: an escalation or a changed policy sent it to more people. vote_lapsed: its person was removed " +
      "or left the group. request_closed: a yes that is ended before its claim gets a second one. call_allowed: a " +
      "call that changes something and asked nobody. audit_trimmed: retention removed entries, and its arguments " +
      "are {through_seq, through_hash, audit_days}",
  ),
  actor: Actor.nullable(),
  session_id: z.string().nullable(),
  request_id: z.string().nullable(),
  tool: z.string().nullable(),
  arguments: Arguments.nullable().describe("Long ones are {truncated, sha256}: the start and the hash of their JSON"),
  decision: AuditDecision.nullable(),
  reason: z.string().nullable().describe("For request_opened, the request's title"),
  surface: z.string().nullable(),
  rule: z.string().nullable().describe("The rule or the entry of [[approvals]] that decided or routed the call"),
  policy: z.string().nullable().describe("For a decision, the hash of the policy that was in force"),
  call: AuditCall.nullable().describe("For call_allowed, call_refused, and request_closed of an approval"),
  request: AuditRequest.nullable().describe("For request_closed"),
  hash: z.string().describe("SHA-256 of the hash before it, followed by the rest of this entry as RFC 8785 JSON"),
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
