import { callEnded } from "../../calls/call.ts";
import { neverClaimed } from "../../calls/leases.ts";
import { LIMITS } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import type { CallRow, SessionRow } from "../../store/rows.ts";
import { withdrawTurnRequest } from "../answers/turn-request.ts";
import { turnCalls } from "./calls.ts";
import { endDelay, UNCLAIMED } from "./delays.ts";
import { nextStep, type TurnState } from "./next-step.ts";
import { completeWithOutput } from "./output.ts";
import { endTurn, failTurn } from "./turns.ts";

export function needsClaim(session: Readonly<SessionRow>): boolean {
  return session.ready_at !== null && session.claimed_by === null;
}

/** Null if the session has no active turn. */
export async function readTurnState(change: Change): Promise<TurnState | null> {
  const turn = await change.turn();
  return turn && { session: change.session, turn, calls: await change.calls() };
}

async function cancelTurn(change: Change, { turn, calls }: TurnState): Promise<void> {
  // Any other call that was started ends with its outcome unknown.
  const next = calls.find((call) => !callEnded(call));
  if (next && neverClaimed(next)) {
    await turnCalls.end(change, next.id, { status: "cancelled", result: "Not run: the turn was cancelled." });
  }
  await endTurn(change, turn.id, { status: "cancelled" });
}

/** The turn stays "running", since "waiting" means that a person is needed, but it is neither claimed nor ready. */
function waitForWorker(change: Change, { turn }: TurnState, { name, run }: CallRow): void {
  const message = run!.parked === "claimed" ? `A worker is running ${name}.` : `No worker has claimed ${name} yet.`;
  const earlier = change.session.waiting_for;
  if (earlier?.message === message) return;
  if (turn.status !== "running") change.updateTurn(turn.id, { status: "running" });
  const waiting_for = { kind: "worker", message, until: null } as const;
  change.updateSession({ ...UNCLAIMED, status: "running", ready_at: null, queue: "step", waiting_for });
  if (earlier?.kind !== "worker") change.emit("turn_delayed", turn.id, { waiting_for });
}

/**
 * Takes the steps that need no work outside the database, and makes the statuses agree with what comes next. So a
 * waiting turn is never claimed, and an answered one is always ready.
 *
 * `Claim.commit` and `Scheduler.change` end every change with this, so nothing else has to call it.
 */
export async function settle(change: Change): Promise<void> {
  const state = await readTurnState(change);
  if (!state) return;
  const { turn } = state;
  const step = nextStep(state);
  if (step.kind === "wait_for_worker") return waitForWorker(change, state, step.call);
  const { kind } = step;
  if (kind !== "cancel" && change.session.waiting_for?.kind === "worker") await endDelay(change);
  if (kind === "collect" && turn.request_id) {
    // A cancel has to stop the call before it can end the turn. Nobody is asked meanwhile whether the turn may go on.
    await withdrawTurnRequest(change, await change.requests.get(turn.request_id));
  }
  if (kind === "cancel") {
    await cancelTurn(change, state);
  } else if (kind === "complete") {
    await completeWithOutput(change);
  } else if (kind === "out_of_steps") {
    const message = `The turn reached its limit of ${LIMITS.stepsPerTurn} model calls. Send a prompt to go on.`;
    await failTurn(change, { code: "max_steps", message });
  } else if (kind === "wait" && turn.status !== "waiting") {
    change.updateTurn(turn.id, { status: "waiting" });
    change.updateSession({ ...UNCLAIMED, status: "waiting", ready_at: null });
  } else if (kind !== "wait" && turn.status === "waiting") {
    change.updateTurn(turn.id, { status: "running" });
    change.updateSession({ status: "running", ready_at: change.now });
  }
}
