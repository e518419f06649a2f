/** A reply that only looks finished, and counts of tokens that only look whole. */
import assert from "node:assert/strict";
import { hasCallAsText } from "../../src/engine/steps/text-calls.ts";
import { chunk, NEVER, sse, sseData } from "../support/fake-model.ts";
import { exists } from "../support/files.ts";
import { until } from "../support/wait.ts";
import { MODELS } from "./strict/mod.ts";
import { read, sharedWorld } from "./world.ts";

const setup = sharedWorld();
const CHAT = MODELS[3];
const DONE = sseData("[DONE]");
const TOOLS = [{ name: "write_file" }];
const ARGS = '{"path": "a.txt", "content": "x"}';

const WRITTEN = [
  "<tool_call>write_file<arg_key>path</arg_key><arg_value>a.txt</arg_value></tool_call>",
  "I will write it.\n<write_file>\n<path>a.txt</path>\n<content>x</content>\n</write_file>",
  `Sure. <tool_call>\n{"name": "write_file", "arguments": ${ARGS}}\n</tool_call>`,
  `<tool_call>{"name": "invented", "arguments": {}}</tool_call>`,
  "<function=write_file>\n<parameter=path>a.txt</parameter>\n</function>",
  `[TOOL_CALLS]write_file[ARGS]${ARGS}`,
  `<|python_tag|>{"name": "write_file", "parameters": ${ARGS}}`,
  `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>write_file`,
  `<|channel|>commentary to=functions.write_file <|message|>${ARGS}`,
  `{"name": "write_file", "arguments": ${ARGS}}`,
  `\`\`\`json\n{\n  "name": "write_file",\n  "arguments": ${ARGS}\n}\n\`\`\``,
  '[write_file(path="a.txt", content="x")]',
];
const MEANT = [
  "I used write_file to make it.",
  "Qwen begins a call with `<tool_call>`, as in `<tool_call>write_file`.",
  `A call looks like this:\n\`\`\`xml\n<tool_call>{"name": "write_file", "arguments": {}}</tool_call>\n\`\`\``,
  "<note>\n<to>You</to>\n</note>",
  '{"name": "Widget", "parameters": {"size": 2}}',
  "The parser now handles the <tool_call> tag.",
];

Deno.test("a call that is written as text is told from words about one", () => {
  assert.deepEqual(WRITTEN.filter((text) => !hasCallAsText(text, TOOLS)), []);
  assert.deepEqual(MEANT.filter((text) => hasCallAsText(text, TOOLS)), []);
  assert.equal(hasCallAsText(WRITTEN[0], []), false);
});

async function runTurn(...answers) {
  const { mock, session: open, workspace, client } = await setup();
  mock.answers.push(...answers);
  const session = await open(CHAT, { approval_mode: "bypass-approvals" });
  return { mock, session, workspace, client, turn: await session.prompt("go") };
}

Deno.test("a model that writes its call as text is told so, and may slip again after a real call", async () => {
  const slip = { text: WRITTEN[0] };
  const { mock, turn } = await runTurn(slip, slip, { calls: [read("small.txt")] }, slip);
  assert.partialDeepStrictEqual(turn, { status: "completed", reply: "done", calls: { succeeded: 1 } });
  assert.match(JSON.stringify(mock.requests[1]), /written as text, so nothing ran/);
});

Deno.test("a model that goes on writing its calls as text fails its turn, and none is run", async () => {
  const { turn, workspace } = await runTurn(...WRITTEN.slice(0, 3).map((text) => ({ text })));
  assert.partialDeepStrictEqual(turn, {
    status: "failed",
    error: { code: "model_error", error_type: "TextCallError" },
  });
  assert.ok(!exists(workspace, "a.txt"));
});

Deno.test("a reply that ends for a call which never came is asked for again", async () => {
  const { turn } = await runTurn(sse(chunk({ content: "I will write it." }, "tool_calls"), DONE));
  assert.equal(turn.reply, "done");
});

const counts = (prompt_tokens, completion_tokens, more = {}) => ({ prompt_tokens, completion_tokens, ...more });
const last = (usage) => ({ choices: [], usage });
const REPORTS = {
  "only in the total": [[last(counts(10120, 1499, { total_tokens: 14428 }))], 10120, 4308],
  "beside a smaller output": [[last(counts(10, 5, { completion_tokens_details: { reasoning_tokens: 90 } }))], 10, 95],
  "inside the output": [
    [last(counts(10, 95, { total_tokens: 105, completion_tokens_details: { reasoning_tokens: 90 } }))],
    10,
    95,
  ],
  "with the cache beside the prompt": [[last(counts(10, 5, { prompt_tokens_details: { cached_tokens: 90 } }))], 100, 5],
  "before a chunk of zeros": [[last(counts(10, 5)), last(counts(0, 0))], 10, 5],
  "beside an absurd total": [[last(counts(10, 5, { total_tokens: 1e30 }))], 10, 5],
  "in the choice": [[{ choices: [{ delta: {}, usage: counts(10, 5) }] }], 10, 5],
  "in Groq's own field": [[{ choices: [], x_groq: { usage: counts(10, 5) } }], 10, 5],
};

for (const [where, [chunks, input, output]] of Object.entries(REPORTS)) {
  Deno.test(`tokens that are reported ${where} are counted once`, async () => {
    const { turn } = await runTurn(sse(chunk({ content: "hi" }, "stop"), ...chunks.map((it) => sseData(it)), DONE));
    assert.partialDeepStrictEqual(turn.usage, { input, output });
  });
}

Deno.test("tokens that are never reported are estimated, also for a reply that is cancelled", async () => {
  const words = chunk({ content: "x".repeat(3000) });
  const { turn, session, mock, client } = await runTurn(sse(words, chunk({}, "stop"), DONE));
  assert.equal(turn.usage.output, 1000);
  assert.ok(turn.usage.input > JSON.stringify(mock.requests[0].body).length / 4);

  mock.answers.push(sse(words, NEVER));
  const { id } = await client.prompt(session.id, { prompt: "more" });
  await until("it streams", async () => (await session.events("text_delta")).some((it) => it.turn_id === id));
  await client.cancel(session.id, id);
  await until("it is counted", async () => (await client.session(session.id)).usage.output === 2000, 5);
  const { usage } = await client.turn(session.id, id);
  assert.ok(usage.output === 1000 && usage.input > turn.usage.input, JSON.stringify(usage));
});
