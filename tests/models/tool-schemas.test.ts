import assert from "node:assert/strict";
import { describeChanges, fitTools } from "../../src/models/tool-schemas.ts";

const STRING = { type: "string" };
const tool = (parameters, name = "t") => ({ name, description: "", parameters });
const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const fitted = (parameters, api = "openai-chat") => fitTools(api, [tool(parameters)]).tools[0].parameters;

Deno.test("a portable schema is sent as it is, even if its arguments are named like keywords", () => {
  const tools = [tool(object({ pattern: STRING, type: STRING, id: { ...STRING, pattern: "^[a-z]+$" } }))];
  assert.deepEqual(fitTools("anthropic", tools), { tools, changes: [] });
});

Deno.test("alternatives at the root become one object, which requires what they all require", () => {
  const given = {
    $defs: { byUrl: object({ kind: { const: "url" }, url: STRING }, { required: ["kind", "url"] }) },
    anyOf: [object({ kind: { const: "id" }, id: STRING }, { required: ["kind", "id"] }), { $ref: "#/$defs/byUrl" }],
  };
  const before = structuredClone(given);
  const { tools, changes } = fitTools("anthropic", [tool(given)]);
  assert.deepEqual(tools[0].parameters, {
    ...object({ kind: { anyOf: [{ const: "id" }, { const: "url" }] }, id: STRING, url: STRING }),
    $defs: given.$defs,
    required: ["kind"],
    description: "Give kind and id, or kind and url.",
  });
  assert.deepEqual(describeChanges(changes), ["t: adapted, because its schema has anyOf at the root."]);
  assert.deepEqual(given, before);
});

Deno.test("a root that refers to itself is still flattened", () => {
  assert.deepEqual(fitted({ allOf: [{ $ref: "#" }, object({ a: STRING })] }), object({ a: STRING }));
});

const ODD_ARGUMENTS = {
  "true as a schema": [true, {}],
  "an array with no items": [{ type: "array" }, { type: "array", items: {} }],
  "a tuple": [
    { type: "array", items: [STRING, { type: "number" }] },
    { type: "array", items: { anyOf: [STRING, { type: "number" }] }, description: "In order: string, number." },
  ],
  "a pattern with no anchors": [{ pattern: "\\S" }, { description: "Must match the regular expression \\S" }],
  "keywords of old drafts": [{ type: "number", required: true, exclusiveMinimum: true }, { type: "number" }],
  "a large bound on a length": [{ ...STRING, minLength: 1, maxLength: 4096 }, { ...STRING, minLength: 1 }],
  "an unknown type": [{ type: "any" }, {}],
  "a reference to nothing": [{ $ref: "#/$defs/gone" }, {}],
};
for (const [what, [given, sent]] of Object.entries(ODD_ARGUMENTS)) {
  Deno.test(`an argument is adapted: ${what}`, () => {
    assert.deepEqual(fitted(object({ v: given })), object({ v: sent }));
  });
}

Deno.test("tools beyond an API's limit are left out, last first", () => {
  const many = Array.from({ length: 130 }, (_, at) => tool(object({}), `t${at}`));
  const { tools, changes } = fitTools("openai-chat", many);
  assert.equal(tools.length, 128);
  assert.deepEqual(describeChanges(changes), [
    "t128, t129: left out, because the openai-chat API takes at most 128 tools.",
  ]);
  assert.equal(fitTools("anthropic", many).tools.length, 130);
});

Deno.test("an argument whose name Anthropic refuses is dropped, and its tool too if it is required", () => {
  const properties = { "$filter": STRING, top: STRING };
  assert.deepEqual(fitted(object(properties), "anthropic"), object({ top: STRING }));
  assert.deepEqual(fitted(object(properties), "google"), object(properties));
  const { changes } = fitTools("anthropic", [tool(object(properties, { required: ["$filter"] }))]);
  assert.equal(changes[0].action, "left out");
});
