import { succeeded } from "../../tools/tool.ts";
import type { AnswerEffect } from "./effect.ts";

export const form: AnswerEffect<"form"> = {
  accept: (_request, { values }) => ({ outcome: succeeded(JSON.stringify({ values })) }),
  refuse: (why) => ({ status: "denied", result: `The form was not filled in: ${why}` }),
};
