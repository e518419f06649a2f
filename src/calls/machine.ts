/**
 * The one way in which a call is allowed, started, claimed and ended, whoever produces it and whoever runs it. A call
 * is run only after `start` or `claim` has been committed, and both make the same last checks.
 */
import type { Decision } from "../contract/mod.ts";
import { auditedCall } from "../inbox/audit-call.ts";
import { audit } from "../inbox/audit.ts";
import { byRule, closeRequest } from "../inbox/close.ts";
import type { Refusal, Verdict } from "../inbox/verdict.ts";
import { changesSomething } from "../policy/decide.ts";
import type { Intent } from "../policy/intent.ts";
import type { Change } from "../store/change.ts";
import type { Binding, CallRow, CallRun, StoredRequest } from "../store/rows.ts";
import { timestamp } from "../support/clock.ts";
import { argumentsOf, callEnded, type Consent, type Ending, type NewDecision } from "./call.ts";
import { type Obstacle, obstacleTo, yesOf } from "./consent.ts";
import { leaseCall, mayHaveRun, withdrawCall } from "./leases.ts";
import { fullResult, notRepeated } from "./results.ts";

/** Whoever asks for calls. Each method is called in the commit that it is about. */
export interface Producer {
  /** Whether the one who asked for the call has gone, or has called it off. */
  isAbandoned(change: Change, call: CallRow): Promise<boolean>;
  /** The call has passed its last checks, for the first time in this run. */
  started(change: Change, call: CallRow): Promise<void> | void;
  /** The call has failed them. The producer ends it, or has it judged again. */
  stopped(change: Change, call: CallRow, obstacle: Obstacle): Promise<void>;
  /** `call` has its result, which is that of `ending` with what its reader must also know. */
  ended(change: Change, call: CallRow, ending: Ending): Promise<void>;
}

/** What lets a call run unasked. */
interface Allowed {
  by: string;
  rule?: string;
  reason?: string;
}

/** A call as things stand just before it is run. */
export interface Start {
  verdict: Verdict;
  run: CallRun;
  /** What it would act on. */
  binding?: Binding;
  /** How that differs from what was shown, if it does. */
  changed?: string | null;
}

/** Why a program may not speak for a call. */
export function whyNotClaimant(call: CallRow | undefined, claimant: string): "not_claimed" | "already_claimed" | null {
  if (call?.claimant === claimant) return null;
  return call?.claimant ? "already_claimed" : "not_claimed";
}

function decisionsWith(call: CallRow, { decision, by, surface, reason }: NewDecision, now: number): Decision[] {
  return [...call.decisions, { decision, by, surface, reason, request_id: call.request_id, at: timestamp(now) }];
}

export class CallMachine {
  constructor(private readonly producer: Producer) {}

  /** It is audited, unless `intent` is given and changes nothing. */
  async allowByRule(change: Change, id: string, allowed: Allowed, binding: Binding, intent?: Intent): Promise<void> {
    const call = await change.call(id);
    const { rule, reason = null } = allowed;
    const { by, surface } = byRule(allowed.by);
    const decision = { surface, decision: "allow", reason } as const;
    const decisions = decisionsWith(call, { by, ...decision }, change.now);
    change.updateCall(id, { binding, decisions, status: "allowed", request_id: null });
    if (intent && !changesSomething(intent)) return;
    const about = {
      tool: call.name,
      arguments: argumentsOf(call),
      rule,
      call: auditedCall(change, call, rule, intent),
    };
    audit(change, { type: "call_allowed", actor: by, ...about, ...decision });
  }

  /** The call stays bound to what was shown, but for what an edit changes. */
  async allowByAnswer(change: Change, closed: StoredRequest, consent: Consent): Promise<void> {
    const call = await change.call(closed.tool_call_id);
    const { decisions, yes } = yesOf(closed);
    const binding = { ...call.binding, ...consent.binding, yes };
    change.updateCall(call.id, {
      ...consent,
      binding,
      decisions: [...call.decisions, ...decisions],
      status: "allowed",
      request_id: null,
    });
  }

  /** The last checks. Null if the call may be run. Otherwise its producer has been told. */
  async check(change: Change, call: CallRow, verdict: Verdict, changed?: string | null): Promise<Obstacle | null> {
    const isAbandoned = await this.producer.isAbandoned(change, call);
    const obstacle = isAbandoned ? { kind: "abandoned" } as const : await obstacleTo(change, call, verdict, changed);
    if (obstacle) await this.producer.stopped(change, call, obstacle);
    return obstacle;
  }

  /** Null if the call has started. */
  async start(change: Change, call: CallRow, { verdict, run, binding, changed }: Start): Promise<Obstacle | null> {
    const obstacle = await this.check(change, call, verdict, changed);
    if (obstacle) return obstacle;
    if (call.status !== "started") await this.producer.started(change, call);
    change.updateCall(call.id, {
      status: "started",
      run,
      binding: { ...binding, yes: call.binding?.yes },
      streamed: 0,
    });
    return null;
  }

  /** Gives a call that is allowed, or on offer, to the program that is to run it. Null if that has it. */
  async claim(
    change: Change,
    call: CallRow,
    verdict: Verdict,
    claimant: string,
    leaseMs: number | null,
  ): Promise<Obstacle | null> {
    // A call may be on offer for days, so the checks that started it are made again.
    const obstacle = call.status === "started"
      ? await this.check(change, call, verdict)
      : await this.start(change, call, { verdict, run: { id: call.id, boot: "", started_at: change.now } });
    if (!obstacle) await leaseCall(change, await change.call(call.id), claimant, leaseMs);
    return obstacle;
  }

  /** For a claimant that turns out to be alive, however late. Nobody need be asked whether to run the call again. */
  async heardFrom(change: Change, { id, request_id }: CallRow): Promise<void> {
    if (request_id === null) return;
    await closeRequest(change, await change.requests.get(request_id), { status: "cancelled" });
    change.updateCall(id, { request_id: null });
  }

  /** Ends a call with what its claimant says of it. */
  async report(change: Change, call: CallRow, ending: Ending): Promise<void> {
    await this.heardFrom(change, call);
    change.updateCall(call.id, { claim: { ...call.claim!, reported: true } });
    await this.end(change, call.id, ending);
  }

  /** The only way in which a call gets its result. `decision` is given where that is what ends it. */
  async end(change: Change, id: string, ending: Ending, decision?: NewDecision): Promise<void> {
    const call = await change.call(id);
    if (callEnded(call)) throw new Error(`The call ${id} already has its result.`);
    const decided = decision && { decisions: decisionsWith(call, decision, change.now) };
    await withdrawCall(change, call);
    change.updateCall(id, {
      ...decided,
      status: ending.status,
      result: fullResult({ ...call, ...decided }, ending),
      request_id: null,
    });
    await this.producer.ended(change, await change.call(id), ending);
  }

  /** Ends a call in place of running it. If an earlier run may have taken effect, its outcome is unknown. */
  async endWithoutRunning(change: Change, id: string, ending: Ending, decision?: NewDecision): Promise<void> {
    await this.end(change, id, mayHaveRun(await change.call(id)) ? notRepeated(ending) : ending, decision);
  }

  /** Ends a call that is forbidden. */
  async refuse(change: Change, id: string, { by: name, rule, reason }: Omit<Refusal, "kind">): Promise<void> {
    const call = await change.call(id);
    const { by, surface } = byRule(name);
    const decision = { surface, decision: "deny", reason } as const;
    audit(change, {
      type: "call_refused",
      actor: by,
      tool: call.name,
      arguments: argumentsOf(call),
      rule,
      call: auditedCall(change, call, rule),
      ...decision,
    });
    await this.endWithoutRunning(change, id, { status: "denied", result: `Not run: ${reason}.` }, { by, ...decision });
  }
}
