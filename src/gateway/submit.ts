/** Takes a call from a client: it joins one that is open, or is stored, judged and perhaps started in one commit. */
import { PROPOSED } from "../calls/call.ts";
import { type Actor, type Arguments, LIMITS, Problem } from "../contract/mod.ts";
import { checkArguments } from "../inbox/arguments.ts";
import { newThread } from "../inbox/outside/thread.ts";
import { redactArguments } from "../inbox/redact.ts";
import type { Verdict } from "../inbox/verdict.ts";
import type { Change } from "../store/change.ts";
import { Conflict } from "../store/database.ts";
import { openRepeats } from "../store/gateway.ts";
import { countPendingOf, guardFiling } from "../store/outside.ts";
import type { CallRow, CallRun, SessionRow } from "../store/rows.ts";
import { sleep } from "../support/clock.ts";
import { jsonHash } from "../support/ids.ts";
import { askAbout, callIn, closeCall, gatewayCalls, laneOf, logIdOf, NOT_RUNNING, startCall } from "./calls.ts";
import type { Context, Upstream, UpstreamTool } from "./context.ts";
import { examineCall, judgedName } from "./judge.ts";
import { ASK_TOOL, examineQuestion } from "./question.ts";
import { redactedJson } from "./results.ts";
import type { Runner } from "./runner.ts";

/** Whoever waits for a call. */
export interface Waiter {
  caller: Actor;
  /** Of its token and its JSON-RPC id, which is all that a cancel names. */
  hash: string;
  /** When it must have been told something, by `clock`. */
  deadline: number;
  /** Aborts when it has gone. */
  signal: AbortSignal;
  /** Is called once the call that it waits for is known, and before that is sent. */
  onCall(id: string): void;
}

/** `target` is absent for a question. */
export interface Submission {
  target?: { upstream: Upstream; tool: UpstreamTool };
  args: Arguments;
}

export interface Submitted {
  id: string;
  /** If this process has started the call: the call as it is once that run is over. */
  running?: Promise<CallRow | undefined>;
}

const ELSEWHERE_MS = 25;
const NEW_CALL = { ...PROPOSED, ...NOT_RUNNING, repeats: "check", waiter_hash: null, forget_at: null } as const;

function busy(detail: string): Problem {
  return new Problem(429, "too_many_requests", `Not run: ${detail}`);
}

/** The call that a repeat joins. The same call that is running elsewhere is waited for, in case it has been lost. */
async function findRepeated(context: Context, runner: Runner, hash: string, waiter: Waiter): Promise<string | null> {
  const { store, presence, clock } = context;
  while (true) {
    const open = await store.peek((db) => openRepeats(db, hash, presence.id));
    const joined = open.find(({ repeats }) => repeats === "join");
    const isTooOld =
      (joined?.gateway?.ended_at ?? Infinity) + LIMITS.gatewayJoinHours * 3_600_000 < store.database.now();
    if (joined && !isTooOld) return joined.id;
    if (open.length === 0) return null;
    const lost = open.find((call) => call.repeats === "check" && !runner.isAnothers(call));
    if (joined) {
      await store.commit({ id: joined.session_id }, async (change) => closeCall(change, await callIn(change)));
    } else if (lost) await runner.recover(lost);
    else if (clock.now() >= waiter.deadline || waiter.signal.aborted) {
      throw busy("the same call is still running. Try again.");
    } else await sleep(ELSEWHERE_MS, waiter.signal, clock);
  }
}

async function takeSlot({ clock }: Context, { lanes }: Runner, lane: string, waiter: Waiter): Promise<Disposable> {
  while (true) {
    const { version } = lanes.freed;
    const slot = lanes.take(lane);
    if (slot) return slot;
    if (clock.now() >= waiter.deadline || waiter.signal.aborted) {
      throw busy(
        `this token has ${LIMITS.gatewayRunning} calls running on that server, which is the limit. Try again.`,
      );
    }
    await lanes.freed.wait(version, waiter.deadline - clock.now(), clock);
  }
}

/** Of two repeats that race, the unique index of the logs lets only one ask. */
async function openOnce(change: Change, hash: string, waiter: Waiter): Promise<void> {
  const tokenId = waiter.caller.id!;
  change.updateSession({ thread_hash: hash });
  change.updateCall((await callIn(change)).id, { waiter_hash: waiter.hash });
  change.lastWrites.push(() => guardFiling(change.db, tokenId, LIMITS.gatewayPending, null));
  if (change.isRetry && await countPendingOf(change.db, tokenId) >= LIMITS.gatewayPending) {
    throw busy(`this token has ${LIMITS.gatewayPending} calls that wait for a person, which is the limit.`);
  }
}

/** Throws a Problem for arguments that do not fit the tool (422), or for a limit (429). Nothing is stored then. */
export async function submitCall(
  context: Context,
  runner: Runner,
  submission: Submission,
  waiter: Waiter,
): Promise<Submitted> {
  const { store, redactor } = context;
  const { target } = submission;
  const { caller } = waiter;
  checkArguments(submission.args);
  const args = target ? target.tool.parse(submission.args) : redactor.redactJson(submission.args);
  const [server, tool] = target ? [target.upstream.name, target.tool.definition.name] : ["", ASK_TOOL.name];
  const judge = target
    ? await examineCall(context, caller, server, target.tool.definition, args)
    : await examineQuestion(context, caller, args);
  const { value: shownArguments, redactions } = redactArguments(redactor, args);
  const repeat_hash = jsonHash([caller.id, server, tool, args]);

  const storeCall = async (change: Change, id: string, verdict: Verdict): Promise<CallRun | null> => {
    const place = { session_id: change.log.id, id, turn_id: "", message_position: 0, position: 0 };
    const binding = { target: target?.upstream.identity };
    const gateway = { caller, server, tool, ...redactions.length > 0 && { redactions } };
    const name = target ? judgedName(server, tool) : tool;
    change.addCall({ ...NEW_CALL, ...place, name, arguments: shownArguments, binding, gateway, repeat_hash });
    if (verdict.kind === "refuse") await gatewayCalls.refuse(change, id, verdict);
    else if (verdict.kind === "ask") {
      await openOnce(change, repeat_hash, waiter);
      await askAbout(
        context,
        change,
        verdict.ask,
        target && redactedJson(target.tool.definition, target.upstream.redact),
      );
    } else {
      await gatewayCalls.allowByRule(change, id, verdict, binding);
      return await startCall(context, change, { verdict, target: binding.target!, tool: target!.tool.definition });
    }
    return null;
  };

  while (true) {
    const joined = await findRepeated(context, runner, repeat_hash, waiter);
    if (joined) {
      waiter.onCall(joined);
      return { id: joined };
    }
    const { hash } = context.policy.current;
    const verdict = judge();
    const slot = verdict.kind === "run" ? await takeSlot(context, runner, laneOf(caller.id!, server), waiter) : null;
    const id = store.newId("call");
    const stored = Promise.withResolvers<CallRun | null>();
    const running = runner.working(id, async () => {
      using _slot = slot;
      const create = (now: number): SessionRow =>
        newThread(logIdOf(id), { tokenId: caller.id!, actor: caller }, undefined, now);
      const done = await store.commit({ id: logIdOf(id), create, actor: caller }, (change) => {
        if (change.policyHash !== null && change.policyHash !== hash) throw new Conflict();
        return storeCall(change, id, verdict);
      });
      waiter.onCall(id);
      stored.resolve(done!.value);
      if (!done!.value) return undefined;
      return await runner.run({ call: { id, session_id: logIdOf(id) }, run: done!.value, ...target!, args });
    });
    running.catch(stored.reject);
    try {
      return await stored.promise ? { id, running } : { id };
    } catch (error) {
      if (!(error instanceof Conflict)) throw error;
    }
  }
}
