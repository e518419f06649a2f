import { unfilled } from "../../calls/input.ts";
import type { AnswerEffect } from "./effect.ts";

/** A call asks with a form in mid-run. However the form is closed, the call goes on, and its tool is told. */
export const form: AnswerEffect<"form"> = {
  accept: (_request, { values }) => ({ input: { action: "accept", content: values } }),
  refuse: (_why, request) => ({ input: unfilled(request) }),
};
