// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import type { Moment, Tables } from "./checkers.ts";

/** What agents behind the gateway have been told, and what has reached their server. */
export class GatewayFacts {
  readonly sent: { tool: string; args: any; receipt: string }[] = [];
  /** By receipt: the process that was given it. */
  readonly replied = new Map<string, { dead: boolean }>();
  /** The calls whose id an agent was given, to wait with. */
  readonly told = new Set<string>();
  /** By call: the receipt that an agent was given as its result. */
  readonly given = new Map<string, string>();
  /** By call: how many agents are waiting for it, or were when their process died. */
  readonly waiters = new Map<string, number>();
}

export const receiptIn = (text: string | null) => /receipt_\w+/.exec(text ?? "")?.[0];

const requestsOf = ({ requests }: Tables, call: any, kind: string) =>
  requests.filter((it) => it.tool_call_id === call.id && it.kind === kind);
const isYes = (request: any) => request?.status === "resolved" && request.answer.decision === "allow";
/** An agent's repeats have the same `job`, which no edit changes. */
const byJob = ({ gatewayCalls }: Tables) => Map.groupBy(gatewayCalls, (call) => call.arguments.job);
const approvedArguments = (tables: Tables, call: any) =>
  requestsOf(tables, call, "approval").findLast((it) => isYes(it) && it.answer.arguments)?.answer.arguments ??
    call.arguments;

export const GATEWAY_CHECKERS: Record<string, (moment: Moment) => void> = {
  "a gateway call is sent once, unless a person says to run it again"({ after, facts }) {
    const calls = byJob(after);
    for (const [job, sent] of Map.groupBy(facts.gateway.sent, ({ args }) => args.job)) {
      const started = (calls.get(job) ?? []).filter(({ run, result }) => run && !result?.startsWith("Not run"));
      const again = started.flatMap((call) => requestsOf(after, call, "recovery")).filter(isYes);
      assert.ok(sent.length <= started.length + again.length, `job ${job} was sent ${sent.length} times`);
    }
  },

  "a gateway call starts only on a verdict that allows it"({ before, after, policies }) {
    const runs = new Map(before.gatewayCalls.map(({ id, run }) => [id, run?.id]));
    for (const call of after.gatewayCalls.filter(({ id, run }) => run && run.id !== runs.get(id))) {
      const { tool, caller } = call.gateway;
      const hasYes = isYes(requestsOf(after, call, "approval").at(-1)) ||
        isYes(requestsOf(after, call, "recovery").at(-1));
      // What the scenario's policies mean, worked out without the policy's own code.
      const allows = ({ rules }: any) =>
        rules.allow.length > 0
          ? tool === "look" || (tool === "pay" && hasYes)
          : tool !== "drop" && hasYes && approvedArguments(after, call).amount <= 1000;
      assert.ok(policies.some(allows), `${call.id} started without one`);
      assert.ok(before.tokens.some(({ id }) => id === caller.id), `${call.id} started for a revoked token`);
    }
  },

  "a gateway call is sent with the arguments that were approved"({ after, facts }) {
    const calls = byJob(after);
    for (const { tool, args } of facts.gateway.sent) {
      const approved = (calls.get(args.job) ?? []).filter(({ run, gateway }) => run && gateway.tool === tool)
        .map((call) => approvedArguments(after, call).amount);
      assert.ok(approved.includes(args.amount), `job ${args.job} was sent with ${args.amount}, not ${approved}`);
    }
  },

  "a repeat joins the call that asked a person, until that is collected"({ before, after, facts }) {
    const earlier = new Map(before.gatewayCalls.map((call) => [call.id, call]));
    for (const [job, calls] of byJob(after)) {
      // A call that a rule allowed may have had a twin under way before either came to ask.
      const askedFirst = calls.filter((call) =>
        call.gateway.tool === "pay" && call.repeats !== null && requestsOf(after, call, "approval").length > 0
      );
      assert.ok(askedFirst.length <= 1, `job ${job} has ${askedFirst.length} open calls`);
      for (const { id, repeats, result, status } of calls) {
        if (repeats !== null || earlier.get(id)?.repeats !== "join") continue;
        assert.ok(result !== null, `${id} was closed before its end`);
        assert.ok(status === "cancelled" || facts.gateway.waiters.has(id), `${id} was closed with nobody waiting`);
      }
    }
  },

  "a gateway call keeps its result, which is its server's"({ before, after, facts: { gateway } }) {
    const stored = new Map(after.gatewayCalls.map((call) => [call.id, call]));
    for (const { id, result } of before.gatewayCalls) if (result !== null) assert.equal(stored.get(id)?.result, result);
    for (const id of gateway.told) assert.ok(stored.has(id), `${id} is lost`);
    for (const [id, receipt] of gateway.given) assert.equal(receiptIn(stored.get(id)?.result), receipt);
    for (const call of after.gatewayCalls.filter(({ status }) => status === "succeeded")) {
      const sent = gateway.sent.find(({ receipt }) => receipt === receiptIn(call.result));
      assert.deepEqual(sent?.args, approvedArguments(after, call), `${call.id} has another's result`);
    }
  },

  "a gateway call is over, waits for a person, or is there to be run"({ after }) {
    for (const { id, result, request_id, lane } of after.gatewayCalls) {
      const pending = after.requests.filter((it) => it.tool_call_id === id && it.status === "pending");
      assert.deepEqual(pending.map((it) => it.id), request_id ? [request_id] : []);
      assert.equal([result, request_id, lane].filter((it) => it !== null).length, 1, `${id} is not just one of them`);
    }
  },

  "a request is withdrawn only from a caller that was told nothing"({ before, after, facts }) {
    const wasPending = new Set(before.requests.filter(({ status }) => status === "pending").map(({ id }) => id));
    for (const call of after.gatewayCalls.filter(({ id }) => facts.gateway.told.has(id))) {
      const request = requestsOf(after, call, "approval").at(-1);
      if (request?.status !== "cancelled" || !wasPending.has(request.id)) continue;
      assert.ok(!after.tokens.some(({ id }) => id === call.gateway.caller.id), `${request.id} was withdrawn`);
    }
  },
};
