import { currentScope, examine } from "../examine.ts";
import { OUTCOME_UNKNOWN } from "../state/calls.ts";
import type { AnswerEffect } from "./effect.ts";

export const recovery: AnswerEffect<"recovery"> = {
  /** The person consents to a run on the file as it is now. */
  async accept(request, _answer, engine) {
    const scope = await currentScope(engine, request.session_id);
    const again = await examine(engine, scope, request.tool, request.arguments);
    return { run: "fault" in again ? {} : { binding: again.preview?.binding ?? null } };
  },

  refuse: (why) => ({ status: "unknown", result: `${OUTCOME_UNKNOWN} It was not run again: ${why}` }),
};
