import type { Answer, Question, RequestOf } from "../../request.ts";
import type { Card, ChoiceField } from "../card.ts";
import { DENY } from "../parts.ts";

function fieldOf({ id, header, question, options, multi, allow_text }: Question): ChoiceField {
  const ways = { multi, allowText: allow_text, ...multi && { allowNone: true } };
  return { type: "choice", id, label: question, header, options, ...ways, required: true };
}

export function questionCard({ origin, title, detail: { questions } }: RequestOf<"question">): Card {
  return {
    heading: "Question",
    title: origin === "outside" && title !== questions[0]?.question ? title : undefined,
    summary: [],
    body: [],
    facts: [],
    asks: "input",
    actions: [DENY],
    form: {
      prompt: questions.length === 1 ? questions[0]!.question : title,
      fields: questions.map(fieldOf),
      submitLabel: "Answer",
      denyLabel: "Decline",
      answer: (values) => ({ answers: values as Answer["answers"] }),
    },
  };
}
