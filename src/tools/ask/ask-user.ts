import { z } from "zod";
import { type Arguments, invalid, LIMITS, NewQuestion, toQuestion } from "../../contract/mod.ts";
import { oneLine } from "../../support/text.ts";
import { defineTool } from "../tool.ts";

/** The first argument of the single form that says something, and so would be lost beside a group of questions. */
function strayArgument(
  { question, header, options, allow_text, multi }: Partial<NewQuestion>,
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
  schema: NewQuestion.partial({ question: true }).extend({
    questions: z.array(NewQuestion).max(LIMITS.questions).optional(),
  })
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
