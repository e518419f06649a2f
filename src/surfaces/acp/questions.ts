import type { ElicitationPropertySchema, PermissionOption } from "@agentclientprotocol/sdk";
import type { Answer, Question, RequestOf } from "../../contract/mod.ts";
import { asTitle, type ShownCall } from "./calls.ts";
import type { Editor, Form } from "./editor.ts";
import { literal } from "./markdown.ts";
import { choose, denial, DISMISSED } from "./permissions.ts";

const SKIP: PermissionOption = { optionId: "skip", name: "Do not answer", kind: "reject_once" };

/** Markdown. */
export function questionText({ question, options }: Question): string {
  const items = options.map(({ label, description }) =>
    `- ${literal(description ? `${label}: ${description}` : label)}`
  );
  return [literal(question), items.join("\n")].filter(Boolean).join("\n\n");
}

/** A field has either options or free text, so a question that takes both gets two. */
function fieldsOf(
  { id, header, question, options, allow_text, multi }: Question,
): [string, ElicitationPropertySchema][] {
  const label = header ? { title: header, description: question } : { title: question };
  if (options.length === 0) return [[id, { type: "string", minLength: 1, ...label }]];
  const values = options.map(({ label, description }) => ({ const: label, title: label, description }));
  const choice = multi ? { type: "array", items: { anyOf: values } } : { type: "string", oneOf: values };
  const other: [string, ElicitationPropertySchema] = [`${id}_other`, { type: "string", title: "Or in your own words" }];
  return [[id, { ...choice, ...label }], ...allow_text ? [other] : []];
}

/** What was filled in, or null if the person declined. */
async function fill(editor: Editor, form: Form, signal: AbortSignal): Promise<Record<string, unknown> | null> {
  const { action, content } = Object(await editor.fill(form, signal));
  return action === "accept" ? Object(content) : null;
}

export async function askInForm(editor: Editor, request: RequestOf<"question">, signal: AbortSignal): Promise<Answer> {
  const { questions } = request.detail;
  const content = await fill(editor, {
    message: questions.length === 1 ? questions[0]!.question : request.title,
    toolCallId: request.tool_call_id,
    properties: Object.fromEntries(questions.flatMap(fieldsOf)),
    required: questions.filter(({ options, allow_text }) => options.length === 0 || !allow_text).map(({ id }) => id),
  }, signal);
  if (!content) return { decision: "deny" };
  const answerTo = ({ id, multi }: Question): string | string[] => {
    const given = [content[id], content[`${id}_other`]].flat()
      .filter((it): it is string => typeof it === "string" && /\S/.test(it));
    return multi ? given : given.at(-1) ?? "";
  };
  return { answers: Object.fromEntries(questions.map((question) => [question.id, answerTo(question)])) };
}

/** For a `directory` request that leaves the folder to the person. */
export async function askForFolder(
  editor: Editor,
  request: RequestOf<"directory">,
  signal: AbortSignal,
): Promise<Answer> {
  const access = request.detail.writable ? "read and write" : "read";
  const content = await fill(editor, {
    message: `Which folder may the agent ${access}? ${request.reason ?? ""}`.trim(),
    toolCallId: request.tool_call_id,
    properties: { path: { type: "string", title: "Folder", minLength: 1 } },
    required: ["path"],
  }, signal);
  return content
    ? { decision: "allow", path: typeof content.path === "string" ? content.path : "" }
    : { decision: "deny" };
}

/** For an editor without forms: one permission request for each question, whose options are the choices. */
export async function askAsChoices(
  editor: Editor,
  request: RequestOf<"question">,
  call: ShownCall,
  signal: AbortSignal,
): Promise<Answer | typeof DISMISSED> {
  const answers: Record<string, string> = {};
  for (const question of request.detail.questions) {
    const offered = question.options.map(({ label }, at): PermissionOption => (
      { optionId: `${question.id}_${at}`, name: asTitle(label), kind: "allow_once" }
    ));
    const more = question.multi ? "several choices" : question.allow_text ? "an answer in your own words" : null;
    const description = questionText(question) + (more ? `\n\nHoldpoint's inbox also takes ${more}.` : "");
    const title = asTitle(question.question);
    const titled = { ...call, fields: { ...call.fields, title } };
    const chosen = await choose(editor, { title, description, call: titled, options: [...offered, SKIP] }, signal);
    if (chosen === DISMISSED) return chosen;
    if (chosen === SKIP) return { decision: "deny" };
    if (!chosen) return denial("The editor's reply was not one of the options.");
    answers[question.id] = question.options[offered.indexOf(chosen)]!.label;
  }
  return { answers };
}
