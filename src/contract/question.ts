import { z } from "zod";
import { LIMITS } from "./limits.ts";
import type { Question } from "./request.ts";

const Text = z.string().max(LIMITS.answerChars).regex(/\S/, "is empty");
const Option = z.union([Text, z.object({ label: Text, description: z.string().max(LIMITS.answerChars).nullish() })], {
  error: "must be text, or {label, description}",
});

/** A question as its asker writes it. */
export const NewQuestion = z.object({
  header: z.string().max(LIMITS.nameChars).nullish().describe("A short label"),
  question: Text,
  options: z.array(Option).max(LIMITS.questionOptions).nullish(),
  allow_text: z.boolean().nullish().describe("Whether the person may answer in their own words. Default: true"),
  multi: z.boolean().nullish().describe("Whether several options may be chosen"),
});
export type NewQuestion = z.infer<typeof NewQuestion>;

/** Fills in the defaults. `at` is its place among the questions of one request. */
export function toQuestion({ header, question, options, allow_text, multi }: NewQuestion, at: number): Question {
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
