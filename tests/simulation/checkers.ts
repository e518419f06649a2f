// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";

/** The tables as one commit left them. */
export type Tables = Record<"sessions" | "turns" | "calls" | "requests" | "events", any[]>;

/** What has happened outside the database. */
export class Facts {
  /** Turns and answers for which a client was told "done". */
  readonly prompts = new Set<string>();
  readonly answers = new Map<string, object>();
  /** By call: how often its side effect has happened. */
  readonly effects = new Map<string, number>();
  /** By session: the seqs that a reconnecting reader has been sent. */
  readonly streamed = new Map<string, number[]>();
}

export interface Moment {
  before: Tables;
  after: Tables;
  facts: Facts;
  /** The process that committed, and when. */
  by: string;
  now: number;
}

export const keyOf = (call: any) => `${call.session_id}/${call.id}`;
const ended = (turn: any) => ["completed", "failed", "cancelled"].includes(turn.status);
const requestsOf = ({ requests }: Tables, call: any) =>
  requests.filter((it) => it.session_id === call.session_id && it.tool_call_id === call.id);
const allowed = (request: any) => request.status === "resolved" && request.answer.decision === "allow";

export const CHECKERS: Record<string, (moment: Moment) => void> = {
  "an answer is taken exactly once"({ before, after, facts }) {
    const now = new Map(after.requests.map((request) => [request.id, request]));
    for (const { id, status, answer } of before.requests) {
      if (status === "pending") continue;
      assert.equal(now.get(id).status, status, `${id} changed after it closed`);
      assert.equal(now.get(id).answer?.reason, answer?.reason, `${id} took a second answer`);
    }
    for (const [id, answer] of facts.answers) assert.deepEqual(now.get(id).answer, answer);
  },

  "nothing accepted is stranded"({ after, facts }) {
    for (const id of facts.prompts) assert.ok(after.turns.some((turn) => turn.id === id), `${id} is lost`);
    for (const session of after.sessions) {
      const [turn, ...queued] = after.turns.filter((it) => it.session_id === session.id && !ended(it));
      assert.equal(session.active_turn_id, turn?.id ?? null, "the oldest unfinished turn is the active one");
      assert.ok(queued.every(({ status }) => status === "queued"));
      if (!turn) continue;
      const next = after.calls.find((call) => call.turn_id === turn.id && call.result === null);
      const waits = next !== undefined && requestsOf(after, next).some(({ status }) => status === "pending");
      assert.equal(turn.status === "waiting", waits, `${turn.id} is ${turn.status}`);
      assert.equal(session.ready_at === null, waits, `${turn.id} is neither ready nor waiting for a person`);
      if (waits) assert.equal(session.claimed_by, null, "a waiting turn is not claimed");
    }
  },

  "nothing gated runs without consent"({ after, facts }) {
    for (const call of after.calls) {
      if (call.name === "look" || !(call.status === "started" || facts.effects.has(keyOf(call)))) continue;
      const own = requestsOf(after, call).filter(({ kind }) => kind === "approval");
      const granted = after.requests.some((it) =>
        it.session_id === call.session_id && it.answer?.scope === "session" &&
        it.arguments.command === call.arguments.command
      );
      const bypass = after.sessions.find(({ id }) => id === call.session_id).approval_mode === "bypass-approvals";
      assert.ok(own.length > 0 ? allowed(own.at(-1)) : granted || bypass, `${call.id} ran without consent`);
    }
  },

  "a side effect never happens twice by itself"({ after, facts }) {
    for (const call of after.calls) {
      const effects = facts.effects.get(keyOf(call)) ?? 0;
      const again = requestsOf(after, call).filter((it) => it.kind === "recovery" && allowed(it)).length;
      assert.ok(effects <= 1 + again, `${call.id} took effect ${effects} times`);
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
      assert.equal(told(/request_opened/), own(after.requests).length);
      assert.equal(told(/request_closed/), own(after.requests).filter(({ status }) => status !== "pending").length);
      assert.equal(told(/turn_(completed|failed|cancelled)/), own(after.turns).filter(ended).length);
      let draft = null;
      for (const { type, data } of log) {
        if (type === "text_delta") assert.equal(draft ??= data.message_id, data.message_id, "two replies are mixed");
        if (type === "message_completed" || type === "message_discarded") draft = null;
      }
      assert.equal(session.draft_id, draft);
    }
  },

  "only a live owner moves a turn"({ before, after, by, now }) {
    for (const { type, session_id } of after.events.slice(before.events.length)) {
      if (!/_delta|message_completed|tool_started|tool_output|provider_retry/.test(type)) continue;
      const { claimed_by, lease_until } = before.sessions.find(({ id }) => id === session_id);
      assert.ok(claimed_by === by && lease_until > now, `${by} committed ${type} with no claim`);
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
