import type { Answer, Question, RequestOf } from "../../../contract/mod.ts";
import { paint } from "../terminal/output.ts";
import { inline } from "../terminal/text.ts";
import { block, type Card, type Reading, type Show } from "./card.ts";

export type Choice = string | string[];

/** Longer numbers, such as a port, are the person's own text. */
const NUMBERS = /^\d{1,2}(?:[\s,]+\d{1,2})*,?$/;

/** What a typed answer chooses: options by number or by label, or else own text. */
export function readChoice({ options, allow_text, multi }: Question, typed: string): Reading<Choice> {
  if (!typed) return null;
  const named = options.find(({ label }) => label === typed) ??
    options.find(({ label }) => label.toLowerCase() === typed.toLowerCase());
  const range = `from 1 to ${options.length}`;
  if (options.length > 0 && NUMBERS.test(typed)) {
    const picked = typed.match(/\d+/g)!.map((number) => options[Number(number) - 1]?.label);
    if (picked.every((label) => label !== undefined)) {
      if (multi) return { answer: picked };
      return picked.length === 1 ? { answer: picked[0]! } : { hint: `Choose just one number, ${range}.` };
    }
    if (!named) {
      return { hint: `The options are ${range}.${allow_text ? ' To answer with a number, put it in "quotes".' : ""}` };
    }
  }
  if (named) return { answer: named.label };
  return allow_text ? { answer: typed.replace(/^"([\d\s,]+)"$/, "$1") } : { hint: `Type a number ${range}.` };
}

function questionCard(question: Question, place: string): Card<Choice> {
  const { header, options, multi, allow_text } = question;
  const listed = options.map(({ label, description }, at) =>
    `${paint.bold(`${String(at + 1).padStart(2)}.`)} ${inline(label)}` +
    (description ? paint.dim(` - ${inline(description)}`) : "")
  );
  const numbers = options.length > 1 ? `1-${options.length}` : "1";
  const keys: [string, string][] = options.length ? [[numbers, multi ? "choose, several with commas" : "choose"]] : [];
  return {
    title: `Question${place}${header ? `: ${inline(header)}` : ""}`,
    lines: [...block(question.question), ...listed],
    keys: allow_text ? [...keys, ["text", "your own answer"]] : keys,
    read: (typed) => readChoice(question, typed),
  };
}

/** A group is asked in turn, and answered as one. */
export async function askQuestions({ detail: { questions } }: RequestOf<"question">, show: Show): Promise<Answer> {
  const answers: Record<string, Choice> = {};
  for (const [at, question] of questions.entries()) {
    const place = questions.length > 1 ? ` ${at + 1} of ${questions.length}` : "";
    answers[question.id] = await show(questionCard(question, place));
  }
  return { answers };
}
