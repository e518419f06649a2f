// deno-lint-ignore-file no-explicit-any
import { namedEvents } from "../../support/fake-model.ts";
import { checkSchema, demand, onlyFields, sign, type StrictApi } from "./rules.ts";

const FINISH = { length: "max_tokens", refusal: "refusal" };

/** The events of a message. Each of `blocks` is a block's start, followed by its deltas. */
export function anthropicEvents(ending: object, ...blocks: any[][]) {
  const usage = { input_tokens: 10, output_tokens: 1, cache_read_input_tokens: 60, cache_creation_input_tokens: 30 };
  return [
    { type: "message_start", message: { id: "m", model: "claude", role: "assistant", usage } },
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: ending, usage: { output_tokens: 10 } },
    { type: "message_stop" },
  ];
}

/** "Preserved thinking": a signature holds only for its model, and for all that came before it. */
function signature(model: string, { system, tools }: any, before: unknown[], thinking: string) {
  return sign(model, system, tools, before, thinking);
}

/** Anthropic's reference for "Create a Message", with "Handle tool calls" and "Prompt caching". */
export const anthropic: StrictApi = {
  api: "anthropic",
  check(body, model) {
    onlyFields(body, "model max_tokens system messages tools tool_choice stream thinking output_config", "body");
    demand(body.max_tokens > 0, "max_tokens: Field required");
    demand(JSON.stringify(body).split('"cache_control"').length <= 5, "A maximum of 4 blocks with cache_control");
    for (const { name, input_schema } of body.tools ?? []) {
      checkSchema(input_schema, name);
      demand(Object.keys(input_schema.properties).every((it) => /^[\w.-]{1,64}$/.test(it)), "Invalid property key");
    }
    const seen = new Set();
    let open: string[] = [];
    for (const [at, { role, content }] of body.messages.entries()) {
      demand(role === (at % 2 ? "assistant" : "user") && content.length > 0, `messages.${at}: wrong role, or empty`);
      const results = content.filter(({ type }: any) => type === "tool_result").map((it: any) => it.tool_use_id);
      const leading = content.slice(0, open.length).map((it: any) => it.tool_use_id);
      demand(`${results}` === `${open}` && `${leading}` === `${open}`, "tool_use ids need tool_result blocks at once");
      open = [];
      for (const block of content) {
        if (block.type === "text") demand(block.text.trim(), "text content blocks must contain non-whitespace text");
        if (block.is_error) demand(block.content, "content cannot be empty if is_error is true");
        if (block.type === "thinking") {
          const valid = block.signature === signature(model, body, body.messages.slice(0, at), block.thinking);
          demand(valid, "Invalid `signature` in `thinking` block");
        }
        if (block.type !== "tool_use") continue;
        demand(/^[\w-]+$/.test(block.id) && !seen.has(block.id), "tool_use ids must be well formed and unique");
        seen.add(block.id);
        open.push(block.id);
      }
    }
    demand(body.messages.at(-1).role === "user", "The conversation must end with a user message");
  },
  stream({ reasoning: thinking, text, calls = [], finish }, body, model, serial) {
    const blocks: any[][] = calls.map(({ name, arguments: args }, at) => [
      { type: "tool_use", id: `toolu_${serial}_${at}`, name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(args) },
    ]);
    if (text) blocks.unshift([{ type: "text", text: "" }, { type: "text_delta", text }]);
    if (thinking) {
      const signed = { type: "signature_delta", signature: signature(model, body, body.messages, thinking) };
      blocks.unshift([{ type: "thinking", thinking: "" }, { type: "thinking_delta", thinking }, signed]);
    }
    const events = anthropicEvents(
      { stop_reason: FINISH[finish] ?? (calls.length ? "tool_use" : "end_turn") },
      ...blocks,
    );
    const failure = { type: "error", error: { type: "api_error", message: "Internal server error" } };
    return namedEvents(finish === "error" ? [...events.slice(0, -2), failure] : events);
  },
};
