// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { type Client, closedFirst, persistently } from "../../src/client/mod.ts";
import { sleep } from "../../src/support/clock.ts";
import type { Random } from "../support/random.ts";
import { call, calls, DENY, say } from "../support/script.ts";
import { REFUND } from "../support/workers.ts";
import { Crashes } from "./crashes.ts";

const SHOPS = 2;
/** A turn that takes longer than this is stranded. */
const STRANDED_MS = 120_000;

/** Runs one turn of two refunds, and says no whenever it is asked to run one again. Gives the calls as they ended. */
async function refundTwice(client: Client, name: string, crashes: Crashes) {
  const script = [
    calls(call(REFUND.name, { order: `${name}.0` }), call(REFUND.name, { order: `${name}.1` })),
    say("!"),
  ];
  const body: any = { script, tools: [{ ...REFUND, approval: "never" }], builtin_tools: [] };
  const { id } = await persistently((once) => client.createSession(body, once));
  let turn = await persistently((once) => client.prompt(id, { prompt: "go" }, once));
  const deadline = Date.now() + STRANDED_MS;
  while (!turn.ended_at) {
    assert.ok(Date.now() < deadline, `The turn ${turn.id} is stranded: ${JSON.stringify(turn.waiting_for)}`);
    for (const request of turn.open_requests) {
      if (Crashes.stopped(request)) await crashes.tryAgain(request, "workers");
      else {await persistently((once) => client.resolve(request.id, DENY, once)).catch((it) =>
          assert.ok(closedFirst(it))
        );}
    }
    turn = await persistently(() => client.turn(id, turn.id, { wait: 10 }));
  }
  if (turn.status !== "completed") {
    const { items } = await persistently(() => client.events(id));
    assert.fail(`${JSON.stringify(turn.error)}\n${items.map(({ at, type }) => `${at} ${type}`).join("\n")}`);
  }
  return (await persistently(() => client.messages(id))).items.flatMap(({ tool_calls }) => tool_calls);
}

/**
 * Sessions whose refunds are raced for by two sound workers, and by one that makes a refund and is never heard from
 * again. Throws if a refund was made twice, or the result of a sound worker was lost.
 */
export async function refundsByWorkers(client: Client, random: Random, crashes: Crashes, over: () => boolean) {
  const ledger: string[] = [];
  const deserted = new Set<string>();
  const stop = new AbortController();
  const { signal } = stop;
  const refund_order = async ({ order }) => {
    ledger.push(order);
    await sleep(random.below(100));
    return order;
  };
  const desert = async () => {
    while (!signal.aborted) {
      const claim = { query: { wait: 1 }, body: { claimant: crypto.randomUUID(), lease_seconds: 1 } };
      // A lost reply is not asked for again, so that call is of unknown outcome and was never made.
      const claimed: any = await client.call("POST", "/v1/calls/claim", claim).catch(() => undefined);
      if (claimed) {
        ledger.push(claimed.arguments.order);
        deserted.add(claimed.arguments.order);
      }
      await sleep(claimed ? 2000 : 100, signal);
    }
  };
  const workers = [client.work({ refund_order }, { signal }), client.work({ refund_order }, { signal }), desert()];

  const ended: any[] = [];
  const shop = async (_: unknown, at: number) => {
    for (let count = 0; !over(); count++) {
      ended.push(...await refundTwice(client, `shop${at}.${count}`, crashes));
      await sleep(random.below(200));
    }
  };
  try {
    await Promise.all(Array.from({ length: SHOPS }, shop));
  } finally {
    stop.abort();
    await Promise.all(workers);
  }

  assert.equal(new Set(ledger).size, ledger.length, "no refund was made twice");
  const reported = ended.filter(({ status }) => status !== "unknown").map(({ result }) => result);
  const made = ledger.filter((order) => !deserted.has(order));
  assert.deepEqual(reported.sort(), made.sort(), "each refund of a sound worker is its call's result");
  return { refunds: ledger.length, lapsedLeases: ended.length - reported.length };
}
