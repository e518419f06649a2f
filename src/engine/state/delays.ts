import type { WaitingFor } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import type { Queue } from "../../store/rows.ts";
import { timestamp } from "../../support/clock.ts";

/** The ways in which a turn waits for something other than a person. Each gives up the claim, so it holds nothing. */

export const UNCLAIMED = { claimed_by: null, lease_until: null };

/** Puts the active turn at the back of `queue`, and says what it waits for. */
export function delayTurn(change: Change, queue: Queue, waiting_for: WaitingFor): void {
  change.updateSession({ ...UNCLAIMED, queue, waiting_for, ready_at: change.now });
  change.emit("turn_delayed", change.session.active_turn_id!, { waiting_for });
}

/**
 * Leaves the active turn until its next model call is due, and gives that time. A wait that the provider asked for
 * outlasts a restart. Our own backoff ends with one, since a restart is how a wrong setting gets mended.
 */
export async function sleepBeforeRetry(change: Change, ms: number, askedByProvider: boolean): Promise<string> {
  const dueAt = change.now + Math.ceil(ms);
  const until = timestamp(dueAt);
  const waiting_for: WaitingFor = { kind: "retry", message: "The model call failed, and will be tried again.", until };
  change.updateSession({ ...UNCLAIMED, waiting_for, ready_at: null });
  await change.setTimer(askedByProvider ? "retry_after" : "backoff", change.session.active_turn_id!, dueAt);
  return until;
}

/** Ends whatever delay the active turn is in, and leaves it ready. */
export async function endDelay(change: Change): Promise<void> {
  const { waiting_for, active_turn_id, ready_at } = change.session;
  if (waiting_for === null) return;
  if (waiting_for.kind === "retry") await change.clearTimers(active_turn_id!);
  change.updateSession({ waiting_for: null, queue: "step", ready_at: ready_at ?? change.now });
  // The end of a retry's wait needs no event: `provider_retry` gave its time.
  if (waiting_for.kind !== "retry") change.emit("turn_resumed", active_turn_id!, {});
}
