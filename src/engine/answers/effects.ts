import type { RequestKind } from "../../contract/mod.ts";
import { approval } from "./approval.ts";
import { directory } from "./directory.ts";
import type { AnswerEffect } from "./effect.ts";
import { form } from "./form.ts";
import { install } from "./install.ts";
import { network } from "./network.ts";
import { question } from "./question.ts";
import { recovery } from "./recovery.ts";

/** A request for budget is opened by a turn, and not by a call. */
const EFFECTS: { [K in Exclude<RequestKind, "budget">]: AnswerEffect<K> } = {
  approval,
  question,
  directory,
  network,
  install,
  recovery,
  form,
};

export function effectOf({ kind }: { kind: RequestKind }): AnswerEffect {
  return EFFECTS[kind as keyof typeof EFFECTS] as AnswerEffect;
}
