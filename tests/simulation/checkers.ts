// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { ASKER_CHECKERS, AskerFacts } from "./askers.ts";
import { GATEWAY_CHECKERS, GatewayFacts } from "./gateway-checkers.ts";
import { VoterFacts } from "./voters.ts";
import { yesesNeeded } from "./team.ts";

/** The tables as one commit left them. */
export type Tables = Record<
  | "sessions"
  | "turns"
  | "calls"
  | "gatewayCalls"
  | "requests"
  | "audit"
  | "events"
  | "timers"
  | "dispatches"
  | "tokens"
  | "people",
  any[]
>;

/** What has happened outside the database. */
export class Facts {
  readonly askers = new AskerFacts();
  readonly gateway = new GatewayFacts();
  /** Turns and answers for which a client was told "done". */
  readonly prompts = new Set<string>();
  readonly answers = new Map<string, object>();
  /** The texts, all different, that were sent with `steer` and acknowledged. */
  readonly steering = new Set<string>();
  /** The texts of the user's that a model has been sent. */
  readonly sentToModel = new Set<string>();
  hasTeam = false;
  /** By outside request: how often a stricter policy has taken its yes away, and made it pending again. */
  readonly reopened = new Map<string, number>();
  /** The id of everybody who has been added, or nearly. */
  readonly people = new Set<string>();
  readonly voters = new VoterFacts();
  /** By call: how often its side effect has happened. */
  readonly effects = new Map<string, number>();
  /** By call: the result that a worker was told had been taken. */
  readonly results = new Map<string, string>();
  /** By call: how many processes it has brought down. */
  readonly poisonings = new Map<string, number>();
  /** By session: the seqs that a reconnecting reader has been sent. */
  readonly streamed = new Map<string, number[]>();
}

export interface Moment {
  before: Tables;
  after: Tables;
  facts: Facts;
  /** The process that committed, and when. */
  by: string;
  /** Those that were in force in that process while it made the change. */
  policies: any[];
  now: number;
}

export const keyOf = (call: any) => `${call.session_id}/${call.id}`;
const ended = (turn: any) => ["completed", "failed", "cancelled"].includes(turn.status);
const requestsOf = ({ requests }: Tables, call: any) =>
  requests.filter((it) => it.session_id === call.session_id && it.tool_call_id === call.id);
const callOf = ({ calls }: Tables, { session_id, call_id }: any) =>
  calls.find((it) => it.session_id === session_id && it.id === call_id);
const allowed = (request: any) => request.status === "resolved" && request.answer.decision === "allow";
/** Each request as often as it has closed: twice if its yes was ended. */
const closings = (requests: any[], facts: Facts) => [
  ...requests.flatMap((it) => it.voided ? [it, it] : it.status === "pending" ? [] : [it]),
  ...reopenings(requests, facts),
];
const reopenings = (requests: any[], { reopened }: Facts) =>
  requests.flatMap((it) => Array(reopened.get(it.id) ?? 0).fill(it));

export const CHECKERS: Record<string, (moment: Moment) => void> = {
  ...ASKER_CHECKERS,
  ...GATEWAY_CHECKERS,

  "an answer is taken exactly once"({ before, after, facts }) {
    const now = new Map(after.requests.map((request) => [request.id, request]));
    for (const request of before.requests) {
      const { id, status, answer } = request;
      if (status === "pending") continue;
      if (facts.hasTeam && now.get(id).status === "pending") {
        assert.ok(request.origin === "outside" && allowed(request) && !request.claimed_at, `${id} had no unused yes`);
        facts.reopened.set(id, (facts.reopened.get(id) ?? 0) + 1);
        facts.answers.delete(id);
        continue;
      }
      if (now.get(id).voided && !request.voided) {
        assert.ok(request.origin === "outside" && allowed(request) && !request.claimed_at, `${id} had no unused yes`);
        assert.ok(!allowed(now.get(id)), `${id} took a second yes`);
        continue;
      }
      assert.equal(now.get(id).status, status, `${id} changed after it closed`);
      assert.equal(now.get(id).answer?.reason, answer?.reason, `${id} took a second answer`);
    }
    for (const [id, answer] of facts.answers) {
      const isVoided = now.get(id).voided && answer.decision === "allow";
      if (!isVoided) assert.deepEqual(now.get(id).answer, answer);
    }
  },

  "nothing accepted is stranded"({ after, facts }) {
    for (const id of facts.prompts) assert.ok(after.turns.some((turn) => turn.id === id), `${id} is lost`);
    for (const session of after.sessions) {
      const [turn, ...queued] = after.turns.filter((it) => it.session_id === session.id && !ended(it));
      assert.equal(session.active_turn_id, turn?.id ?? null, "the oldest unfinished turn is the active one");
      assert.ok(queued.every(({ status }) => status === "queued"));
      if (!turn) continue;
      const next = after.calls.find((call) => call.turn_id === turn.id && call.result === null);
      const own = after.requests.filter(({ turn_id, origin }) => turn_id === turn.id && origin === "turn");
      const ofCalls = next ? requestsOf(after, next) : after.requests.filter(({ turn_id }) => turn_id === turn.id);
      const awaited = [...own, ...ofCalls];
      const waits = awaited.some(({ status }) => status === "pending");
      assert.equal(turn.status === "waiting", waits, `${turn.id} is ${turn.status}`);
      const sleeps = after.timers.some(({ subject_id }) => subject_id === turn.id);
      const parked = next?.status === "started" && ["offered", "claimed"].includes(next.run.parked);
      assert.equal(session.waiting_for?.kind === "worker", parked, `${turn.id} does not say what it waits for`);
      const idle = waits || sleeps || parked;
      assert.equal(session.ready_at === null, idle, `${turn.id} waits for no slot, person, timer or worker`);
      if (idle) assert.equal(session.claimed_by, null, "a waiting turn is not claimed");
    }
  },

  "steering reaches the model once"({ after, facts }) {
    const saying = (pattern: RegExp) => after.events.filter(({ type }) => pattern.test(type));
    const stored = saying(/turn_steered|turn_queued/).map(({ data }) => data.prompt);
    for (const text of facts.steering) {
      assert.equal(stored.filter((it) => it === text).length, 1, `${text} is not stored once`);
    }
    const joined = saying(/steering_joined/);
    for (const [id, steered] of Map.groupBy(saying(/turn_steered/), ({ turn_id }) => turn_id)) {
      const texts = steered.map(({ data }) => data.prompt);
      const own = joined.filter(({ turn_id }) => turn_id === id).map(({ data }) => data.prompt);
      const turn = after.turns.find((it) => it.id === id);
      assert.deepEqual(own, ended(turn) ? texts : texts.slice(0, own.length), `${id} lost or doubled its steering`);
      if (turn.status !== "completed") continue;
      for (const text of texts) assert.ok(facts.sentToModel.has(text), `${id} completed with ${text} unread`);
    }
  },

  "nothing gated runs without consent"({ after, facts }) {
    for (const call of after.calls) {
      if (["look", "poison"].includes(call.name) || !(call.status === "started" || facts.effects.has(keyOf(call)))) {
        continue;
      }
      const own = requestsOf(after, call).filter(({ kind }) => kind === "approval");
      const granted = after.requests.some((it) =>
        it.session_id === call.session_id && it.answer?.scope === "session" &&
        it.arguments.command === call.arguments.command
      );
      const bypass = after.sessions.find(({ id }) => id === call.session_id).approval_mode === "bypass-approvals";
      // An entry that is added after a call's first run asks about it anew. The next checker covers that request.
      const asked = own.at(-1)?.routing && !allowed(own.at(-1)) ? own.slice(0, -1) : own;
      assert.ok(asked.length > 0 ? allowed(asked.at(-1)) : granted || bypass, `${call.id} ran without consent`);
    }
  },

  "nothing starts on a lapsed yes, or for a revoked token"({ before, after, now, policies }) {
    const earlier = new Map(before.calls.map((call) => [keyOf(call), call]));
    for (const call of after.calls) {
      const was = earlier.get(keyOf(call));
      const isStart = call.status === "started" && call.run.id !== was?.run?.id;
      const isClaim = call.run?.parked === "claimed" && was.run?.parked === "offered";
      if (!isStart && !isClaim) continue;
      const tokenId = after.turns.find(({ id }) => id === call.turn_id).prompted_by?.id;
      assert.ok(!tokenId || before.tokens.some(({ id }) => id === tokenId), `${call.id} started for a revoked token`);
      const request = requestsOf(after, call).at(-1);
      if (!isStart || !request?.valid_ms || request.resolved_by.kind !== "user" || request.offer) continue;
      // The mode needs no yes for a first run, once the entry that asked for approvers has gone.
      const { approval_mode } = after.sessions.find(({ id }) => id === call.session_id);
      const needsNoYes = approval_mode === "bypass-approvals" && request.kind === "approval" && request.routing &&
        policies.some((policy) => yesesNeeded(policy, call.name, call.arguments) === 0);
      // A change reads the clock once, and its commit then takes some milliseconds to reach the database.
      const told = after.events.slice(before.events.length).find(({ session_id }) => session_id === call.session_id);
      const checkedAt = told ? Date.parse(told.at) : now;
      assert.ok(needsNoYes || checkedAt < request.closed_at + request.valid_ms, `${call.id} started too late`);
    }
  },

  "a quorum cannot be got round, nor any other part of the policy in force"({ before, after, facts, policies }) {
    if (!facts.hasTeam) return;
    facts.voters.follow(before, after);
    const runs = new Map(before.calls.map((call) => [keyOf(call), call.run?.id]));
    const claimed = new Set(before.requests.filter(({ claimed_at }) => claimed_at !== null).map(({ id }) => id));
    const begun = [
      ...after.calls.filter((call) => call.run && call.run.id !== runs.get(keyOf(call)))
        .map((call) => ({ ...call, request: requestsOf(after, call).at(-1) })),
      ...after.requests.filter(({ id, origin, claimed_at }) =>
        origin === "outside" && claimed_at !== null && !claimed.has(id)
      )
        .map((request) => ({ ...request, name: "pay", request })),
    ];
    for (const { id, name, arguments: args, request, origin } of begun) {
      const needed = Math.min(...policies.map((policy) => yesesNeeded(policy, name, args)));
      if (needed === 0) continue;
      assert.ok(needed < Infinity, `${id} started though a rule forbids it`);
      assert.ok(request && allowed(request) && request.resolved_by.kind === "user", `${id} started unasked`);
      if (needed === 1) continue;
      const yeses = facts.voters.counting(request.id).filter((id) => origin === "outside" || id !== "per_ana");
      assert.ok(yeses.length >= needed, `${id} started with a yes from only: ${yeses}`);
    }
  },

  "the audit log tells of every request, and never changes"({ before, after, facts }) {
    assert.ok(after.audit.every(({ seq }, at) => seq === at + 1), "it has a gap");
    assert.deepEqual(after.audit.slice(0, before.audit.length), before.audit);
    const told = (type: string) => after.audit.filter((it) => it.type === type).map((it) => it.request_id).sort();
    const ids = (requests: any[]) => requests.map(({ id }) => id).sort();
    assert.deepEqual(told("request_opened"), ids([...after.requests, ...reopenings(after.requests, facts)]));
    assert.deepEqual(told("request_closed"), ids(closings(after.requests, facts)));
    const standing = ids(after.requests.flatMap(({ id, votes }) => votes.map(() => ({ id }))));
    assert.deepEqual(told("vote"), [...standing, ...told("vote_lapsed")].sort());
  },

  "a side effect never happens twice by itself"({ after, facts }) {
    for (const call of after.calls) {
      const effects = facts.effects.get(keyOf(call)) ?? 0;
      const again = requestsOf(after, call).filter((it) => it.kind === "recovery" && allowed(it)).length;
      const idempotent = call.name === "restock";
      assert.ok(idempotent || effects <= 1 + again, `${call.id} took effect ${effects} times`);
      if (call.status === "denied" || call.result?.startsWith("Not run")) assert.equal(effects, 0, call.result);
      if (call.status === "succeeded" && call.name === "command") assert.ok(effects > 0, `${call.id} never ran`);
    }
  },

  "history is valid"({ before, after }) {
    const results = new Map(after.calls.map((call) => [keyOf(call), call.result]));
    for (const call of before.calls) if (call.result !== null) assert.equal(results.get(keyOf(call)), call.result);
    for (const call of after.calls) {
      assert.equal(call.result === null, ["proposed", "allowed", "started"].includes(call.status));
      const turn = after.turns.find(({ id }) => id === call.turn_id);
      const inHand = !ended(turn) && turn.reply_position === call.message_position;
      assert.ok(inHand || call.result !== null, `${call.id} was left without a result`);
      const pending = requestsOf(after, call).filter(({ status }) => status === "pending").map(({ id }) => id);
      assert.deepEqual(pending, call.request_id ? [call.request_id] : []);
    }
  },

  "the stream is the log"({ after, facts }) {
    for (const session of after.sessions) {
      const log = after.events.filter(({ session_id }) => session_id === session.id);
      assert.ok(log.length === session.last_seq && log.every(({ seq }, at) => seq === at + 1), "the log has a gap");
      const sent = facts.streamed.get(session.id) ?? [];
      assert.ok(sent.length <= log.length && sent.every((seq, at) => seq === at + 1), `a reader was sent ${sent}`);
      const told = (pattern: RegExp) => log.filter(({ type }) => pattern.test(type)).length;
      const own = (rows: any[]) => rows.filter(({ session_id }) => session_id === session.id);
      assert.equal(told(/tool_completed/), own(after.calls).filter(({ result }) => result !== null).length);
      // One that a rule decides as it comes in is never open.
      const neverOpen = own(after.requests).filter(({ id, origin }) =>
        origin === "outside" &&
        log.find(({ data }) => data.request?.id === id).data.request.resolved_by?.kind === "rule"
      );
      const openings = own(after.requests).length - neverOpen.length + reopenings(own(after.requests), facts).length;
      assert.equal(told(/request_opened/), openings);
      assert.equal(told(/request_closed/), closings(own(after.requests), facts).length);
      assert.equal(told(/turn_(completed|failed|cancelled)/), own(after.turns).filter(ended).length);
      let draft = null;
      for (const { type, data } of log) {
        if (type === "text_delta") assert.equal(draft ??= data.message_id, data.message_id, "two replies are mixed");
        if (type === "message_completed" || type === "message_discarded") draft = null;
      }
      assert.equal(session.draft_id, draft);
    }
  },

  "only the claim's holder moves a turn"({ before, after, by }) {
    for (const { type, session_id } of after.events.slice(before.events.length)) {
      if (!/_delta|message_completed|tool_started|tool_output|provider_retry/.test(type)) continue;
      // A turn that nobody holds can be claimed and moved in one commit.
      const [earlier, later] = [before, after].map(({ sessions }) => sessions.find(({ id }) => id === session_id));
      const isNewClaim = earlier.claimed_by === null && later.epoch === earlier.epoch + 1;
      assert.equal((isNewClaim ? later : earlier).claimed_by, by, `${by} committed ${type}`);
    }
  },

  "every wait has its timer, and no timer outlives its wait"({ after }) {
    const expiring = after.requests.filter(({ status, expires_at }) => status === "pending" && expires_at !== null);
    const sleeping = after.sessions.filter(({ waiting_for }) => waiting_for?.kind === "retry");
    const subjects = [...expiring.map(({ id }) => id), ...sleeping.map(({ active_turn_id }) => active_turn_id)];
    const leased = after.calls.filter(({ status, run }) => status === "started" && run.parked === "claimed");
    subjects.push(...leased.map(({ run }) => run.id));
    subjects.push(...after.gatewayCalls.filter(({ gateway, result }) => gateway.left && !result).map(({ id }) => id));
    const isForVotes = ({ kind }: any) => kind === "request_reminder" || kind === "request_escalation";
    assert.deepEqual(after.timers.filter((it) => !isForVotes(it)).map(({ subject_id }) => subject_id), subjects.sort());
    const routed = after.requests.filter(({ status, routing }) => status === "pending" && routing);
    const escalating = after.timers.filter(({ kind }) => kind === "request_escalation").map((it) => it.subject_id);
    assert.deepEqual(escalating, routed.filter(({ routing }) => !routing.escalated).map(({ id }) => id).sort());
    for (const { subject_id } of after.timers.filter(isForVotes)) assert.ok(routed.some(({ id }) => id === subject_id));
  },

  "a provider's Retry-After is honoured"({ before, after, now }) {
    for (const { kind, subject_id, due_at } of before.timers) {
      if (kind !== "retry_after" || after.timers.some((timer) => timer.subject_id === subject_id)) continue;
      assert.ok(now >= due_at || ended(after.turns.find(({ id }) => id === subject_id)), `${subject_id} woke early`);
    }
  },

  "a turn that waits for a slot says so, and holds nothing"({ after }) {
    for (const { id, queue, waiting_for, claimed_by } of after.sessions) {
      if (queue !== "step") assert.ok(waiting_for, `${id} waits in silence`);
      if (waiting_for) assert.equal(claimed_by, null, `${id} is claimed while it waits`);
    }
  },

  "a call has one worker at a time"({ before, after, now }) {
    for (const { session_id, call_id, claimant, lease_until } of before.dispatches) {
      if (lease_until === null || now >= lease_until) continue;
      const dispatch = after.dispatches.find((it) => it.session_id === session_id && it.call_id === call_id);
      assert.equal(dispatch.claimant, claimant, `${call_id} changed hands under a lease`);
      assert.ok(dispatch.lease_until !== null || callOf(after, dispatch).result !== null, `${call_id} lapsed early`);
    }
  },

  "a call is on offer or leased exactly while it is parked so"({ after }) {
    for (const dispatch of after.dispatches) {
      const { id, status, run, request_id } = callOf(after, dispatch);
      const parked = status === "started" ? run.parked : null;
      assert.equal(dispatch.offered_at !== null, parked === "offered", `${id} is ${parked}`);
      assert.equal(dispatch.lease_until !== null, parked === "claimed", `${id} is ${parked}`);
      if (parked) assert.equal(request_id !== null, parked === "lapsed", `${id} is ${parked}`);
    }
  },

  "a worker's result is taken once"({ after, facts }) {
    for (const call of after.calls) {
      const reported = facts.results.get(`${call.session_id}/${call.id}`);
      // What a person said in allowing the call comes before it.
      if (reported) assert.equal(call.result.split("\n").at(-1), reported);
    }
  },

  "a poison turn is stopped"({ after, facts }) {
    for (const [call, count] of facts.poisonings) {
      const { turn_id } = after.calls.find(({ session_id, id }) => `${session_id}/${id}` === call);
      const tries = after.requests.filter((it) =>
        it.turn_id === turn_id && it.origin === "turn" && it.kind === "recovery" && allowed(it)
      ).length;
      assert.ok(count <= 3 + tries, `${call} brought down ${count} processes, with ${tries} more tries allowed`);
    }
  },
};

export function check(moment: Moment) {
  for (const [promise, checker] of Object.entries(CHECKERS)) {
    try {
      checker(moment);
    } catch (error) {
      throw new Error(`Broken: ${promise}. ${(error as Error).message}`, { cause: error });
    }
  }
}
