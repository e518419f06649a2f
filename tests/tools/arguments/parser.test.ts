import assert from "node:assert/strict";
import { argumentParser } from "../../../src/tools/arguments/parser.ts";

const properties = { count: { type: "integer" }, tags: { type: "array" }, note: { type: "string" } };

Deno.test("an argument that an MCP tool does not list is an error that names the nearest", () => {
  assert.throws(() => argumentParser({ properties })({ cuont: 1 }), /cuont: is not an argument.*nearest is count/);
  assert.throws(() => argumentParser({ properties })({ cuont: null }), /cuont: is not an argument/);
  assert.throws(() => argumentParser({ properties: {} })({ dry_run: true }), /dry_run.*there are: none/);
});

Deno.test("an MCP tool whose schema is open gets the arguments that it does not list", () => {
  for (const schema of [{}, { properties, additionalProperties: true }, { properties, anyOf: [{}] }]) {
    assert.deepEqual(argumentParser(schema)({ other: 1 }), { other: 1 });
  }
});

Deno.test("JSON text is taken for a number or a list, and null for an argument left out", () => {
  const parse = argumentParser({ properties });
  assert.deepEqual(parse({ count: "2", tags: '["a"]', note: "3" }), { count: 2, tags: ["a"], note: "3" });
  assert.deepEqual(parse({ count: null }), {});
  assert.throws(() => parse({ count: "two" }), /count: must be a whole number/);
  assert.throws(() => parse({ count: "12345678901234567890" }), /count: must be a whole number/);
});

Deno.test("arguments that cannot be checked are left to the MCP server", () => {
  for (const v of [{ pattern: "(" }, { $ref: "#/nowhere" }, { type: "str" }, null, { anyOf: [null] }]) {
    assert.deepEqual(argumentParser({ properties: { v } })({ v: "a" }), { v: "a" });
  }
});

Deno.test("an unknown argument is refused even where the rest is too large to check", () => {
  const parse = argumentParser({
    properties: { tags: { items: { enum: Array.from({ length: 5000 }, (_, n) => n) } } },
  });
  const tags = Array(50_000).fill(1);
  assert.deepEqual(parse({ tags }), { tags });
  assert.throws(() => parse({ tags, dry_run: true }), /dry_run: is not an argument/);
});
