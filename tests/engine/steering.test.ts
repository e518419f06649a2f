import assert from "node:assert/strict";
import { LIMITS } from "../../src/contract/mod.ts";
import { tellModel } from "../../src/engine/state/pending-messages.ts";
import { userMessages } from "../../src/store/prompts.ts";
import { MODELS, providerError } from "../models/strict/mod.ts";
import { read, sharedWorld, write } from "../models/world.ts";
import { ALLOW } from "../support/script.ts";

const world = sharedWorld();
const count = (text: string, part: string) => text.split(part).length - 1;

async function setup(model = "chat/gpt-4.1", options = {}) {
  const { session: open, ...rest } = await world();
  const session = await open(model, options);
  const steer = (prompt: string, more = {}) => rest.client.prompt(session.id, { prompt, steer: true, ...more });
  /** A model's answer, during which the user sends `prompt`. */
  const steeredDuring = (prompt: string, answer) => () => steer(prompt).then(() => answer);
  return { ...rest, session, steer, steeredDuring, lastSent: () => rest.mock.requests.at(-1).text };
}

for (const model of MODELS) {
  Deno.test(`${model}: steering, a notice and a change of mode each reach the model once, in a valid history`, async () => {
    const { mock, client, store, session, steer, steeredDuring, lastSent } = await setup(model);
    mock.answers.push(
      { reasoning: "PONDER", calls: [write(`steered-${MODELS.indexOf(model)}`)] },
      steeredDuring("SECOND", { reasoning: "PONDER", text: "too early" }),
      { reasoning: "PONDER", calls: [read("small.txt")] },
    );
    const { id } = await session.prompt();
    assert.partialDeepStrictEqual(await steer("FIRST"), { id, status: "waiting", unread_steering: 1 });
    await store.change(session.id, (change) => tellModel(change, "REVERTED"));
    await client.updateSession(session.id, { approval_mode: "bypass-approvals" });
    assert.partialDeepStrictEqual(await session.answer(ALLOW), { reply: "done", unread_steering: 0 });
    assert.match(mock.requests[1].text, /FIRST.*REVERTED.*from ask to bypass-approvals/);
    await session.prompt();
    for (const said of ["FIRST", "SECOND", "REVERTED", "changed the mode"]) assert.equal(count(lastSent(), said), 1);
    assert.doesNotMatch(lastSent(), /turn stopped/);
    assert.deepEqual(mock.refused, []);
  });
}

Deno.test("steering with no unfinished turn is an ordinary prompt", async () => {
  const { session, steer } = await setup();
  const turn = await steer("hello");
  assert.equal(turn.prompt, "hello");
  session.turnId = turn.id;
  assert.equal((await session.settled()).reply, "done");
});

Deno.test("steering is a message of the user's, and the reviewer has it before the model does; a notice is neither", async () => {
  const { mock, store, session, steer } = await setup();
  mock.answers.push({ calls: [write("listed")] });
  await session.prompt("go");
  await steer("not on main");
  await store.change(session.id, (change) => tellModel(change, "a notice"));
  const reviewed = () => store.read((db) => userMessages(db, session.id));
  assert.deepEqual(await reviewed(), ["go", "not on main"]);
  await session.answer(ALLOW);
  assert.deepEqual(await reviewed(), ["go", "not on main"]);
  assert.deepEqual((await session.messages()).map(({ text }) => text), ["go", "", "not on main", "done"]);
});

Deno.test("steering that comes during a failed call joins the retry", async () => {
  const { mock, session, steeredDuring, lastSent } = await setup();
  mock.answers.push(steeredDuring("STEER", providerError(503, "Later.")));
  assert.equal((await session.prompt()).reply, "done");
  assert.equal(mock.requests.length, 2);
  assert.equal(count(lastSent(), "STEER"), 1);
});

const ENDINGS = {
  fails: providerError(401, "Wrong key."),
  "is refused": { text: "No.", finish: "refusal" },
  "is cancelled": { calls: [write("never")] },
};
for (const [how, answer] of Object.entries(ENDINGS)) {
  Deno.test(`a turn that ${how} reports its unread steering, which the next turn reads`, async () => {
    const { mock, session, steeredDuring, lastSent } = await setup();
    mock.answers.push(steeredDuring("STEER", answer));
    let turn = await session.prompt();
    if (turn.status === "waiting") turn = await session.cancel();
    assert.equal(turn.unread_steering, 1);
    assert.equal((await session.events()).at(-1).data.unread_steering, 1);
    await session.prompt("NEXT");
    assert.match(lastSent(), /STEER.*NEXT/);
    assert.equal(count(lastSent(), "STEER"), 1);
  });
}

Deno.test("unread steering that a provider refuses costs one turn, not the session", async () => {
  const { mock, session, steeredDuring } = await setup();
  mock.answers.push(steeredDuring("FORBIDDEN", providerError(401, "Wrong key.")));
  mock.fallback = ({ text }) => text.includes("FORBIDDEN") ? { text: "No.", finish: "refusal" } : { text: "done" };
  await session.prompt();
  assert.equal((await session.prompt()).stop_reason, "refusal");
  assert.equal((await session.prompt()).reply, "done");
});

Deno.test("a summary in mid-turn drops neither the user's steering nor plan mode", async () => {
  const { mock, session, steeredDuring, lastSent } = await setup("anthropic/claude-sonnet-4-5", {
    approval_mode: "plan",
  });
  mock.answers.push(
    steeredDuring("READ", { calls: [read("large.txt")] }),
    steeredDuring("UNREAD", { calls: [read("small.txt")] }),
    providerError(400, "prompt is too long"),
    { text: "NOTES" },
  );
  assert.equal((await session.prompt("TASK")).reply, "done");
  assert.match(mock.requests[0].text, /You are in plan mode.*TASK/);
  assert.match(lastSent(), /NOTES.*TASK.*\\nREAD.*UNREAD.*You are in plan mode/);
  assert.equal(count(lastSent(), "UNREAD"), 1);
  assert.deepEqual(mock.refused, []);
});

Deno.test("the end of plan mode is told once, and a mode that was changed back is not told", async () => {
  const { client, session, lastSent } = await setup(undefined, { approval_mode: "plan" });
  await session.prompt();
  await client.updateSession(session.id, { approval_mode: "ask" });
  await session.prompt();
  await client.updateSession(session.id, { approval_mode: "plan" });
  await client.updateSession(session.id, { approval_mode: "ask" });
  await session.prompt();
  assert.equal(count(lastSent(), "You are in plan mode"), 1);
  assert.equal(count(lastSent(), "Planning is over"), 1);
});

Deno.test("steering that is over a limit, or has images, is refused and the turn goes on", async () => {
  const { mock, session, steer } = await setup();
  mock.answers.push({ calls: [write("limited")] });
  await session.prompt();
  await assert.rejects(steer("x".repeat(LIMITS.steeringChars + 1)), { status: 413 });
  await assert.rejects(steer("look", { images: [{ media_type: "image/png", data: "AAAA" }] }), { status: 422 });
  for (let sent = 0; sent < LIMITS.unreadSteering; sent++) await steer("more");
  await assert.rejects(steer("one too many"), { status: 409, code: "queue_full" });
  assert.equal((await session.answer(ALLOW)).reply, "done");
});
