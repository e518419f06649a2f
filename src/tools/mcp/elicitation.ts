import { FormSchema, LIMITS, validate } from "../../contract/mod.ts";
import { checkFormSchema } from "../../inbox/kinds/form.ts";
import type { Ask } from "../../inbox/ask.ts";
import { messageOf } from "../../support/log.ts";
import { headAndTail, jsonDepth, oneLine } from "../../support/text.ts";
import { jsonOf } from "./result.ts";

/** A copy of what a server sent, with no secrets in it, that is small enough to store. */
export function storable<T>(sent: T, redact: (text: string) => string): T {
  const json = jsonOf(sent);
  if (json.length > LIMITS.mcpInputChars || jsonDepth(json) > LIMITS.jsonDepth) {
    throw new Error(
      `its request for input is over the limit of ${LIMITS.mcpInputChars} characters, or nests too deeply.`,
    );
  }
  return JSON.parse(json, (_, value) => typeof value === "string" ? redact(value) : value);
}

/** An MCP server's `elicitation/create` as a form for a person. Throws why it cannot be one. */
export async function formOf(server: string, request: unknown, redact: (text: string) => string): Promise<Ask> {
  const { method, params } = storable(request ?? {}, redact) as { method?: unknown; params?: Record<string, unknown> };
  if (method !== "elicitation/create" || (params?.mode ?? "form") !== "form") {
    const what = method === "elicitation/create" ? "a page to be opened" : oneLine(String(method), 100);
    throw new Error(`it asked for ${what}, and Holdpoint answers only forms.`);
  }
  let schema: FormSchema;
  try {
    schema = validate(FormSchema, params?.requestedSchema, ["schema"]);
    await checkFormSchema(schema);
  } catch (error) {
    throw new Error(`its form cannot be shown: ${messageOf(error)}.`);
  }
  const message = String(params?.message ?? "").trim() || "Input is needed";
  const title = oneLine(message, LIMITS.titleChars);
  return {
    kind: "form",
    title,
    body: title === message ? null : headAndTail(message, LIMITS.resultChars),
    reason: `The MCP server ${server} asks this in the middle of a call, and will be sent your answer.`,
    detail: { schema },
  };
}
