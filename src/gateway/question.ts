/** `holdpoint_ask`, by which any agent can ask a person. */
import type { Actor, Arguments } from "../contract/mod.ts";
import type { Verdict } from "../inbox/verdict.ts";
import { decide } from "../policy/decide.ts";
import type { Intent } from "../policy/intent.ts";
import { askUser } from "../tools/ask/ask-user.ts";
import type { ToolDefinition } from "../tools/mcp/client.ts";
import type { Context } from "./context.ts";
import { situationOf } from "./judge.ts";

export const ASK_TOOL: ToolDefinition = {
  name: "holdpoint_ask",
  description: "Ask a person, and wait for the answer. Use it for choices that are theirs to make, and not for " +
    "permission to use a tool: that is asked for you.",
  inputSchema: {
    type: "object",
    properties: {
      question: { type: "string" },
      options: { type: "array", items: { type: "string" }, description: "Answers to choose from" },
    },
    required: ["question"],
    additionalProperties: false,
  },
  annotations: { readOnlyHint: true },
};

/** Throws a Problem if the arguments are not a question's. */
export async function examineQuestion(context: Context, caller: Actor, args: Arguments): Promise<() => Verdict> {
  const intent = await askUser.intent(askUser.parse(args), null as never) as Intent;
  const situation = await situationOf(context, caller);
  return () => decide({ tool: ASK_TOOL.name, args, intent }, situation());
}
