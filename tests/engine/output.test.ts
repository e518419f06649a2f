import assert from "node:assert/strict";
import { outputTool } from "../../src/engine/output-schema.ts";
import { MODELS } from "../models/strict/mod.ts";
import { read, sharedWorld, write } from "../models/world.ts";
import { ALLOW, DENY } from "../support/script.ts";

const world = sharedWorld();
const COUNT = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };
const output = (args: object) => ({ name: "final_output", arguments: args });
const gives = (args: object) => ({ reasoning: "PONDER", calls: [output(args)] });

async function setup(model = "chat/gpt-4.1") {
  const { session: open, ...rest } = await world();
  const session = await open(model);
  const ask = async (output_schema) => {
    session.turnId = (await rest.client.prompt(session.id, { prompt: "go", output_schema })).id;
    return await session.settled();
  };
  return { ...rest, session, ask };
}

const TREE = { name: { type: "string", pattern: "\\w" }, within: { $ref: "#" } };
const SHAPES = [
  { schema: COUNT, args: { count: 1 }, expected: { count: 1 } },
  {
    schema: { type: "array", items: { $ref: "#/$defs/node" }, $defs: { node: { properties: TREE } } },
    args: { value: [{ name: "a", within: [] }] },
    expected: [{ name: "a", within: [] }],
  },
  { schema: { anyOf: [{ type: "boolean" }, COUNT] }, args: { value: false }, expected: false },
  {
    schema: { type: "object", required: ["a b"], properties: { "a b": {} } },
    args: { value: { "a b": 1 } },
    expected: { "a b": 1 },
  },
];

for (const model of MODELS) {
  Deno.test(`${model}: each shape of schema gives its output, and a plain prompt can follow`, async () => {
    const { mock, session, ask } = await setup(model);
    for (const { schema, args, expected } of SHAPES) {
      mock.answers.push(gives(args));
      assert.deepEqual((await ask(schema)).output, expected);
      assert.match(JSON.stringify(mock.requests.at(-1).body.tools), /final_output/);
    }
    assert.partialDeepStrictEqual(await session.prompt(), { reply: "done", output: null });
    assert.doesNotMatch(JSON.stringify(mock.requests.at(-1).body.tools), /final_output/);
    assert.deepEqual(mock.refused, []);
  });
}

Deno.test("a schema that is wrapped still refers to itself and to its definitions", () => {
  const { parameters } = outputTool(SHAPES[1].schema);
  assert.equal(parameters.properties.value.items.$ref, "#/$defs/node");
  assert.equal(parameters.$defs.node.properties.within.$ref, "#/properties/value");
});

Deno.test("a missing output and a wrong one are each corrected", async () => {
  const { mock, ask } = await setup();
  mock.answers.push({ text: "It is one." }, gives({ count: "one" }), gives({ count: 1 }));
  assert.partialDeepStrictEqual(await ask(COUNT), { status: "completed", output: { count: 1 } });
  assert.match(mock.requests[1].text, /reads only final_output/);
  assert.match(mock.requests[2].text, /count: must be a whole number/);
});

Deno.test("after two corrections the turn fails, and the session goes on", async () => {
  const { mock, session, ask } = await setup();
  mock.answers.push(gives({}), gives({}), gives({}));
  const { status, error, output } = await ask(COUNT);
  assert.deepEqual({ status, code: error.code, output }, { status: "failed", code: "invalid_output", output: null });
  assert.match(error.message, /count: is required/);
  assert.equal(mock.requests.length, 3);
  assert.equal((await session.prompt()).reply, "done");
});

Deno.test("an output beside another call stands only if that call succeeds", async () => {
  const { mock, session, ask } = await setup();
  mock.answers.push({ calls: [output({ count: 1 }), write("denied")] }, {
    calls: [write("kept"), output({ count: 2 })],
  });
  await ask(COUNT);
  await session.answer(DENY);
  assert.deepEqual((await session.answer(ALLOW)).output, { count: 2 });
});

Deno.test("an output that was written while steering came is not the last word", async () => {
  const { mock, client, session, ask } = await setup();
  const steer = () => client.prompt(session.id, { prompt: "count again", steer: true });
  mock.answers.push(() => steer().then(() => gives({ count: 1 })), gives({ count: 2 }));
  assert.deepEqual((await ask(COUNT)).output, { count: 2 });
});

Deno.test("a schema that cannot be used is refused with its prompt", async () => {
  const { ask } = await setup();
  for (const schema of [{ type: "strng" }, { $ref: "#/$defs/gone" }, []]) {
    await assert.rejects(ask(schema), { status: 422, message: /^output_schema: / });
  }
});

Deno.test("a turn counts its calls by how they ended", async () => {
  const { mock, session } = await setup();
  mock.answers.push({ calls: [read("small.txt"), read("empty.txt"), read("missing.txt"), write("no")] });
  await session.prompt();
  assert.deepEqual((await session.answer(DENY)).calls, { succeeded: 2, failed: 1, denied: 1 });
});
