import type { AnswerEffect } from "./effect.ts";

export const install: AnswerEffect<"install"> = {
  /** The download is the call's run, so it is cancelled and recovered like any other. */
  accept: () => ({ run: {} }),
  refuse: (reason) => ({ status: "denied", result: JSON.stringify({ installed: false, reason }) }),
};
