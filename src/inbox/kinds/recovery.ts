import { OUTCOME_UNKNOWN } from "../../engine/state/calls.ts";
import { examine } from "../../tools/examine.ts";
import { type Kind, requireDecision } from "../kind.ts";

export const recovery: Kind<"recovery"> = {
  fields: [],

  /** The person consents to a run on the file as it is now. */
  async accept(request, answer, scope, toolbox) {
    requireDecision(answer);
    const again = await examine(toolbox, scope, request.tool, request.arguments);
    return { allow: "fault" in again ? {} : { binding: again.preview?.binding ?? null } };
  },

  refuse: (why) => ({ status: "unknown", result: `${OUTCOME_UNKNOWN} It was not run again: ${why}` }),
};
