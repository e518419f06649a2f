import assert from "node:assert/strict";
import { Backoff, retryCounts } from "../../src/support/backoff.ts";

/** A backoff whose timers fire only at `passTime`. */
function backoffOf(kind: string) {
  const timers = new Set<() => void>();
  const clock = { now: () => 0, after: (_, fire) => (timers.add(fire), () => timers.delete(fire)) };
  const lines: string[] = [];
  const backoff = new Backoff({ kind, name: "It", longestMs: 4000, clock, log: (_, line) => lines.push(line) });
  return { backoff, lines, passTime: () => timers.forEach((fire) => fire()) };
}

Deno.test("waits double up to the longest, although each connection opens, until one has lasted", () => {
  const { backoff, lines, passTime } = backoffOf("flapping");
  for (const most of [1000, 2000, 4000, 4000]) {
    backoff.connected();
    const ms = backoff.failed("dropped");
    assert.ok(ms >= 0.8 * most && ms <= most, `${ms} ms`);
  }
  passTime();
  assert.deepEqual(retryCounts().get("flapping"), { failures: 4, failing: 1 });
  backoff.connected();
  passTime();
  assert.deepEqual(retryCounts().get("flapping"), { failures: 4, failing: 0 });
  assert.deepEqual(lines, ["It failed, and will be tried again.", "It works again."]);
});

Deno.test("giving up many times for one cause is logged once", () => {
  const { backoff, lines } = backoffOf("gone");
  for (const cause of ["410", "410", "no mailbox", "410"]) backoff.gaveUp(cause);
  assert.equal(lines.length, 2);
});
