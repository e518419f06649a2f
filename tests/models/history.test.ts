import assert from "node:assert/strict";
import { LIMITS } from "../../src/contract/mod.ts";
import { providerError } from "./strict/mod.ts";
import { read, sharedWorld } from "./world.ts";

const setup = sharedWorld();
const MODEL = "chat/m";

/** A model that takes `most` characters of messages, and gives `error` for more. */
const within = (most, error, answer) => (heard) =>
  JSON.stringify(heard.body.messages.slice(1)).length > most ? error() : answer(heard);

const TOO_LONG = {
  "unknown words": () => providerError(400, "Eingabe überschreitet das Limit"),
  "a 422": () => providerError(422, "`inputs` must have less than 4096 tokens"),
  "a 429": () => providerError(429, "Request too large for gpt-4o: the input or output tokens must be reduced."),
};
for (const [how, error] of Object.entries(TOO_LONG)) {
  Deno.test(`a history that is too long is compacted, when that is said with ${how}`, async () => {
    const { mock, session: open } = await setup();
    mock.answers.push({ calls: [read("large.txt")] });
    mock.fallback = within(8000, error, ({ isSummary }) => ({ text: isSummary ? "NOTES" : "done" }));
    const session = await open(MODEL);
    assert.equal((await session.prompt()).reply, "done");
    assert.match((await session.event("context_compacted")).data.summary, /NOTES/);
    assert.deepEqual(await session.events("provider_retry"), []);
  });
}

Deno.test("an error that a summary does not mend costs no context", async () => {
  const { mock, session: open } = await setup();
  mock.answers.push({ calls: [read("large.txt")] });
  mock.fallback = ({ isSummary }) => isSummary ? { text: "NOTES" } : providerError(400, "No such parameter.");
  const session = await open(MODEL);
  assert.partialDeepStrictEqual(await session.prompt(), {
    error: { message: "No such parameter. (HTTP 400)" },
    usage: { input: 200 },
  });
  assert.deepEqual(await session.events("context_compacted"), []);
});

for (const status of [400, 500]) {
  Deno.test(`a prompt that always gets a ${status} does not fail the next one`, async () => {
    const { mock, session: open } = await setup();
    mock.fallback = ({ text }) => text.includes("POISON") ? providerError(status, "Nope.") : { text: "done" };
    const session = await open(MODEL);
    await session.prompt("fine");
    assert.equal((await session.prompt("POISON")).status, "failed");
    assert.equal((await session.prompt("fine again")).reply, "done");
  });
}

Deno.test("a prompt works after a change to a model that cannot see the images in the history", async () => {
  const { mock, client, session: open } = await setup();
  const session = await open(MODEL);
  await client.prompt(session.id, { prompt: "look", images: [{ media_type: "image/png", data: "AAAA" }] }, {
    wait: 60,
  });
  await client.updateSession(session.id, { model: "chat/blind" });
  mock.fallback = ({ text }) => text.includes("image_url") ? providerError(400, "unknown variant") : { text: "done" };
  assert.equal((await session.prompt()).reply, "done");
});

Deno.test("the summariser sees every word of the user's, however small its window", async () => {
  const { mock, session: open } = await setup();
  const session = await open(MODEL);
  const rules = Array.from({ length: 13 }, (_, at) => `RULE-${at}-HOLDS`);
  for (const [at, rule] of rules.entries()) {
    mock.answers.push({ calls: [read("large.txt")] });
    await session.prompt(at === 6 ? `${"before ".repeat(1000)}${rule}${" after".repeat(1000)}` : rule);
  }
  const notes = ({ text }) => ({ text: text.match(/RULE-\d+-HOLDS/g)?.join(" ") ?? "nothing" });
  mock.fallback = within(9000, () => providerError(400, "prompt is too long"), notes);
  assert.equal((await session.prompt("next")).reply, rules.join(" "));
});

Deno.test("the user's instructions outlast a summariser that refuses", async () => {
  const { mock, session: open } = await setup();
  const session = await open(MODEL);
  for (const rule of ["RULE-A", "RULE-B", "RULE-C"]) {
    mock.answers.push({ calls: [read("large.txt")] });
    await session.prompt(rule);
  }
  mock.answers.push(providerError(400, "prompt is too long"));
  mock.fallback = ({ isSummary }) => isSummary ? { finish: "refusal" } : { text: "done" };
  await session.prompt("next");
  assert.match(mock.requests.at(-1).text, /excerpts.*RULE-A.*RULE-B.*RULE-C.*next/);
});

const LOOPS = { "one call": [read("small.txt")], "two calls in turn": [read("small.txt"), read("missing.txt")] };
for (const [what, loop] of Object.entries(LOOPS)) {
  Deno.test(`a model that repeats ${what} is warned, and then stopped`, async () => {
    const { mock, session: open } = await setup();
    mock.fallback = () => ({ calls: [loop[mock.requests.length % loop.length]] });
    const session = await open(MODEL);
    assert.partialDeepStrictEqual((await session.prompt()).error, {
      code: "max_steps",
      error_type: "RepeatedCallsError",
    });
    assert.equal(mock.requests.length, LIMITS.repeatedCalls * loop.length);
    assert.equal(mock.requests.findIndex(({ text }) => /You have repeated/.test(text)), 3 * loop.length);
    mock.fallback = { text: "done" };
    assert.equal((await session.prompt()).reply, "done");
  });
}

Deno.test("the same call is no loop while its result changes", async () => {
  const { mock, session: open, workspace } = await setup();
  mock.fallback = () => {
    Deno.writeTextFileSync(`${workspace}/progress`, `${mock.requests.length}`);
    return mock.requests.length > LIMITS.repeatedCalls + 1 ? { text: "done" } : { calls: [read("progress")] };
  };
  assert.equal((await (await open(MODEL)).prompt()).reply, "done");
  assert.doesNotMatch(mock.requests.at(-1).text, /You have repeated/);
});
