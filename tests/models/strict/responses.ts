// deno-lint-ignore-file no-explicit-any
import { namedEvents } from "../../support/fake-model.ts";
import { checkSchema, demand, onlyFields, sign, type StrictApi } from "./rules.ts";

const INCOMPLETE = { length: "max_output_tokens", error: "server_error" };

/** The events of a response. Each of `items` is an output item, followed by its deltas. */
export function responsesEvents(incomplete: string | undefined, ...items: any[][]) {
  const usage = { input_tokens: 100, output_tokens: 10, input_tokens_details: { cached_tokens: 60 } };
  return [
    { type: "response.created", response: { id: "r", created_at: 1, model: "gpt-5" } },
    ...items.flatMap(([item, ...deltas], output_index) => [
      { type: "response.output_item.added", output_index, item },
      ...deltas.map((delta) => ({ ...delta, item_id: item.id, output_index, content_index: 0 })),
      { type: "response.output_item.done", output_index, item: { ...item, status: "completed" } },
    ]),
    incomplete
      ? { type: "response.incomplete", response: { usage, incomplete_details: { reason: incomplete } } }
      : { type: "response.completed", response: { usage } },
  ];
}

/** OpenAI's reference for "Create a model response", and "Reasoning models" on items where `store` is false. */
export const responses: StrictApi = {
  api: "openai-responses",
  check(body, model) {
    onlyFields(
      body,
      "model input tools tool_choice stream store include prompt_cache_key max_output_tokens reasoning",
      "body",
    );
    for (const { name, parameters } of body.tools ?? []) checkSchema(parameters, name);
    const seen = new Set();
    const open = new Set();
    for (const [at, item] of body.input.entries()) {
      // llama.cpp's server, unlike OpenAI's, needs this.
      demand(item.role !== "assistant" || item.type === "message", "Cannot determine type of 'item'");
      demand(item.type !== "item_reference", "Items are not persisted when `store` is set to false");
      if (item.type === "reasoning") {
        demand(item.encrypted_content === sign(model), "The encrypted content could not be verified");
        const next = body.input[at + 1];
        demand(next?.type === "function_call" || next?.role === "assistant", "Item lacks its required following item");
      } else if (item.type === "function_call") {
        demand(/^.{1,64}$/.test(item.call_id) && !seen.has(item.call_id), "Invalid or duplicate call_id");
        demand(/^[\w-]{1,64}$/.test(item.name), "Invalid name");
        seen.add(item.call_id);
        open.add(item.call_id);
      } else if (item.type === "function_call_output") demand(open.delete(item.call_id), "No tool call found");
    }
    demand(open.size === 0, "No tool output found for function call");
  },
  stream({ reasoning, text, calls = [], finish }, body, model, serial) {
    const items: any[][] = calls.map(({ name, arguments: args }, at) => [
      {
        type: "function_call",
        id: `fc_${serial}_${at}`,
        call_id: `call_${serial}_${at}`,
        name,
        arguments: JSON.stringify(args),
      },
    ]);
    const message = { type: "message", id: `msg_${serial}` };
    if (finish === "refusal") items.unshift([message, { type: "response.refusal.delta", delta: text ?? "No." }]);
    else if (text) items.unshift([message, { type: "response.output_text.delta", delta: text }]);
    const encrypted_content = body.include?.includes("reasoning.encrypted_content") ? sign(model) : undefined;
    if (reasoning) items.unshift([{ type: "reasoning", id: `rs_${serial}`, encrypted_content }]);
    return namedEvents(responsesEvents(INCOMPLETE[finish], ...items));
  },
};
