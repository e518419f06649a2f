/** What a program sends in order to ask a person, and to act on the answer. */
import { z } from "zod";
import { AttachmentIds } from "./attachment.ts";
import { FormSchema } from "./form.ts";
import { withinChars } from "./json.ts";
import { LIMITS } from "./limits.ts";
import { NewQuestion } from "./question.ts";
import { Approvers, Quorum } from "./quorum.ts";
import { Arguments, BodyFormat, BoundScript, RequestOutcome } from "./request.ts";

const text = (limit: number): z.ZodString => z.string().max(limit, `is over the limit of ${limit} characters`);
const name = (limit: number): z.ZodString => text(limit).regex(/\S/, "is empty");

const AnswerableQuestion = z.strictObject(NewQuestion.shape)
  .refine(({ allow_text, options }) => allow_text !== false || options?.length, {
    path: ["options"],
    error: "is required when allow_text is false",
  });

const Questions = z.array(AnswerableQuestion).min(1, "needs at least one question")
  .max(LIMITS.questions, `has more than the limit of ${LIMITS.questions} questions`);

const Seconds = z.number().min(0, "cannot be negative")
  .max(LIMITS.filedTimeoutDays * 86_400, `is over the limit of ${LIMITS.filedTimeoutDays} days`);

/** The fields that only one kind takes. */
const KIND_OF_FIELD = { detail: "approval", valid_seconds: "approval", questions: "question", schema: "form" } as const;

/** What the policy judges of a request. */
export const AskedCall = z.strictObject({
  tool: text(LIMITS.nameChars).optional(),
  arguments: withinChars(Arguments, LIMITS.filedArgumentsChars).optional().describe("A person may edit these"),
  detail: z.strictObject({
    command: text(LIMITS.filedTextChars).optional(),
    cwd: text(LIMITS.pathChars).optional(),
    scripts: z.array(BoundScript).max(LIMITS.commandLineParts).optional()
      .describe("The scripts that the command names. It is for the asker to check them before it claims"),
    path: text(LIMITS.pathChars).optional(),
    paths: z.array(text(LIMITS.pathChars)).max(LIMITS.diffPaths).optional()
      .describe("Other files that it would change, such as those that its diff reaches through links"),
    diff: text(LIMITS.diffChars).optional().describe("A unified diff of the file at path, or of those that it names"),
  }).optional().describe("Shows an approval as a command, or as a change to files. Rules judge it as that too"),
  metadata: withinChars(Arguments, LIMITS.filedMetadataChars).optional().describe(
    "Given back as it is, in webhooks too. No card shows it",
  ),
  on_behalf_of: name(LIMITS.nameChars).optional().describe(
    "Who set the job off. A person of that name cannot allow it",
  ),
});
export type AskedCall = z.infer<typeof AskedCall>;

export const NewRequest = z.strictObject({
  kind: z.enum(["approval", "question", "form"], 'must be "approval", "question" or "form"').optional()
    .describe("Default: approval"),
  title: name(LIMITS.titleChars),
  body: text(LIMITS.filedTextChars).optional(),
  body_format: BodyFormat.optional().describe("Default: markdown. A body of format text is shown exactly as it is"),
  attachments: AttachmentIds.optional().describe("Files that this token has uploaded"),
  ...AskedCall.shape,
  questions: withinChars(Questions, LIMITS.filedTextChars).optional(),
  schema: withinChars(FormSchema, LIMITS.schemaChars).optional(),
  key: name(LIMITS.keyChars).optional().describe("A repeat with this key gets the same request"),
  thread: name(LIMITS.nameChars).optional().describe("A token's requests with one thread share a session_id"),
  callback_url: text(LIMITS.callbackUrlChars).optional()
    .describe(
      "Is sent the request_closed event. It must have the scheme, host and port of the token's callback_prefix, and " +
        "its path or one below it. No reply shows it, and a repeat of the key must give the same one",
    ),
  timeout_seconds: Seconds.optional().describe("0 waits for ever. Default: the kind's entry in [timeouts]"),
  valid_seconds: Seconds.optional()
    .describe("How long after the answer a yes can be claimed; 0 is for ever. Default: the request's time limit"),
  to: Approvers.optional().describe("Who must allow it. An entry of [[approvals]] that matches takes its place"),
  quorum: Quorum.optional().describe("Where an entry has one too, the larger holds"),
}).superRefine((request, context) => {
  const { kind = "approval" } = request;
  const refuse = (message: string, ...path: string[]): void => context.addIssue({ code: "custom", path, message });
  for (const [field, itsKind] of Object.entries(KIND_OF_FIELD)) {
    const isGiven = request[field as keyof typeof KIND_OF_FIELD] !== undefined;
    if (isGiven && kind !== itsKind) refuse(`goes with kind "${itsKind}", and this is of kind "${kind}"`, field);
    if (!isGiven && kind === itsKind && kind !== "approval") refuse(`is required for kind "${kind}"`, field);
  }
  const { to, quorum = 1 } = request;
  if (quorum > 1 && !to) refuse("needs to, which names the people who may vote", "quorum");
  if (quorum > 1 && kind !== "approval") refuse(`must be 1 for kind "${kind}", which takes one answer`, "quorum");
});
export type NewRequest = z.infer<typeof NewRequest>;

export const NewClaim = z.strictObject({
  claimant: name(LIMITS.keyChars).describe("A random string, made for one attempt"),
});
export type NewClaim = z.infer<typeof NewClaim>;

export const NewOutcome = NewClaim.extend({
  status: RequestOutcome.shape.status,
  result: withinChars(z.unknown(), LIMITS.resultChars).optional().describe("Any JSON"),
});
export type NewOutcome = z.infer<typeof NewOutcome>;
