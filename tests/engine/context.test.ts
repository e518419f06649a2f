import assert from "node:assert/strict";
import { Redactor } from "../../src/config/secrets.ts";
import { describeCard } from "../../src/contract/cards/mod.ts";
import { LIMITS } from "../../src/contract/mod.ts";
import { contextOf } from "../../src/engine/context.ts";
import { sharedWorld, write } from "../models/world.ts";

const setup = sharedWorld();
const MODEL = "chat/gpt-4.1";

Deno.test("a request says what the task is and why the model asks, in a summary and on its card too", async () => {
  const { mock, client, session: open } = await setup();
  mock.answers.push({ text: "The test needs this file.", calls: [write("why")] });
  const session = await open(MODEL);
  const [request] = (await session.prompt("Fix the\ntests")).open_requests;
  const context = { task: "Fix the tests", explanation: "The test needs this file." };
  assert.deepEqual(request.context, context);
  assert.deepEqual((await client.inbox({ session_id: session.id, view: "summary" })).items[0].context, context);
  assert.deepEqual(describeCard(request).facts.map(({ text }) => text), Object.values(context));
});

Deno.test("the approval of an outside tool has the tool's description", async () => {
  const { mock, session: open } = await setup();
  mock.answers.push({ calls: [{ name: "refund", arguments: {} }] });
  const tools = [{ name: "refund", description: "Pays the customer back.", parameters: { type: "object" } }];
  const [request] = (await (await open(MODEL, { tools })).prompt()).open_requests;
  assert.deepEqual(describeCard(request).facts[0], { label: "The tool says", text: "Pays the customer back." });
});

Deno.test("context is bounded, and a secret is not cut in half", () => {
  const secret = "sk-0123456789abcdefghij";
  const before = (chars: number) => `${"x".repeat(chars - 10)}${secret}${"y".repeat(5000)}`;
  const turn = { prompt: before(LIMITS.taskChars), context: null };
  const { task, explanation } = contextOf(new Redactor([secret]), turn, before(LIMITS.explanationChars / 2));
  assert.doesNotMatch(task + explanation, /sk-0/);
  assert.ok(task.length <= LIMITS.taskChars && explanation.length < LIMITS.explanationChars + 50);
});

Deno.test("the reason for an allow reaches the model", async () => {
  const { mock, session: open } = await setup();
  mock.answers.push({ calls: [write("noted")] });
  const session = await open(MODEL);
  await session.prompt();
  await session.answer({ decision: "allow", reason: "but use tabs" });
  assert.match(mock.requests.at(-1).body.messages.at(-1).content, /but use tabs/);
});

Deno.test("a session keeps its first task and its metadata, and is found by its task and its latest title", async () => {
  const { client, session: open } = await setup();
  const session = await open(MODEL, { title: "Old name", metadata: { ticket: 7 } });
  await session.prompt("Überarbeite the parser");
  await session.prompt("and then");
  const changed = await client.updateSession(session.id, { title: "New name" });
  assert.partialDeepStrictEqual(changed, { task: "Überarbeite the parser", metadata: { ticket: 7 } });
  const found = async (q) => (await client.sessions({ q })).items.map(({ id }) => id);
  assert.deepEqual(await found("überarbeite"), [session.id]);
  assert.deepEqual(await found("NEW  name"), [session.id]);
  assert.deepEqual(await found("old name"), []);
});
