/** A turn as a producer of calls, which this server runs or a worker does. */
import { argumentsOf, type Ending } from "../../calls/call.ts";
import { askerHasLeft, type Obstacle } from "../../calls/consent.ts";
import { recallCall } from "../../calls/leases.ts";
import { CallMachine } from "../../calls/machine.ts";
import { recordAgentOutcome } from "../../calls/outcome.ts";
import type { Change } from "../../store/change.ts";
import type { CallRow, RequiredApprovers } from "../../store/rows.ts";
import { releaseHolder } from "./input.ts";

const SECOND_YES_LAPSED = "the yes to a second run was not used in time.";

/**
 * A revocation cancels its token's turns in later commits, and an expiry at the next sweep. This check is what keeps a
 * turn from going on, and a call from starting, in between.
 */
export async function cancelIfPrompterLeft(change: Change): Promise<void> {
  const hasLeft = await askerHasLeft(change, (await change.activeTurn()).prompted_by?.id);
  if (hasLeft) change.updateSession({ cancelling: 1, queue: "step" });
}

async function isAbandoned(change: Change): Promise<boolean> {
  await cancelIfPrompterLeft(change);
  return Boolean(change.session.cancelling);
}

function needsApprovalAnew(required: RequiredApprovers | null | undefined): string {
  const who = required ? required.to.join(" or ") : "a person";
  return `Not run: the settings changed while this call waited for a worker, and ${who} must allow it. ` +
    "If it is still needed, make the call anew.";
}

/** A call that does not start keeps its earlier run, if it has one: that is how it is known to have been started. */
async function stopped(change: Change, call: CallRow, obstacle: Obstacle): Promise<void> {
  const isOnOffer = call.run?.parked === "offered";
  const fail = (result: string): Promise<void> =>
    turnCalls.endWithoutRunning(change, call.id, { status: "failed", result });
  switch (obstacle.kind) {
    case "abandoned":
      return isOnOffer ? undefined : change.updateCall(call.id, { status: "allowed" });
    case "refused":
      return await turnCalls.refuse(change, call.id, obstacle);
    case "changed":
      return await fail(obstacle.result);
    case "lapsed":
      // A second run is not asked about anew, since its card would hide the first.
      if (obstacle.isSecondRun) return await fail(SECOND_YES_LAPSED);
      if (isOnOffer) return await recallCall(change, call, { mayHaveRun: Boolean(call.run!.after_loss) });
      return change.updateCall(call.id, { status: "proposed" });
    case "needs_consent":
      if (isOnOffer) return await fail(needsApprovalAnew(obstacle.ask.required));
      return change.updateCall(call.id, { status: "proposed" });
  }
}

function started(change: Change, call: CallRow): void {
  change.emit("tool_started", call.turn_id, { tool_call_id: call.id, name: call.name, arguments: argumentsOf(call) });
}

async function ended(
  change: Change,
  call: CallRow,
  { status, output }: Ending,
): Promise<void> {
  const { id, turn_id, name, result } = call;
  if (status === "succeeded" || status === "failed" || status === "denied") {
    const turn = await change.activeTurn();
    change.updateTurn(turn.id, { [`calls_${status}`]: turn[`calls_${status}`] + 1 });
  }
  releaseHolder(change);
  if (output) change.emit("tool_output", turn_id, { tool_call_id: id, text: output });
  change.emit("tool_completed", turn_id, { tool_call_id: id, name, status, result: result! });
  await recordAgentOutcome(change, call);
}

export const turnCalls: CallMachine = new CallMachine({ isAbandoned, started, stopped, ended });
