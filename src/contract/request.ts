import { z } from "zod";
import { Attachment } from "./attachment.ts";
import { BudgetDetail } from "./budget.ts";
import { FormSchema, FormValues } from "./form.ts";
import { LIMITS } from "./limits.ts";
import { PageQuery, Time, WaitSeconds } from "./page.ts";
import { Approvers } from "./quorum.ts";

export const RequestStatus = z.enum(["pending", "resolved", "cancelled", "expired"]);
export type RequestStatus = z.infer<typeof RequestStatus>;

export const Arguments = z.record(z.string(), z.unknown());
export type Arguments = z.infer<typeof Arguments>;

/** Who decided: a token's name, or a rule's. */
export const Actor = z.object({
  kind: z.enum(["user", "rule"]),
  name: z.string(),
  id: z.string().optional().describe("The token's id, where it is known. A rule has none"),
  person: z.string().nullable().optional().describe("The token's person"),
  end_user: z.string().optional().describe("Set if it was by a session token: whom the session is on behalf of"),
  person_id: z.string().optional().describe("Tells them from anybody else who has had that name"),
});
export type Actor = z.infer<typeof Actor>;

export const Question = z.object({
  id: z.string(),
  header: z.string().nullable(),
  question: z.string(),
  options: z.array(z.object({ label: z.string(), description: z.string().nullable() })),
  allow_text: z.boolean(),
  multi: z.boolean(),
});
export type Question = z.infer<typeof Question>;

/** A file that a command runs. A yes holds only while its content is the same. */
export const BoundScript = z.strictObject({
  path: z.string().max(LIMITS.pathChars),
  sha256: z.string().regex(/^[0-9a-f]{64}$/, "must be 64 hexadecimal digits, in lower case"),
});
export type BoundScript = z.infer<typeof BoundScript>;

const Unconfined = z.literal(true).optional().describe("Set if no sandbox will hold the command");

export const BodyFormat = z.enum(["markdown", "text"], 'must be "markdown" or "text"');
export type BodyFormat = z.infer<typeof BodyFormat>;

/** Every kind of request, with the schema of its `detail`. */
const DETAILS = {
  approval: z.object({
    grant: z.string().nullable().describe('What scope "session" would allow; null where it cannot be used'),
    description: z.string().optional().describe("What an outside tool says that it does"),
    command: z.string().optional(),
    cwd: z.string().optional(),
    background: z.literal(true).optional().describe("Set if the command keeps running after the call"),
    unconfined: Unconfined,
    scripts: z.array(BoundScript).optional().describe("The scripts that the command names, as they were when it asked"),
    patterns: z.array(z.string()).optional().describe("For a command, what an answer can pick as its pattern"),
    path: z.string().optional(),
    paths: z.array(z.string()).optional().describe("Other files that an outside request would change"),
    diff: z.string().optional(),
  }),
  question: z.object({ questions: z.array(Question) }),
  directory: z.object({ path: z.string().nullable(), writable: z.boolean() }),
  network: z.object({ hosts: z.array(z.object({ host: z.string(), blocked_seconds_ago: z.number().nullable() })) }),
  install: z.object({ name: z.string(), version: z.string(), summary: z.string() }),
  recovery: z.object({
    crashes: z.int().optional().describe("Set where it is about a turn, whose server was lost this often at one step"),
    started_at: Time,
    unconfined: Unconfined,
    path: z.string().optional(),
    diff: z.string().optional().describe("What a second run would do to the file as it is now"),
  }),
  form: z.object({ schema: FormSchema }),
  budget: BudgetDetail,
};

export type RequestKind = keyof typeof DETAILS;
export const RequestKind = z.enum(Object.keys(DETAILS) as [RequestKind, ...RequestKind[]]);
export type Detail<K extends RequestKind = RequestKind> = z.infer<(typeof DETAILS)[K]>;

const AnswerText = z.string().max(LIMITS.answerChars);
const Choice = z.union([AnswerText, z.array(AnswerText).max(LIMITS.questionOptions + 1)], {
  error: "must be a string or a list of strings",
});

/**
 * One vocabulary for every kind; each kind takes the fields that fit it. Strict, because a mistyped `arguments`
 * that was ignored would run the very call that the person meant to change.
 */
export const Answer = z.strictObject({
  decision: z.enum(["allow", "deny"]).optional(),
  scope: z.enum(["once", "session"]).optional().describe(
    "With session, it grants what detail.grant says, or the pattern",
  ),
  pattern: z.string().max(LIMITS.titleChars).optional().describe("One of detail.patterns"),
  reason: AnswerText.optional(),
  arguments: Arguments.optional(),
  answer: Choice.optional().describe("For a multi question a list, which is empty if no option applies"),
  answers: z.record(z.string(), Choice).optional(),
  values: FormValues.optional(),
  path: z.string().min(1).max(LIMITS.pathChars).optional(),
  writable: z.boolean().optional(),
});
export type Answer = z.infer<typeof Answer>;

/** What became of the action that a request allowed. Of a call of our agent, the result holds only an exit code. */
export const RequestOutcome = z.object({
  status: z.enum(["succeeded", "failed"], 'must be "succeeded" or "failed"'),
  result: z.unknown(),
  at: Time,
});
export type RequestOutcome = z.infer<typeof RequestOutcome>;

export const Vote = z.object({
  by: Actor,
  decision: z.enum(["allow", "deny"]),
  reason: z.string().nullable(),
  surface: z.string(),
  at: Time,
});
export type Vote = z.infer<typeof Vote>;

export const RequestContext = z.object({
  task: z.string().describe("The opening of the turn's prompt"),
  explanation: z.string().nullable().describe("What the model wrote in the reply that made the call"),
});
export type RequestContext = z.infer<typeof RequestContext>;

/** What a request of the MCP gateway says of its call. */
export const GatewayFacts = z.object({
  server: z.string(),
  annotations: Arguments.optional().describe("What the server says of its tool"),
  last_waited_at: Time.describe("About when its agent last waited for it"),
  last_ran_at: Time.nullable().describe("When the same token last ran the same call"),
});
export type GatewayFacts = z.infer<typeof GatewayFacts>;

/** The fields with a default are always sent, except in events that were stored before the field existed. */
const RequestBase = z.object({
  id: z.string(),
  may_allow: z.boolean().default(false).describe(
    "Whether the caller's yes would count. In webhooks, that of a token with no person",
  ),
  for_user: z.boolean().default(false).describe("Only the user of a backend's session is asked, and not the staff"),
  origin: z.enum(["agent", "outside", "gateway"]).default("agent"),
  session_id: z.string().describe("For an outside request, its thread"),
  session_title: z.string().nullable(),
  owner: z.string().nullable().default(null).describe("The person whose session or thread it is"),
  workspace: z.string(),
  turn_id: z.string().nullable(),
  tool_call_id: z.string().nullable(),
  title: z.string(),
  body: z.string().nullable().default(null),
  body_format: BodyFormat.default("markdown").describe("A body of format text is shown exactly as it is"),
  attachments: z.array(Attachment).default([]),
  tool: z.string(),
  context: RequestContext.nullable().default(null).describe("Null where no agent's turn asked"),
  status: RequestStatus,
  arguments: Arguments,
  reason: z.string().nullable(),
  answer: Answer.nullable(),
  resolved_by: Actor.nullable(),
  surface: z.string().nullable().describe("Where it was answered: api, web, terminal, editor"),
  created_at: Time,
  closed_at: Time.nullable(),
  expires_at: Time.nullable(),
  valid_seconds: z.number().nullable().default(null).describe("How long after the answer a yes can be used"),
  valid_until: Time.nullable().default(null).describe("Set once it is allowed, if it has valid_seconds"),
  voided: z.object({ by: Actor.nullable(), at: Time }).nullable().default(null).describe(
    "Who had allowed it and when, if that yes was ended before it was claimed",
  ),
  restored_from: Time.nullable().default(null).describe(
    "The time of the backup that it was restored from. It may have been answered, and done, since",
  ),
  to: z.array(z.string()).default([]).describe(
    "The people and groups who must allow it. If empty, whoever can see it may",
  ),
  quorum: z.int().default(1),
  votes: z.array(Vote).default([]).describe("Only a request with `to` has any"),
  could_allow: z.int().nullable().default(null).describe(
    "How many people were eligible at its last change; null without `to`",
  ),
  can_allow: z.array(z.string()).nullable().default(null).describe(
    "The eligible people who have not voted; null without `to`, or where too many are eligible to name",
  ),
  rule: z.string().nullable().default(null).describe(
    "The rule or the entry of [[approvals]] that decided or routed it",
  ),
  on_behalf_of: z.string().nullable().default(null).describe("Who set the job off, as its asker or its session says"),
  metadata: Arguments.nullable().default(null),
  requested_by: Actor.nullable().default(null).describe("Who filed it from outside, or whose agent asks"),
  gateway: GatewayFacts.nullable().default(null),
  claimed_at: Time.nullable().default(null),
  outcome: RequestOutcome.nullable().default(null).describe(
    "A claim without one means that the action may have happened, and one without a claim that it was not run",
  ),
});

export type RequestOf<K extends RequestKind> = z.infer<typeof RequestBase> & { kind: K; detail: Detail<K> };
export type InboxRequest = { [K in RequestKind]: RequestOf<K> }[RequestKind];
export const InboxRequest = RequestBase.extend({
  kind: RequestKind,
  detail: z.union(Object.values(DETAILS)),
}) as unknown as z.ZodType<InboxRequest>;

export const InboxQuery = PageQuery.extend({
  status: z.enum([...RequestStatus.options, "all"]).default("pending"),
  session_id: z.string().regex(/^\w{1,64}$/, "is not a session id").optional(),
  kind: RequestKind.optional(),
  view: z.enum(["full", "summary"]).default("full").describe(
    "A summary has no arguments or detail, which can be large",
  ),
  wait: WaitSeconds.optional(),
});
export type InboxQuery = z.infer<typeof InboxQuery>;

export const Reassignment = z.strictObject({
  to: Approvers,
  reason: z.string().trim().min(1, "is needed for the audit log").max(LIMITS.explanationChars),
});
export type Reassignment = z.infer<typeof Reassignment>;

export const RequestWait = z.object({ wait: WaitSeconds.optional() });
