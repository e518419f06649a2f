import { invalid } from "../../contract/mod.ts";
import { type Kind, requireDecision } from "./kind.ts";

export const approval: Kind<"approval"> = {
  fields: ["scope", "arguments"],

  check(request, answer) {
    requireDecision(answer);
    if (answer.scope !== "session") return;
    if (answer.arguments) throw invalid("scope", 'cannot be "session" with arguments: an edit holds for this once');
    if (!request.offer) throw invalid("scope", 'cannot be "session": this call can only be allowed once');
  },
};
