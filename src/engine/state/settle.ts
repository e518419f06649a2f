import { LIMITS } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import type { SessionRow } from "../../store/rows.ts";
import { UNCLAIMED } from "./delays.ts";
import { nextStep, type TurnState } from "./next-step.ts";
import { endTurn, failTurn } from "./turns.ts";

export function needsClaim(session: Readonly<SessionRow>): boolean {
  return session.ready_at !== null && session.claimed_by === null;
}

/** Null if the session has no active turn. */
export async function readTurnState(change: Change): Promise<TurnState | null> {
  const turn = await change.turn();
  return turn && { session: change.session, turn, calls: await change.calls() };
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
  const { kind } = nextStep(state);
  if (kind === "cancel") {
    await endTurn(change, turn.id, { status: "cancelled" });
  } else if (kind === "out_of_steps") {
    const message = `The turn reached its limit of ${LIMITS.stepsPerTurn} model calls. Send a prompt to go on.`;
    await failTurn(change, { code: "max_steps", message });
  } else if (kind === "wait" && turn.status !== "waiting") {
    await change.updateTurn(turn.id, { status: "waiting" });
    change.updateSession({ ...UNCLAIMED, status: "waiting", ready_at: null });
  } else if (kind !== "wait" && turn.status === "waiting") {
    await change.updateTurn(turn.id, { status: "running" });
    change.updateSession({ status: "running", ready_at: change.now });
  }
}
