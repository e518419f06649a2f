import { invalid } from "../../contract/mod.ts";
import { currentScope, examine } from "../examine.ts";
import type { AnswerEffect } from "./effect.ts";

export const approval: AnswerEffect<"approval"> = {
  async accept(request, answer, engine) {
    if (answer.scope === "session") return { run: {}, grants: [request.offer!] };
    if (!answer.arguments) return { run: {} };
    const scope = await currentScope(engine, request.session_id);
    const edited = await examine(engine, scope, request.tool, answer.arguments);
    if ("fault" in edited) throw invalid("arguments", edited.fault);
    if (edited.verdict.kind === "refuse") throw invalid("arguments", `cannot be allowed: ${edited.verdict.reason}`);
    return { run: { edited_arguments: answer.arguments, binding: edited.preview?.binding ?? null } };
  },

  refuse: (why) => ({ status: "denied", result: `Not run: ${why}` }),
};
