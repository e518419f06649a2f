import assert from "node:assert/strict";
import { LIMITS } from "../../../src/contract/mod.ts";
import { readOffer } from "../../../src/tools/mcp/offer.ts";
import { isCurrent } from "../../../src/tools/mcp/preamble.ts";

const offerOf = (tools) => readOffer("s", { tools }, (text) => text.replaceAll("hush", "[redacted]"));
const tool = (name, schema = {}) => ({ name, inputSchema: { type: "object", ...schema } });

Deno.test("each odd entry of an MCP server's list is adapted or left out by itself, with the reason", () => {
  const deep = JSON.parse('{"not":'.repeat(100) + "{}" + "}".repeat(100));
  const { tools, notes } = offerOf([
    null,
    { name: "bare" },
    tool("list", { type: "array" }),
    tool("deep", deep),
    tool("large", { description: "x".repeat(LIMITS.schemaChars) }),
    { ...tool("task"), execution: { taskSupport: "required" } },
    tool("good"),
    tool("good"),
  ]);
  assert.deepEqual(tools.map(({ spec }) => spec.name), ["mcp__s__bare", "mcp__s__good"]);
  assert.deepEqual(notes, [
    "Tool 1 is left out: it has no name.",
    "bare is adapted: its input schema was given the type object.",
    "list is left out: its input schema does not describe an object.",
    `deep is left out: its input schema nests more than ${LIMITS.jsonDepth} deep.`,
    `large is left out: its input schema is over ${LIMITS.schemaChars} characters.`,
    "task is left out: it can only be run as an MCP task.",
    "good is left out: an earlier tool has the same name.",
  ]);
});

Deno.test("a secret in an MCP tool's schema is not shown to the model", () => {
  const [{ spec }] = offerOf([tool("a", { properties: { key: { default: "hush" } } })]).tools;
  assert.deepEqual(spec.parameters.properties, { key: { default: "[redacted]" } });
});

Deno.test("the same MCP tools in another order are no change", () => {
  const specs = offerOf([tool("a"), tool("b")]).tools.map(({ spec }) => spec);
  assert.ok(isCurrent({ system: "s", tools: specs }, { section: "", tools: specs.toReversed() }));
  assert.ok(!isCurrent({ system: "s", tools: specs }, { section: "", tools: specs.slice(1) }));
});
