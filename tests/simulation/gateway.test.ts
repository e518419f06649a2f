import assert from "node:assert/strict";
import { gatewayCalls } from "../../src/gateway/calls.ts";
import { Runner } from "../../src/gateway/runner.ts";
import { Change } from "../../src/store/change.ts";
import { simulateGateway } from "./gateway-scenario.ts";
import { assertCaught, replacing } from "./sabotage.ts";
import { simulateOrExplain } from "./scenario.ts";

Deno.test("the gateway's promises hold after every commit of 100 seeded runs [long]", async () => {
  const reached = new Set();
  for (let seed = 1; seed <= 100; seed++) {
    const { tables } = await simulateOrExplain(seed, simulateGateway);
    for (const { status, run } of tables.gatewayCalls) reached.add(`${run?.after_loss ? "rerun" : "call"} ${status}`);
    for (const { kind, status, answer } of tables.requests) {
      reached.add(`${kind} ${answer?.arguments ? "edited" : status}`);
    }
  }
  // Or the runs would prove little.
  const wanted = [
    ...["succeeded", "failed", "denied", "cancelled", "unknown"].map((status) => `call ${status}`),
    ...["edited", "expired", "cancelled"].map((status) => `approval ${status}`),
    "recovery cancelled",
    "rerun succeeded",
  ];
  assert.deepEqual(wanted.filter((state) => !reached.has(state)), []);
});

Deno.test("the gateway's promises hold after every commit of 10 seeded runs", async () => {
  for (let seed = 251; seed <= 260; seed++) await simulateOrExplain(seed, simulateGateway);
});

Deno.test("a seed of the gateway replays exactly", async () => {
  assert.equal((await simulateGateway(3)).digest, (await simulateGateway(3)).digest);
});

const patchingCalls = (alter) =>
  replacing(Change.prototype, "updateCall", (update) =>
    function (id, patch) {
      return update.call(this, id, alter(patch));
    });

const SABOTAGE = {
  "a lost gateway call is silently run again": {
    caught: /is sent once/,
    apply: () =>
      replacing(Runner.prototype, "recover", () =>
        function ({ session_id, id }) {
          return this.context.store.change(session_id, async (change) => {
            if ((await change.call(id)).lane) change.updateCall(id, { status: "allowed", run: null });
            await this.makeReady(change);
          });
        }),
  },
  "a gateway call starts whatever its token and the policy have become": {
    caught: /only on a verdict/,
    firstSeed: 21,
    apply: () => replacing(gatewayCalls, "check", () => () => Promise.resolve(null)),
  },
  "an edit of a gateway call is dropped": {
    caught: /arguments that were approved/,
    apply: () => patchingCalls(({ edited_arguments: _, ...patch }) => patch),
  },
  "a repeat stops joining before the result is collected": {
    caught: /a repeat joins/,
    apply: () => patchingCalls((patch) => patch.result ? { ...patch, repeats: null } : patch),
  },
  "a repeat passes by a call whose result was lost": {
    caught: /a repeat joins/,
    apply: () => patchingCalls((patch) => patch.run?.parked === "lapsed" ? { ...patch, repeat_hash: "other" } : patch),
  },
  "an answer does not make its gateway call ready": {
    caught: /is there to be run/,
    apply: () => replacing(Runner.prototype, "makeReady", () => () => Promise.resolve()),
  },
};

for (const [name, { caught, apply, firstSeed }] of Object.entries(SABOTAGE)) {
  Deno.test(`the checkers notice when ${name} [long]`, async () => {
    using _ = apply();
    await assertCaught(simulateGateway, caught, firstSeed);
  });
}
