import assert from "node:assert/strict";
import { sql } from "kysely";
import { Claim } from "../../src/engine/scheduler/claim.ts";
import { createSession } from "../../src/engine/sessions/create.ts";
import { askToCancel, sendPrompt } from "../../src/engine/sessions/turns.ts";
import { Change } from "../../src/store/change.ts";
import { runAgain } from "../../src/tools/tool.ts";
import { assertCaught, replacing } from "./sabotage.ts";
import { simulate, simulateOrExplain } from "./scenario.ts";
import { OWN_TOOLS } from "./workers.ts";
import { World } from "./world.ts";
import { call, calls, say } from "../support/script.ts";

Deno.test("the promises hold after every commit of 200 seeded runs [long]", async () => {
  const reached = new Set();
  for (let seed = 1; seed <= 200; seed++) {
    const { tables } = await simulateOrExplain(seed);
    for (const { status } of tables.calls) reached.add(`call ${status}`);
    for (const { kind, status } of tables.requests) reached.add(`${kind} ${status}`);
    for (const { origin, status, outcome } of tables.requests) reached.add(`${origin} ${outcome?.status ?? status}`);
    for (const { kind, answer, routing } of tables.requests) {
      if (routing) reached.add(`quorum ${kind} ${answer?.decision}`);
    }
    for (const { origin, answer, resolved_by } of tables.requests) {
      if (/^(allow|deny) /.test(resolved_by?.name)) reached.add(`${origin} ${answer.decision} by rule`);
    }
    for (const { type, data } of tables.events) reached.add(type).add(`${type} ${data.cause}`);
    for (const { run, status } of tables.calls) reached.add(`${run?.parked} call ${status}`);
    for (const { error } of tables.turns) reached.add(error?.code);
  }
  // Or the runs would prove little.
  const wanted = ["call unknown", "call cancelled", "approval expired", "approval cancelled", "recovery resolved"];
  for (
    const state of [
      ...wanted,
      "message_discarded",
      "provider_retry",
      "context_compacted",
      "turn_failed",
      "turn_delayed",
      "claimed call succeeded",
      "lapsed call succeeded",
      "lapsed call unknown",
      "steering_joined",
      "outside succeeded",
      "outside cancelled",
      "outside expired",
      "too_many_crashes",
      "budget resolved",
      "quorum approval allow",
      "request_updated escalation",
      "request_updated config",
      "request_updated people",
      "request_updated reassignment",
      "outside allow by rule",
      "outside deny by rule",
      "call deny by rule",
    ]
  ) {
    assert.ok(reached.has(state), `no run reached ${state}`);
  }
});

Deno.test("the promises hold after every commit of 20 seeded runs", async () => {
  for (let seed = 201; seed <= 220; seed++) await simulateOrExplain(seed);
});

Deno.test("a seed replays exactly", async () => {
  for (const seed of [7, 8, 9]) assert.equal((await simulate(seed)).digest, (await simulate(seed)).digest);
});

Deno.test("a seed replays exactly on a machine that keeps pausing", async () => {
  const { digest } = await simulate(1);
  const { now } = performance;
  let paused = 0;
  performance.now = () => now.call(performance) + (paused += 30);
  const slow = await simulate(1).finally(() => performance.now = now);
  assert.equal(slow.digest, digest);
});

for (const death of ["error", "cancel", "kill"]) {
  for (const results of [0, 1, 2]) {
    Deno.test(`a reply with two calls dies by ${death} after ${results} results, and the next prompt works`, async () => {
      await using world = new World(results);
      const twoCalls = calls(call("command", { command: "a" }), call("command", { command: "b" }));
      world.nextReply = ({ history }) => history.length === 1 ? twoCalls : say("done");
      await world.start(1);
      const engine = () => world.processes[0].engine;
      const { id } = await world.run(createSession(engine(), { approval_mode: "bypass-approvals" }));
      const turn = await world.run(sendPrompt(engine(), id, { prompt: "first" }));
      const withResult = () => world.tables.calls.filter(({ result }) => result !== null).length;
      await world.runUntil("the moment comes", () => world.tables.calls.length === 2 && withResult() === results);

      const planted = ["bug"];
      if (death === "error") world.nextFault = () => planted.shift();
      else if (death === "kill") world.crash(world.processes[0]);
      else await world.run(engine().scheduler.change(id, (change) => askToCancel(change, turn.id)));
      await world.runUntil("the turn ends", () => world.tables.sessions[0].status === "idle");
      assert.equal(world.tables.turns[0].status, { error: "failed", cancel: "cancelled", kill: "completed" }[death]);
      assert.equal(withResult(), 2);
      if (death === "kill") assert.deepEqual([...world.facts.effects.values()], [1, 1]);

      await world.run(sendPrompt(engine(), id, { prompt: "second" }));
      await world.runUntil("the next turn completes", () => world.tables.turns[1].status === "completed");
    });
  }
}

const SABOTAGE = {
  "a claim's writes are not fenced": {
    caught: /only the claim's holder|history is valid|the stream is the log/,
    firstSeed: 34,
    apply: () => replacing(Claim.prototype, "fence", () => () => {}),
  },
  "an answer does not make its turn ready": {
    caught: /nothing accepted is stranded/,
    apply: () =>
      replacing(Change.prototype, "updateSession", (update) =>
        function (patch) {
          update.call(this, this.session.status === "waiting" ? { ...patch, ready_at: null } : patch);
        }),
  },
  "a denied call's event is left out": {
    caught: /the stream is the log/,
    apply: () =>
      replacing(Change.prototype, "emit", (emit) =>
        function (type, turn, data, ...rest) {
          if (data.status !== "denied") emit.call(this, type, turn, data, ...rest);
        }),
  },
  "takeovers are not counted": {
    caught: /a poison turn is stopped/,
    apply: () =>
      replacing(Change.prototype, "updateSession", (update) =>
        function ({ takeovers: _, ...patch }) {
          update.call(this, patch);
        }),
  },
  "a retry has no timer": {
    caught: /nothing accepted is stranded|every wait has its timer/,
    apply: () => replacing(Change.prototype, "setTimer", () => () => Promise.resolve()),
  },
  "a turn does not count its unread steering": {
    caught: /steering reaches the model once/,
    apply: () =>
      replacing(Change.prototype, "updateTurn", (update) =>
        function (id, patch) {
          return update.call(this, id, patch.unread_steering ? { unread_steering: 0 } : patch);
        }),
  },
  "a server ignores who must approve": {
    caught: /a quorum cannot be got round/,
    firstSeed: 6,
    tamper(world) {
      const start = world.start.bind(world);
      world.start = async (count) => {
        await start(count);
        for (const { engine: { toolbox } } of world.processes) {
          const { readScope } = toolbox;
          toolbox.readScope = async (db, session) => ({ ...await readScope(db, session), policy: world.config });
        }
      };
    },
  },
  "somebody who is not in the group can vote": {
    caught: /a quorum cannot be got round/,
    firstSeed: 6,
    tamper(world) {
      const start = world.start.bind(world);
      world.start = async (count) => {
        await start(count);
        const stayInFinance = sql`create trigger stay after insert on people
          begin update people set inboxes = json_insert(inboxes, '$[#]', 'finance') where id = new.id; end`;
        await world.database.write((db) => stayInFinance.execute(db));
      };
    },
  },
  "a claim on an approval is not stored": {
    caught: /an approval is good for one use/,
    apply: () =>
      replacing(
        Change.prototype,
        "updateRequest",
        (update) =>
          function (type, request, { claimed_at: _, ...patch }, cause) {
            return update.call(this, type, request, patch, cause);
          },
      ),
  },
  "a worker's call is offered again unasked": {
    caught: /never happens twice/,
    apply: () => replacing(OWN_TOOLS[0], "dispatch", () => ({ idempotent: true })),
  },
  "a lost call is silently run again": {
    caught: /never happens twice/,
    firstSeed: 26,
    tamper: (world) => world.recoverSend = runAgain,
  },
};

for (const [name, { caught, apply, tamper, firstSeed }] of Object.entries(SABOTAGE)) {
  Deno.test(`the checkers notice when ${name} [long]`, async () => {
    using _ = apply?.();
    await assertCaught((seed) => simulate(seed, tamper), caught, firstSeed);
  });
}

const RARE = {
  648: "a cancel withdraws the request about a turn's crashes while its call is being stopped",
  1944: "a second run that took no effect does not start again on a lapsed yes",
  4495: "a start that a revocation overtakes is not committed",
};
for (const [seed, name] of Object.entries(RARE)) {
  Deno.test(name, async () => void await simulateOrExplain(Number(seed)));
}
