// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { claimRequest, reportOutcome } from "../../src/calls/outside.ts";
import { fileRequest } from "../../src/inbox/outside/file.ts";
import { withdrawRequest } from "../../src/inbox/outside/withdraw.ts";

export const FILER = { tokenId: "tok_asker", actor: { kind: "user", name: "asker" } } as const;

/** What programs outside have been told, and have done. */
export class AskerFacts {
  /** By key: the request that its filings were given. */
  readonly filed = new Map<string, string>();
  readonly withdrawn = new Set<string>();
  /** By request: the claimants who were told that they have it, each of whom then acted. */
  readonly actors = new Map<string, Set<string>>();
  /** By request: the result of the outcome that was acknowledged. */
  readonly results = new Map<string, string>();
}

/** One step of a program that asks: it files, withdraws, or claims and acts. `send` runs it on some process. */
export function askAtRandom({ random, tables, facts: { askers } }: any, send: (work: any) => void) {
  const own = tables.requests.filter(({ origin }) => origin === "outside");
  const file = () => {
    const number = random.below(3);
    const payment = number < 2 && { tool: "pay", arguments: { amount: [20, 5000][number] } };
    const request = { title: "Go?", key: `key ${number}`, thread: number > 0 ? "shared" : undefined, ...payment };
    send(async ({ inbox }) => {
      const { id } = await fileRequest(inbox, FILER, request, number === 2 ? 0.3 : 0);
      assert.equal(askers.filed.get(request.key) ?? id, id, "Broken: one key made two requests.");
      askers.filed.set(request.key, id);
    });
  };
  const withdraw = ({ id }) => send(({ inbox }) => withdrawRequest(inbox, id).then(() => askers.withdrawn.add(id)));
  const act = ({ id }, claimant: string) =>
    send(async ({ inbox }) => {
      try {
        await claimRequest(inbox, id, claimant);
      } catch (error: any) {
        if (["not_allowed", "already_claimed"].includes(error.code)) return;
        throw error;
      }
      askers.actors.set(id, new Set([...askers.actors.get(id) ?? [], claimant]));
      await reportOutcome(inbox, id, { claimant, status: "succeeded", result: claimant });
      askers.results.set(id, claimant);
    });

  const request = random.pick(own);
  if (!request || random.chance(0.25)) { for (let racers = 1 + random.below(2); racers > 0; racers--) file(); }
  else if (random.chance(0.15)) withdraw(request);
  else for (const claimant of ["a", "b"]) act(request, claimant);
}

export const ASKER_CHECKERS = {
  "an outside request is kept as its asker was told"({ after, facts: { askers } }: any) {
    const stored = new Map<string, any>(after.requests.map((request) => [request.id, request]));
    for (const id of askers.filed.values()) assert.ok(stored.has(id), `${id} is lost`);
    for (const id of askers.withdrawn) assert.equal(stored.get(id).status, "cancelled", `${id} was withdrawn`);
    for (const [id, result] of askers.results) assert.equal(stored.get(id).outcome?.result, result);
    for (const thread of after.sessions.filter(({ filed_by }) => filed_by === FILER.tokenId)) {
      const own = after.requests.filter(({ session_id }) => session_id === thread.id);
      assert.ok(own.length > 0, `${thread.id} was left without a request`);
      assert.equal(thread.status, own.some(({ status }) => status === "pending") ? "waiting" : "idle");
    }
  },

  "a yes is claimed only while it holds"({ before, after }: any) {
    const earlier = new Map<string, any>(before.requests.map((request) => [request.id, request]));
    for (const { id, origin, tool, claimed_at, closed_at, valid_ms, voided } of after.requests) {
      if (claimed_at === null || earlier.get(id).claimed_at !== null) continue;
      assert.equal(voided, null, `${id} was claimed after its yes had ended`);
      // An agent's request is told when its call last started, and a call that is safe to repeat may start again later.
      if (origin === "call") continue;
      // A rule may allow that tool by now, and it then needs no yes.
      assert.ok(
        tool === "mcp__shop__look" || valid_ms === null || claimed_at < closed_at + valid_ms,
        `${id} was claimed too late`,
      );
      const hasToken = origin !== "outside" || before.tokens.some((it) => it.id === FILER.tokenId);
      assert.ok(hasToken, `${id} was claimed after its token had gone`);
    }
  },

  "an approval is good for one use"({ before, after, facts: { askers } }: any) {
    const stored = new Map<string, any>(after.requests.map((request) => [request.id, request]));
    for (const { id, claimant_hash, outcome } of before.requests) {
      if (claimant_hash) assert.equal(stored.get(id).claimant_hash, claimant_hash, `${id} was handed on`);
      if (outcome) assert.deepEqual(stored.get(id).outcome, outcome, `${id} took a second outcome`);
    }
    for (const [id, actors] of askers.actors) {
      assert.equal(actors.size, 1, `${id} was acted on by ${[...actors]}`);
      assert.equal(stored.get(id).answer?.decision, "allow", `${id} was acted on without consent`);
    }
    for (const { id, claimant_hash, outcome } of after.requests.filter(({ origin }) => origin === "outside")) {
      const told = after.events.filter(({ type, data }) => type === "request_updated" && data.request.id === id);
      const claimed = told.filter(({ data }) => data.request.claimed_at);
      assert.equal(claimed.length, [claimant_hash, outcome].filter(Boolean).length, `the log of ${id} is not whole`);
    }
  },
};
