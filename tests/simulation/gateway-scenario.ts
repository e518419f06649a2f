// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { Config } from "../../src/config/schema.ts";
import { finishDepartures } from "../../src/engine/sessions/departures.ts";
import { answerCall } from "../../src/gateway/answer.ts";
import { cancelWaiter } from "../../src/gateway/hold.ts";
import { actorOf } from "../../src/policy/access.ts";
import { deleteToken, insertToken } from "../../src/store/tokens.ts";
import { sleep } from "../../src/support/clock.ts";
import { loadConditions } from "../../src/support/conditions/mod.ts";
import { sha256 } from "../../src/support/ids.ts";
import { receiptIn } from "./gateway-checkers.ts";
import type { Process } from "./process.ts";
import { answer, FAULTS, toAnyProcess } from "./scenario.ts";
import { World } from "./world.ts";

const LOOSE = { allow: ["mcp__shop__look"], deny: ["mcp__shop__drop"] };
const STRICT = { deny: ["mcp__shop__drop", { match: "mcp__shop__*", when: "args.amount > 1000" }] };

const TOKENS = ["tok_cursor", "tok_codex"].map((id) => (
  { id, name: id, scope: "gateway" as const, person: null, tools: [] }
));

/** One thing that an agent wants done. `id` is what it was last told to wait with. */
interface Job {
  token: (typeof TOKENS)[number];
  name: string;
  args: { job: number; amount: number };
  id?: string;
}

/** A long poll, by simulated time. */
async function poll({ gateway: { context } }: Process, watch: any, seconds: number, gone: AbortSignal) {
  const { store, clock } = context;
  using subscription = watch.subscribe();
  const notifier = watch.notifier(subscription);
  const deadline = clock.now() + seconds * 1000;
  const waiter = {};
  gone.addEventListener("abort", () => notifier.cancelWait(waiter));
  while (true) {
    const { version } = notifier;
    const result = await store.read(watch.read);
    if (watch.isReady(result) || clock.now() >= deadline) return result;
    gone.throwIfAborted();
    await notifier.wait(version, deadline - clock.now(), clock, waiter);
    gone.throwIfAborted();
  }
}

/** For a repeat that is about to be sent. It must make no new call beside one that waits for a person, or is lost. */
function expectJoin(world: World, job: Job) {
  const isAlive = (id: string) => world.processes.some((it) => it.id === id && !it.dead);
  const unfinished = () => world.tables.gatewayCalls.filter((it) => it.arguments.job === job.args.job && !it.result);
  const owed = unfinished().filter(({ request_id, runner }) => request_id || !isAlive(runner)).map(({ id }) => id);
  return (callId: string) => {
    const passed = unfinished().find(({ id }) => owed.includes(id) && id !== callId);
    const isNew = passed && callId > passed.id &&
      world.tables.gatewayCalls.find(({ id }) => id === callId).repeats !== "join";
    if (isNew) world.fail(new Error(`Broken: a repeat joins. ${callId} was made beside ${passed.id}.`));
  };
}

/** One `tools/call` for the job: the call itself, or a wait. Now and then its caller goes away or cancels. */
function callTool(world: World, job: Job, how: "call" | "wait") {
  const { random, timeline, facts: { gateway: facts } } = world;
  const leaving = new AbortController();
  const asked = how === "wait" ? { name: "holdpoint_wait", args: { id: job.id! } } : { name: job.name, args: job.args };
  const hash = world.newId("waiter");
  let hasCancelled = false;
  if (world.faults && random.chance(0.2)) {
    const cancel = () => {
      hasCancelled = true;
      toAnyProcess(world, ({ gateway }) => cancelWaiter(gateway.context, hash));
    };
    timeline.after(random.below(300), random.pick([() => leaving.abort(), cancel]));
  }
  toAnyProcess(world, async (process) => {
    const who = { ...job.token, groups: [] };
    let callId = "";
    const checkJoined = expectJoin(world, job);
    const onCall = (id: string) => {
      facts.waiters.set(callId = id, (facts.waiters.get(id) ?? 0) + 1);
      if (how === "call") checkJoined(id);
    };
    const deadline = timeline.now + random.pick([0, 100, 1500, 45_000]);
    const reply: any = await answerCall(process.gateway, {
      view: { who },
      ...asked,
      waiter: { caller: actorOf(who), hash, deadline, signal: leaving.signal, onCall },
      wait: (watch, seconds) => poll(process, watch, seconds, leaving.signal),
    });
    if (facts.waiters.get(callId) === 1) facts.waiters.delete(callId);
    else if (callId) facts.waiters.set(callId, facts.waiters.get(callId)! - 1);
    const text = reply.content.map(({ text }: any) => text).join("\n");
    assert.ok(callId || how === "call", `Broken: a gateway call keeps its result. ${text}`);
    if (receiptIn(text)) facts.given.set(callId, receiptIn(text)!);
    const id = /"id": "(\w+)"/.exec(text)?.[1];
    const isHeard = !leaving.signal.aborted && timeline.now >= deadline;
    // By the protocol, a client ignores the reply to a call that it has cancelled.
    if (id && isHeard && !hasCancelled) facts.told.add(callId);
    if (isHeard || !id) job.id = id;
  });
}

/** Agents that call, repeat, wait and leave, under faults; then calm, in which every call must end. */
export async function simulateGateway(seed: number, tamper: (world: World) => void = () => {}) {
  await loadConditions();
  const timeouts = seed % 4 === 0 ? { approval: 2, recovery: 2 } : {};
  await using world = new World(seed, { mcp: { shop: { command: "shop" } }, rules: LOOSE, timeouts });
  const { random, timeline, facts: { gateway: facts } } = world;
  world.deathsShow = random.chance(0.7);
  world.inOneRoundTrip = seed % 2 === 1;
  world.nextFault = () => world.faults && random.chance(0.1) ? random.pick(FAULTS) : undefined;
  tamper(world);
  await world.start(1 + random.below(2));
  await world.database.write(async (db) => {
    for (const it of TOKENS) await insertToken(db, { ...it, hash: it.id, created_at: 0, last_used_at: null });
  });
  await world.committed(world.processes[0]);

  const jobs: Job[] = [];
  const pending = () => world.tables.requests.filter(({ status }) => status === "pending");
  const pause = (ms: number) => world.run(sleep(ms, undefined, timeline as any));
  const repeat = (job = random.pick(jobs)) => {
    for (let racers = 1 + random.below(2); racers > 0; racers--) callTool(world, job, "call");
  };
  const begin = () => {
    const name = `shop__${random.pick(["pay", "pay", "pay", "look", "look", "drop"])}`;
    jobs.push({ token: random.pick(TOKENS), name, args: { job: jobs.length, amount: random.pick([20, 20, 5000]) } });
    repeat(jobs.at(-1));
  };
  const wait = () => {
    const job = random.pick(jobs.filter(({ id }) => id));
    if (job) callTool(world, job, "wait");
  };
  const decide = (request: any) => {
    const edit = request.kind === "approval" && random.chance(0.25) &&
      { arguments: { ...request.arguments, amount: 30 + random.below(900) } };
    const given = random.chance(0.8) ? { decision: "allow", ...edit } : { decision: "deny" };
    answer(world, request, { ...given, reason: world.newId("reason") });
  };
  const race = () => {
    const request = random.pick(pending());
    if (request) { for (let racers = 1 + random.below(2); racers > 0; racers--) decide(request); }
  };
  const reload = () => {
    world.policyFile = Config.parse({ rules: random.pick([LOOSE, STRICT]) });
    for (const _ of world.processes) toAnyProcess(world, (process) => process.reload());
  };
  const revoke = () =>
    toAnyProcess(world, async ({ engine }) => {
      await engine.store.write((db: any) => deleteToken(db, TOKENS[0].id, { kind: "user", name: "admin" }));
      if (random.chance(0.5)) await finishDepartures(engine);
    });
  const actions = [begin, begin, repeat, repeat, wait, wait, race, race, race];
  const rare = [
    () => world.crash(random.pick(world.processes)),
    () => random.pick(world.processes).stall(random.pick([100, 16_000])),
  ];

  world.faults = true;
  begin();
  for (let count = 0; count < 30; count++) {
    await pause(random.chance(0.02) ? 61_000 : random.pick([0, 5, 20, 100, 400, 2000]));
    random.pick(random.chance(0.1) ? rare : actions)();
    if (seed % 3 === 0 && random.chance(0.15)) reload();
    if (seed % 7 === 0 && random.chance(0.05)) revoke();
  }
  world.faults = false;
  const keepAnswering = () => {
    pending().forEach(decide);
    timeline.after(2000, keepAnswering);
  };
  keepAnswering();
  const calm = () => world.processes.every(({ dead, stoppedUntil }) => !dead && stoppedUntil < timeline.now);
  const allEnded = () => calm() && world.tables.gatewayCalls.every(({ result }) => result !== null);
  await pause(10);
  await world.runUntil("every gateway call ends", allEnded);
  const keepWaiting = () => {
    for (const job of jobs.filter(({ id }) => id)) callTool(world, job, "wait");
    timeline.after(2000, keepWaiting);
  };
  keepWaiting();
  await world.runUntil("every agent that waits gets its result", () => jobs.every(({ id }) => !id) && allEnded());

  for (const { receipt, args } of facts.sent.filter(({ receipt }) => facts.replied.get(receipt)?.dead === false)) {
    const calls = world.tables.gatewayCalls.filter((call) => call.arguments.job === args.job);
    // Only a person who was asked while the result was on its way can have put it aside.
    const isKept = calls.some(({ id, result }) =>
      receiptIn(result) === receipt ||
      world.tables.requests.some((it) => it.tool_call_id === id && it.kind === "recovery")
    );
    assert.ok(isKept, `Broken: a gateway call keeps its result. ${receipt} was dropped.`);
  }
  const { commits, crashes, tables } = world;
  return { commits, crashes, tables, digest: sha256(JSON.stringify(tables)) };
}
