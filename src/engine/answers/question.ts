import { choicesText } from "../../contract/cards/outcome.ts";
import type { Answer } from "../../contract/mod.ts";
import { choicesFor } from "../../inbox/kinds/question.ts";
import type { RequestRowOf } from "../../store/rows.ts";
import { askedAsGroup } from "../../tools/ask/ask-user.ts";
import { type Outcome, succeeded } from "../../tools/tool.ts";
import type { AnswerEffect } from "./effect.ts";

const NOBODY = "Nobody is there to answer. Take the least destructive choice, and say in your reply what you chose.";

/** The result has the shape in which the model asked: one answer, or a group of them by header. */
function outcomeOf(request: RequestRowOf<"question">, answer: Answer): Outcome {
  const answers = new Map<string, string>();
  for (const each of request.detail.questions) {
    const { id, header, question } = each;
    // Two questions may have the same header, and neither answer may be lost.
    const key = [header ?? question, question].find((it) => !answers.has(it)) ?? `${question} (${id})`;
    answers.set(key, choicesText(choicesFor(each, answer)));
  }
  const grouped = askedAsGroup(request.arguments);
  const [first] = answers.values();
  return succeeded(JSON.stringify(grouped ? { answers: Object.fromEntries(answers) } : { answer: first }));
}

export const question: AnswerEffect<"question"> = {
  accept: (request, answer) => ({ outcome: outcomeOf(request, answer) }),
  refuse: (why) => ({ status: "denied", result: `The question was not answered: ${why}` }),

  unattended(request) {
    const answer = { answers: Object.fromEntries(request.detail.questions.map(({ id }) => [id, NOBODY])) };
    return { answer, outcome: outcomeOf(request, answer) };
  },
};
