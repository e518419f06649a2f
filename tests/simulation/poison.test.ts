/** Turns that bring down their process, and stalls, each played exactly in the simulation. */
import assert from "node:assert/strict";
import { LIMITS } from "../../src/contract/mod.ts";
import { createSession } from "../../src/engine/sessions/create.ts";
import { sendPrompt } from "../../src/engine/sessions/turns.ts";
import { ALLOW, call, calls, DENY, say } from "../support/script.ts";
import { answer } from "./scenario.ts";
import { World } from "./world.ts";

async function prompt(world, text, sessionId?) {
  const { engine } = world.processes.find(({ dead }) => !dead);
  sessionId ??= (await world.run(createSession(engine, { approval_mode: "bypass-approvals" }))).id;
  const { id } = await world.run(sendPrompt(engine, sessionId, { prompt: text }));
  return () => world.tables.turns.find((turn) => turn.id === id);
}

const promptOf = ({ history }) => history.findLast(({ message }) => message.role === "user").message.parts[0].text;
const allEnded = (world) =>
  world.runUntil("all turns end", () => world.tables.sessions.every((it) => it.status === "idle"));

/** Answers the request that a turn opens once its server has been lost too often. */
async function decide(world, turn, given) {
  const asked = () => world.tables.requests.find((it) => it.turn_id === turn().id && it.status === "pending");
  await world.runUntil("a person is asked", asked);
  await everyProcessIsBack(world);
  const request = asked();
  assert.deepEqual([request.kind, request.origin, turn().status], ["recovery", "turn", "waiting"]);
  answer(world, request, given);
  await world.runUntil("it is answered", () => asked()?.id !== request.id);
}

const everyProcessIsBack = (world) =>
  world.runUntil(
    "every process is back",
    () => world.processes.every((it) => !it.dead && it.stoppedUntil < world.timeline.now),
  );

const POISONS = {
  "a model call that crashes its process": { poison: "crash" },
  "a model call that hangs its process": { poison: "hang" },
  "a tool that crashes its process": calls(call("poison", { how: "crash" })),
  "a tool that hangs its process": calls(call("poison", { how: "hang" })),
};

for (const [name, reply] of Object.entries(POISONS)) {
  Deno.test(`${name} gets three tries and one for each yes, and the next prompt works`, async () => {
    await using world = new World(1);
    world.nextReply = (request) => promptOf(request) === "poison" ? reply : say("done");
    await world.start(2);
    const turn = await prompt(world, "poison");
    await decide(world, turn, ALLOW);
    await decide(world, turn, DENY);
    await allEnded(world);
    assert.equal(turn().error.code, "too_many_crashes");
    assert.match(turn().error.message, /crashed or hung 3 times/);
    assert.equal(world.crashes, 4);

    const next = await prompt(world, "fine", turn().session_id);
    await allEnded(world);
    assert.equal(next().status, "completed");
  });
}

for (const [bystanders, mostCrashes] of [[3, 3], [LIMITS.suspectTurns + 4, 4]]) {
  Deno.test(`${bystanders} slow turns beside a poison turn all complete`, async () => {
    await using world = new World(2);
    world.nextReply = (request) =>
      promptOf(request) === "poison" ? { poison: "crash", ms: 500 } : { text: "done", ms: 30_000 };
    await world.start(1);
    const others = [];
    while (others.length < bystanders) others.push(await prompt(world, "slow"));
    const turn = await prompt(world, "poison");
    await decide(world, turn, DENY);
    await allEnded(world);
    assert.equal(turn().error.code, "too_many_crashes");
    assert.deepEqual(others.map((other) => other().status), others.map(() => "completed"));
    assert.equal(world.crashes, mostCrashes);
  });
}

Deno.test("a healthy turn whose server is killed three times completes after a yes", async () => {
  await using world = new World(5);
  let modelCalls = 0;
  world.nextReply = () => ({ text: `call ${++modelCalls}`, ms: 5000 });
  await world.start(1);
  const turn = await prompt(world, "go");
  for (let kills = 1; kills <= LIMITS.takeovers; kills++) {
    await world.runUntil("the model is called", () => modelCalls === kills);
    world.crash(world.processes[0]);
  }
  await decide(world, turn, ALLOW);
  await allEnded(world);
  assert.deepEqual([turn().status, modelCalls], ["completed", 4]);
});

Deno.test("crashes while a command runs do not count, though each comes as soon as the turn is claimed", async () => {
  await using world = new World(4);
  const command = calls(call("command", { command: "long" }));
  world.nextReply = ({ history }) => history.length === 1 ? command : say("done");
  await world.start(1);
  const turn = await prompt(world, "go");
  const spool = () => [...world.spools.values()][0];
  await world.runUntil("the command runs", () => spool()?.endsAt);
  spool().endsAt = Infinity;
  world.afterCommit = () => world.tables.sessions[0].claimed_by && world.crash(world.processes[0]);
  world.crash(world.processes[0]);
  await world.runUntil("there have been many crashes", () => world.crashes > LIMITS.takeovers);
  world.afterCommit = () => {};
  spool().endsAt = world.timeline.now;
  await allEnded(world);
  assert.deepEqual([turn().status, turn().error], ["completed", null]);
});

Deno.test("a stall past the lease costs nothing when no other process takes the turn", async () => {
  await using world = new World(3);
  let modelCalls = 0;
  world.nextReply = () => ({ text: `call ${++modelCalls}`, ms: 1000 });
  await world.start(1);
  const turn = await prompt(world, "go");
  await world.runUntil("the model is called", () => modelCalls === 1);
  world.processes[0].stall(2 * LIMITS.leaseSeconds * 1000);
  await allEnded(world);
  assert.equal(turn().status, "completed");
  assert.equal(modelCalls, 1);
});
