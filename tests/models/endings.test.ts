import assert from "node:assert/strict";
import { chunk, httpError, namedEvents, NEVER, sse, sseData } from "../support/fake-model.ts";
import { anthropicEvents } from "./strict/anthropic.ts";
import { googleEvents } from "./strict/google.ts";
import { MODELS } from "./strict/mod.ts";
import { read, sharedWorld } from "./world.ts";

const setup = sharedWorld((url) =>
  `[providers.hasty]\napi = "anthropic"\nbase_url = "${url}/anthropic/v1"\nidle_seconds = 0.4\n` +
  `[providers.ollama]\nbase_url = "${url}/chat/v1"\nidle_seconds = 0.3\n` +
  `[providers.impatient]\nbase_url = "${url}/chat/v1"\nidle_seconds = 0.1\n`
);
const [CLAUDE, , GEMINI, CHAT] = MODELS;
const ONE_OF_EACH_API = MODELS.slice(0, 4);
const DONE = sseData("[DONE]");
const CALL = { tool_calls: [{ index: 0, id: "a", function: { name: "list_files", arguments: "{}" } }] };
const pause = (ms) => ({ then: (go) => setTimeout(go, ms) });

async function runTurn(model, ...answers) {
  const { mock, session: open } = await setup();
  mock.answers.push(...answers);
  const session = await open(model);
  const turn = await session.prompt("FIRST PROMPT");
  return { mock, session, turn, retries: (await session.events("provider_retry")).map(({ data }) => data.error) };
}

for (const model of ONE_OF_EACH_API) {
  Deno.test(`${model}: a generation that failed is tried again, runs no call, and counts in the usage`, async () => {
    const { session, turn, retries } = await runTurn(model, { calls: [read("small.txt")], finish: "error" });
    assert.equal(retries.length, 1);
    assert.match(retries[0], /error|MALFORMED_RESPONSE/);
    assert.deepEqual(await session.calls(), []);
    assert.partialDeepStrictEqual(turn, { reply: "done", stop_message: null, usage: { input: 200 } });
  });

  Deno.test(`${model}: a refusal says so, runs no call, and is not sent again`, async () => {
    const { mock, session, turn } = await runTurn(model, { calls: [read("small.txt")], finish: "refusal" });
    assert.equal(turn.stop_reason, "refusal");
    assert.match(turn.stop_message, /refused to answer/);
    const { data } = await session.event("turn_completed");
    assert.partialDeepStrictEqual(data, { stop_reason: "refusal", stop_message: turn.stop_message });
    assert.deepEqual(await session.events("tool_started"), []);
    assert.equal((await session.prompt("another")).reply, "done");
    assert.doesNotMatch(mock.requests.at(-1).text, /FIRST PROMPT|small\.txt/);
  });

  Deno.test(`${model}: a reply that is cut off in its reasoning says so`, async () => {
    const { turn } = await runTurn(model, { reasoning: "hm", finish: "length" });
    assert.equal(turn.stop_reason, "length");
    assert.match(turn.stop_message, /cut off .* before the model had said anything \((length|max_\w+)\)/i);
  });

  Deno.test(`${model}: no call of a reply that is cut off runs, and the model is told why`, async () => {
    const { mock, session } = await runTurn(model, { calls: [read("small.txt")], finish: "length" });
    assert.deepEqual(await session.events("tool_started"), []);
    assert.match(mock.requests.at(-1).text, /Not run: your reply was cut off/);
  });

  Deno.test(`${model}: empty replies fail the turn`, async () => {
    const { turn, retries } = await runTurn(model, {}, { text: " \n" }, { reasoning: "hm" });
    assert.equal(turn.error.error_type, "EmptyReplyError");
    assert.equal(retries.length, 2);
  });
}

for (const reason of ["abort", "insufficient_system_resource", "network_error"]) {
  Deno.test(`the finish reason ${reason} fails the attempt`, async () => {
    const { session, retries } = await runTurn(CHAT, sse(chunk(CALL, reason), DONE));
    assert.deepEqual(retries, [`The provider did not finish the reply (${reason}).`]);
    assert.deepEqual(await session.calls(), []);
  });
}

for (const finishReason of ["UNEXPECTED_TOOL_CALL", "OTHER"]) {
  Deno.test(`Gemini's ${finishReason} fails the attempt, in Gemini's words`, async () => {
    const events = googleEvents({ finishReason, finishMessage: "It went wrong." }, { text: "half" });
    const { retries } = await runTurn(GEMINI, sse(...events.map(sseData)));
    assert.deepEqual(retries, [`The provider did not finish the reply (${finishReason}): It went wrong.`]);
  });
}

Deno.test("a Chat stream with no finish reason is whole if it reaches [DONE], and cut short if not", async () => {
  const usage = sseData({ usage: { prompt_tokens: 7, completion_tokens: "3" } });
  const { turn, retries, session } = await runTurn(
    CHAT,
    sse(chunk({ content: "data: [DONE]" })),
    sse(chunk({ content: "whole" }, ""), usage, "data: [DO", pause(5), "NE]\n\n"),
  );
  assert.deepEqual(retries, ["The stream ended before the reply did."]);
  assert.partialDeepStrictEqual((await session.event("message_completed")).data.message.usage, { input: 7, output: 3 });
  // The twelve bytes of the reply that was cut count as four tokens.
  assert.partialDeepStrictEqual(turn, { reply: "whole", stop_reason: "end", usage: { output: 7 } });
});

Deno.test("a refusal is told in the provider's own words", async () => {
  const chat = await runTurn(CHAT, sse(chunk({ refusal: "I cannot help.", ...CALL }, "tool_calls"), DONE));
  assert.match(chat.turn.stop_message, /I cannot help\./);
  const ending = { stop_reason: "refusal", stop_details: { type: "refusal", explanation: "Against policy." } };
  const claude = await runTurn(CLAUDE, sse(namedEvents(anthropicEvents(ending))));
  assert.match(claude.turn.stop_message, /Against policy\./);
});

Deno.test("the model is told that calls ran in a turn that is left out", async () => {
  const { mock, session } = await runTurn(CLAUDE, { calls: [read("small.txt")] }, { finish: "refusal" });
  await session.prompt("another");
  assert.match(mock.requests.at(-1).text, /left out.*calls of read_file had run.*another/);
});

Deno.test("a prompt that a filter refuses with a 400 is not sent again", async () => {
  const { mock, session, turn } = await runTurn(CHAT, httpError(400, "Filtered.", { code: "content_filter" }));
  assert.equal(turn.error.error_type, "ContentFilterError");
  await session.prompt("another");
  assert.doesNotMatch(mock.requests.at(-1).text, /FIRST PROMPT/);
});

Deno.test("a context that fills during a reply is compacted", async () => {
  const full = sse(namedEvents(anthropicEvents({ stop_reason: "model_context_window_exceeded" })));
  const { session, turn } = await runTurn(CLAUDE, { calls: [read("large.txt")] }, full, { text: "NOTES" });
  assert.partialDeepStrictEqual(turn, { reply: "done", usage: { input: 400 } });
  assert.match((await session.event("context_compacted")).data.summary, /NOTES/);
});

Deno.test("OpenRouter's errors carry the words of the provider behind it", async () => {
  const metadata = { provider_name: "Upstream", raw: JSON.stringify({ error: { message: "The real cause." } }) };
  const { retries, turn } = await runTurn(
    CHAT,
    sse(sseData({ error: { code: 502, message: "Provider returned error", metadata } })),
    httpError(400, "Provider returned error", { metadata }),
  );
  assert.deepEqual(retries, ["Provider returned error: The real cause. (from Upstream)"]);
  assert.equal(turn.error.message, `${retries[0]} (HTTP 400)`);
});

Deno.test("an event that does not fit the API is shown, without a validator's words", async () => {
  const { retries } = await runTurn(CHAT, sse(sseData({ choices: 7 })));
  assert.match(retries[0], /^The provider sent an event that does not fit its API\..*\{"choices":7\}\.$/);
});

Deno.test("pings keep a reply open for longer than its limit on silence", async () => {
  const text = [{ type: "text", text: "" }, ...["one", " two"].map((text) => ({ type: "text_delta", text }))];
  const events = anthropicEvents({ stop_reason: "end_turn" }, text);
  const pings = Array(40).fill([namedEvents([{ type: "ping" }]), pause(20)]).flat();
  const { turn } = await runTurn(
    "hasty/claude",
    sse(namedEvents(events.slice(0, 3)), ...pings, namedEvents(events.slice(3))),
  );
  assert.equal(turn.reply, "one two");
});

Deno.test("Ollama may be silent for longer than that while it writes a call", async () => {
  const slow = sse(chunk({ content: "Writing." }), pause(600), chunk(CALL, "tool_calls"), DONE);
  const { session, retries } = await runTurn("ollama/m", slow);
  assert.deepEqual(retries, []);
  assert.equal((await session.calls()).length, 1);
});

Deno.test("keep-alives do not hold a reply open for ever", async () => {
  const comments = Array(1000).fill([": alive\n\n", pause(5)]).flat();
  const { retries } = await runTurn("impatient/m", sse(chunk({ content: "one" }), ...comments, NEVER));
  assert.match(retries[0], /only keep-alives for 1 s.*raise the provider's idle_seconds/);
});
