import assert from "node:assert/strict";
import { allPages, type Client, persistently } from "../../src/client/mod.ts";
import { sleep } from "../../src/support/clock.ts";
import type { Random } from "../support/random.ts";

const COPIES = 3;

/**
 * A program that is started several times for each of its jobs, until `enough`. A person answers each request, and now
 * and then a withdrawal races that. Throws unless each allowed job was done once and no other at all. Gives their count.
 */
export async function racingAskers(client: Client, random: Random, enough: () => boolean) {
  const done: string[] = [];
  const tooLate = (error) => assert.equal(error.code, "already_closed");
  const titles: string[] = [];
  let thread = "";
  do {
    const job = { title: `job ${titles.length}`, key: `job ${titles.length}`, thread: "jobs" };
    titles.push(job.title);
    const copies = Array.from({ length: COPIES }, (_, copy) =>
      client.gate(job, () => {
        done.push(job.title);
        return copy;
      }));
    const closing = persistently(() => client.file(job)).then(({ id }) => {
      const answer = { decision: random.chance(0.75) ? "allow" : "deny" } as const;
      return Promise.all([
        persistently((once) => client.resolve(id, answer, once)).catch(tooLate),
        random.chance(0.2) && persistently(() => client.withdraw(id)).catch(tooLate),
      ]);
    });
    const [results] = await Promise.all([Promise.all(copies), closing]);
    for (const [copy, { ran, request }] of results.entries()) {
      if (ran) assert.equal(request.outcome?.result, copy, "the outcome is that of the copy that ran");
      thread = request.session_id;
    }
    await sleep(random.below(200));
  } while (!enough());

  const stored = await allPages((page) =>
    persistently(() => client.inbox({ ...page, status: "all", session_id: thread }))
  );
  assert.deepEqual(stored.map(({ title }) => title), titles, "each key made one request");
  const allowed = stored.filter(({ answer }) => answer?.decision === "allow").map(({ title }) => title);
  assert.deepEqual(done, allowed, "each allowed job was done once, and no other");
  return done.length;
}
