import assert from "node:assert/strict";
import { outcomeOf } from "../../../src/tools/mcp/result.ts";

const outcome = (reply) => outcomeOf(reply, (text) => text);
const withText = (text, structuredContent) => outcome({ content: [{ type: "text", text }], structuredContent }).result;

Deno.test("structured content reaches the model beside the text", () => {
  assert.equal(withText("Created.", { id: 7 }), 'Created.\n{"id":7}');
  assert.equal(withText("Counted.", 0), "Counted.\n0");
  assert.equal(outcome({ structuredContent: [1] }).result, "[1]");
});

Deno.test("structured content that only repeats the text is not shown twice", () => {
  assert.equal(withText('{\n  "id": 7\n}', { id: 7 }), '{\n  "id": 7\n}');
  assert.equal(withText("hello", { result: "hello" }), "hello");
});

Deno.test("a piece of an unknown kind is shown as it came, and the call has still succeeded", () => {
  assert.deepEqual(outcome({ content: [{ type: "video", url: "v" }, { type: "text", text: "made" }] }), {
    status: "succeeded",
    result: '{"type":"video","url":"v"}\nmade',
  });
});

Deno.test("a result that nests too deeply to show has still succeeded", () => {
  const structuredContent = JSON.parse("[".repeat(100_000) + "]".repeat(100_000));
  assert.equal(outcome({ content: [], structuredContent }).status, "succeeded");
});
