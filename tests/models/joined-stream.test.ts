import assert from "node:assert/strict";
import { createParser } from "eventsource-parser";
import { joinedStream } from "../../src/models/joined-stream.ts";
import { sseData } from "../support/fake-model.ts";

/** The data of the events that come out, when `text` arrives in reads of `size` bytes. */
async function joined(api, text, size = Infinity) {
  const bytes = new TextEncoder().encode(text);
  const body = new ReadableStream({
    type: "bytes",
    start(stream) {
      for (let at = 0; at < bytes.length; at += size) stream.enqueue(bytes.slice(at, at + size));
      stream.close();
    },
  });
  const events = [];
  const output = await new Response(joinedStream(api, body, { signal: new AbortController().signal, onText() {} }))
    .text();
  createParser({ onEvent: ({ data }) => events.push(data) }).feed(output);
  return events;
}

const delta = (type, field, text) => ({ type: "content_block_delta", index: 0, delta: { type, [field]: text } });
const thinking = (text) => delta("thinking_delta", "thinking", text);
const saying = (text) => delta("text_delta", "text", text);

Deno.test("pieces of one block that arrive together are joined, and nothing else is", async () => {
  const call = delta("input_json_delta", "partial_json", "{");
  const sent = [thinking("so"), thinking(" then"), saying("a"), saying("b"), call, call, saying("d")];
  const events = await joined("anthropic", sent.map(sseData).join(""));
  assert.deepEqual(events.map((data) => JSON.parse(data)), [
    thinking("so then"),
    saying("ab"),
    call,
    call,
    saying("d"),
  ]);
});

Deno.test("text is whole however its bytes are split", async () => {
  const events = await joined("anthropic", ["caf", "é ", "🙂", "\n"].map(saying).map(sseData).join(""), 3);
  assert.equal(events.map((data) => JSON.parse(data).delta.text).join(""), "café 🙂\n");
});

Deno.test("blocks of the Messages and Responses APIs are kept apart", async () => {
  const claude = (index, text) => ({ type: "content_block_delta", index, delta: { type: "text_delta", text } });
  const openai = (item_id, delta) => ({ type: "response.output_text.delta", item_id, delta });
  for (const [api, event] of [["anthropic", claude], ["openai-responses", openai]]) {
    const events = await joined(api, [event(0, "a"), event(0, "b"), event(1, "c")].map(sseData).join(""));
    assert.deepEqual(events.map((data) => JSON.parse(data)), [event(0, "ab"), event(1, "c")]);
  }
});

Deno.test("an event that is not JSON goes on as it came", async () => {
  assert.deepEqual(await joined("anthropic", "data: one\ndata: two\n\ndata: [DONE]\n\n"), ["one\ntwo", "[DONE]"]);
});
