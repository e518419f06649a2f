// deno-lint-ignore-file no-explicit-any
import { chunk, sseData } from "../../support/fake-model.ts";
import { checkSchema, demand, onlyFields, sign, type StrictApi } from "./rules.ts";

interface Dialect {
  /** The fields of an assistant's message, besides those that all servers know. */
  fields?: string;
  id(serial: number, at: number, name: string): string;
  idPattern: RegExp;
  reasoning(text: string, model: string, ids: string[]): object[];
  check?(body: any, model: string): void;
}

const FINISH = { length: "length", refusal: "content_filter", error: "error" };

/** OpenAI's API reference, "Create chat completion": its fields, 128 tools, their names, and a result for each call. */
function checkCommon(body: any, { fields = "", idPattern }: Dialect) {
  onlyFields(
    body,
    "model messages tools stream stream_options max_tokens max_completion_tokens reasoning_effort",
    "body",
  );
  demand(body.tools?.length !== 0 && !(body.tools?.length > 128), "Invalid 'tools': expected 1 to 128");
  for (const { function: { name, parameters } } of body.tools ?? []) {
    demand(/^[\w-]{1,64}$/.test(name), `Invalid tool name ${name}`);
    checkSchema(parameters, name);
  }
  const seen = new Set();
  let open: string[] = [];
  for (const message of body.messages) {
    const known = { assistant: `tool_calls ${fields}`, tool: "tool_call_id" }[message.role] ?? "";
    onlyFields(message, `role content ${known}`, `for 'role:${message.role}'`);
    if (message.role === "tool") {
      demand(open.shift() === message.tool_call_id, "A message with role 'tool' must answer a preceding call");
      continue;
    }
    demand(open.length === 0, "An assistant message with 'tool_calls' must be followed by tool messages");
    demand(message.content?.length || message.tool_calls?.length, "A message must have content or tool_calls");
    open = (message.tool_calls ?? []).map(({ id }: any) => id);
    for (const { id, function: called } of message.tool_calls ?? []) {
      demand(idPattern.test(id), `Tool call id was ${id} but must match ${idPattern}`);
      demand(!seen.has(id) && seen.add(id), `Duplicate tool call id ${id}`);
      demand(/^[\w-]{1,64}$/.test(called.name) && JSON.parse(called.arguments), "Invalid call");
    }
  }
  demand(open.length === 0 && body.messages.at(-1).role !== "assistant", "Expected last role User or Tool");
}

function chat(dialect: Dialect): StrictApi {
  return {
    api: "openai-chat",
    check(body, model) {
      checkCommon(body, dialect);
      dialect.check?.(body, model);
    },
    stream({ reasoning, text, calls = [], finish }, _, model, serial) {
      const ids = calls.map(({ name }, at) => dialect.id(serial, at, name));
      const tool_calls = calls.map(({ name, arguments: args }, index) => (
        { index, id: ids[index], type: "function", function: { name, arguments: JSON.stringify(args) } }
      ));
      return [
        ...reasoning ? dialect.reasoning(reasoning, model, ids).map((delta) => chunk(delta)) : [],
        chunk({ content: text, tool_calls }),
        chunk({}, finish ? FINISH[finish] : calls.length ? "tool_calls" : "stop"),
        sseData({ choices: [], usage: { prompt_tokens: 100, completion_tokens: 10 } }),
        sseData("[DONE]"),
      ].join("");
    },
  };
}

export const openaiChat = chat({
  id: (serial, at) => `call_${serial}_${at}`,
  idPattern: /^.{1,40}$/,
  reasoning: () => [],
});

/** Groq and Cerebras send `reasoning`, take it back, and refuse `reasoning_content` (QwenLM/qwen-code#11045). */
export const groq = chat({
  fields: "reasoning",
  id: (serial, at, name) => `functions.${name}:${serial}${at}`,
  idPattern: /./,
  reasoning: (reasoning) => [{ reasoning }],
});

/** mistral-common, protocol/instruct/validator.py: ids of nine letters and digits, and no user straight after a tool. */
export const mistral = chat({
  id: (serial, at) => `${serial}x${at}`.padStart(9, "M"),
  idPattern: /^[a-zA-Z0-9]{9}$/,
  reasoning: (text) => [{ content: [{ type: "thinking", thinking: [{ type: "text", text }] }] }],
  check({ messages }) {
    for (const [at, { role }] of messages.entries()) {
      demand(role !== "user" || messages[at - 1].role !== "tool", "Unexpected role 'user' after role 'tool'");
    }
  },
});

/** A local server that leaves reasoning in the text, reuses its ids, and has a template like Gemma's. */
export const local = chat({
  id: (_, at) => `call_${at}`,
  idPattern: /./,
  reasoning: (text) => [{ content: "<thi" }, { content: `nk>${text}</th` }, { content: "ink>\n\n" }],
  check({ messages }) {
    for (const [at, { role }] of messages.entries()) {
      demand(role === "tool" || role !== messages[at - 1]?.role, "Conversation roles must alternate user/assistant");
    }
  },
});

/** OpenRouter's "Reasoning tokens": `reasoning_details` go back unchanged, and name the call that they belong to. */
export const openrouter = chat({
  fields: "reasoning reasoning_details",
  id: (serial, at) => `tool_${serial}_${at}_`.padEnd(45, "x"),
  idPattern: /./,
  reasoning: (reasoning, model, [id]) => [
    { reasoning, reasoning_details: [{ type: "reasoning.encrypted", id, data: sign(model, id) }] },
  ],
  check({ messages }, model) {
    for (const { reasoning_details, tool_calls } of messages) {
      const signed = reasoning_details?.[0].data;
      demand(!signed || signed === sign(model, tool_calls?.[0].id), "Corrupted thought signature");
    }
  },
});
