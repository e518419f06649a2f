import { z } from "zod";
import { type Arguments, invalid, LIMITS, type Question } from "../../contract/mod.ts";
import { oneLine } from "../../support/text.ts";
import { defineTool } from "../tool.ts";

const Text = z.string().max(LIMITS.answerChars).regex(/\S/, "is empty");
const Option = z.union([Text, z.object({ label: Text, description: z.string().max(LIMITS.answerChars).nullish() })], {
  error: "must be text, or {label, description}",
});

const One = z.object({
  header: z.string().max(LIMITS.nameChars).nullish().describe("A short label"),
  question: Text,
  options: z.array(Option).max(LIMITS.questionOptions).nullish(),
  allow_text: z.boolean().nullish().describe("Whether the person may answer in their own words. Default: true"),
  multi: z.boolean().nullish().describe("Whether several options may be chosen"),
});

function toQuestion({ header, question, options, allow_text, multi }: z.infer<typeof One>, at: number): Question {
  if (allow_text === false && !options?.length) {
    throw new Error("A question with allow_text false needs options. Give some, or leave allow_text out.");
  }
  return {
    id: `q${at}`,
    header: header || null,
    question,
    options: (options ?? []).map((option) =>
      typeof option === "string"
        ? { label: option, description: null }
        : { label: option.label, description: option.description ?? null }
    ),
    allow_text: allow_text ?? true,
    multi: multi ?? false,
  };
}

/** The first argument of the single form that says something, and so would be lost beside a group of questions. */
function strayArgument(
  { question, header, options, allow_text, multi }: Partial<z.infer<typeof One>>,
): string | undefined {
  const said = { question, header, options: options?.length, allow_text: allow_text === false, multi };
  return Object.entries(said).find(([, value]) => value)?.[0];
}

/** Whether a call that was accepted had its questions in a list, which may have been sent as JSON text. */
export function askedAsGroup({ questions, question }: Arguments): boolean {
  return Array.isArray(questions) ? questions.length > 0 : typeof questions === "string" && !question;
}

export const askUser = defineTool({
  name: "ask_user",
  description: "Ask the user, and wait for the answer. Give one question, or several under questions. Use it for " +
    "choices that are theirs to make, not for permission to use a tool: that is asked for you.",
  schema: One.partial({ question: true }).extend({ questions: z.array(One).max(LIMITS.questions).optional() })
    .refine(({ question, questions }) => question || questions?.length, {
      path: ["question"],
      error: "is required, unless there are questions",
    }),

  intent({ questions: group, ...single }) {
    const stray = group?.length && strayArgument(single);
    if (stray) throw invalid(`arguments.${stray}`, "cannot stand beside questions. Put it in an item of that list.");
    const questions = (group?.length ? group : [{ ...single, question: single.question! }]).map(toQuestion);
    const more = questions.length > 1 ? ` (and ${questions.length - 1} more)` : "";
    const title = oneLine(questions[0]!.question, 120) + more;
    return { effect: "ask", ask: { kind: "question", title, reason: null, detail: { questions } } };
  },
});
