import { callEnded } from "../../calls/call.ts";
import { endLease, leaseCall } from "../../calls/leases.ts";
import { whyNotClaimant } from "../../calls/machine.ts";
import { recoveryAsk } from "../../calls/recovery.ts";
import { type CallLease, type CallResult, LIMITS, notFound, Problem, type ReportedCall } from "../../contract/mod.ts";
import { mayRunTool } from "../../policy/access.ts";
import type { Change } from "../../store/change.ts";
import { type CallKey, findLeased } from "../../store/offers.ts";
import type { CallRow } from "../../store/rows.ts";
import { timestamp } from "../../support/clock.ts";
import { askAboutCall } from "../answers/ask.ts";
import type { Engine } from "../engine.ts";
import { turnCalls } from "../state/calls.ts";
import { UNCLAIMED } from "../state/delays.ts";
import { claimantOf, type Worker } from "./worker.ts";

const REFUSALS = { not_claimed: "Nobody has claimed this call.", already_claimed: "Another claimant has this call." };

/** Throws unless the worker was the last to claim the call. */
async function ownCall(change: Change, id: string, worker: Worker): Promise<CallRow> {
  const call = await change.findCall(id);
  if (!call?.claim || !call.turn_id || !mayRunTool(worker.caller, call.name, change.session)) {
    throw notFound("dispatched call", id);
  }
  const refusal = whyNotClaimant(call, claimantOf(worker));
  if (refusal) throw new Problem(409, refusal, REFUSALS[refusal]);
  return call;
}

/** If a person has just said to run the call again, the turn's runner is stopped from doing so. */
function takeBack(change: Change, call: CallRow): void {
  if (callEnded(call)) {
    throw new Problem(409, "call_ended", "The call has ended: it has a result, or its turn was cancelled.");
  }
  if (change.session.claimed_by !== null) change.updateSession(UNCLAIMED);
}

export function renewLease({ scheduler }: Engine, { session_id, id }: CallKey, worker: Worker): Promise<CallLease> {
  return scheduler.change(session_id, async (change) => {
    const call = await ownCall(change, id, worker);
    takeBack(change, call);
    if (call.lease_until === null && await findLeased(change.db, call.claimant!)) {
      throw new Problem(409, "claimant_busy", "This lease has run out, and the claimant has since taken another call.");
    }
    await turnCalls.heardFrom(change, call);
    await leaseCall(change, call, call.claimant!, call.claim!.lease_ms);
    return { session_id, id, lease_expires_at: timestamp((await change.call(id)).lease_until!) };
  });
}

/** Ends the call with the worker's result. A long one is cut and not refused, since the work has been done. */
export function reportResult(
  { scheduler, redactor }: Engine,
  { session_id, id }: CallKey,
  worker: Worker,
  { result: given, is_error }: Omit<CallResult, "claimant">,
): Promise<ReportedCall> {
  const result = redactor.excerpt(typeof given === "string" ? given : JSON.stringify(given), LIMITS.resultChars);
  const status = is_error ? "failed" : "succeeded";
  return scheduler.change(session_id, async (change) => {
    const call = await ownCall(change, id, worker);
    if (call.claim!.reported) return { session_id, id, status: call.status as ReportedCall["status"] };
    takeBack(change, call);
    await turnCalls.report(change, call, { status, result });
    return { session_id, id, status };
  });
}

export async function onLeaseEnd(engine: Engine, change: Change, runId: string): Promise<void> {
  const call = (await change.calls()).find(({ run }) => run?.id === runId)!;
  if (await endLease(change, call)) return;
  const reason = "A worker claimed this call and has not been heard from since. It may already have happened.";
  await askAboutCall(change, call.id, { ...recoveryAsk(call.name, call.run!), reason }, engine);
}
