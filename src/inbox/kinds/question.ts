import { type Answer, invalid, type Question } from "../../contract/mod.ts";
import type { Outcome } from "../../engine/state/calls.ts";
import { oneLine } from "../../support/text.ts";
import type { Kind, Pending } from "../kind.ts";

const NOBODY = "Nobody is there to answer. Take the least destructive choice, and say in your reply what you chose.";

function checked(
  { options, allow_text, multi }: Question,
  given: string | string[] | undefined,
  field: string,
): string {
  if (given === undefined) throw invalid(field, "is required: every question needs its answer");
  const choices = [...new Set([given].flat())];
  if (choices.length === 0 || choices.some((choice) => !choice.trim())) throw invalid(field, "is empty");
  if (choices.length > 1 && !multi) throw invalid(field, "takes one choice, not several");
  if (!allow_text && !choices.every((choice) => options.some(({ label }) => label === choice))) {
    throw invalid(field, `must be one of ${options.map(({ label }) => JSON.stringify(oneLine(label, 80))).join(", ")}`);
  }
  return choices.join(", ");
}

function answersTo(questions: Question[], { answer, answers }: Answer): string[] {
  if (answer !== undefined && answers) throw invalid("answer", "cannot be sent together with answers");
  if (!answers) {
    if (questions.length > 1) throw invalid("answers", `is required: there are ${questions.length} questions`);
    return [checked(questions[0]!, answer, "answer")];
  }
  const stray = Object.keys(answers).find((id) => !questions.some((question) => question.id === id));
  if (stray !== undefined) throw invalid(`answers.${oneLine(stray, 80)}`, "is not the id of one of the questions");
  return questions.map((question) => checked(question, answers[question.id], `answers.${question.id}`));
}

function outcomeOf(request: Pending<"question">, texts: string[]): Outcome {
  const grouped = Array.isArray(request.arguments.questions) && request.arguments.questions.length > 0;
  const answers = new Map<string, string>();
  for (const [at, { id, header, question }] of request.detail.questions.entries()) {
    // Two questions may have the same header, and neither answer may be lost.
    answers.set([header ?? question, question].find((key) => !answers.has(key)) ?? `${question} (${id})`, texts[at]!);
  }
  const result = grouped ? { answers: Object.fromEntries(answers) } : { answer: texts[0] };
  return { status: "succeeded", result: JSON.stringify(result) };
}

export const question: Kind<"question"> = {
  fields: ["answer", "answers"],
  accept: (request, answer) => ({ outcome: outcomeOf(request, answersTo(request.detail.questions, answer)) }),
  refuse: (why) => ({ status: "denied", result: `The question was not answered: ${why}` }),

  unattended(request) {
    const { questions } = request.detail;
    const answers = Object.fromEntries(questions.map(({ id }) => [id, NOBODY]));
    return { answer: { answers }, outcome: outcomeOf(request, questions.map(() => NOBODY)) };
  },
};
