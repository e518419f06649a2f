/** The requests that a turn opens for itself, and not for a call. It has one at a time. */
import { byRule, closeRequest } from "../../inbox/close.ts";
import type { Change } from "../../store/change.ts";
import type { StoredRequest } from "../../store/rows.ts";

export const NOBODY_TO_ALLOW = { decision: "deny", reason: "Nobody is there to allow it." } as const;

/** What the answers to one kind of them do. */
export interface TurnRequest {
  allow(change: Change): void;
  /** Ends the turn. */
  refuse(change: Change, closed: StoredRequest): Promise<void>;
}

export function stopWaiting(change: Change): void {
  change.updateTurn(change.session.active_turn_id!, { request_id: null });
}

/** For a request whose answer no longer matters. */
export async function withdrawTurnRequest(change: Change, request: StoredRequest): Promise<void> {
  await closeRequest(change, request, { status: "cancelled" });
  stopWaiting(change);
}

/** With nobody there the answer is always no. */
export async function denyUnattended(change: Change, request: StoredRequest, effect: TurnRequest): Promise<void> {
  const closed = await closeRequest(change, request, {
    status: "resolved",
    decider: byRule("unattended"),
    answer: NOBODY_TO_ALLOW,
  });
  stopWaiting(change);
  await effect.refuse(change, closed);
}

export async function waitForAnswer(change: Change, request: StoredRequest, effect: TurnRequest): Promise<void> {
  change.updateTurn(change.session.active_turn_id!, { request_id: request.id });
  if (change.session.unattended.includes(request.kind)) await denyUnattended(change, request, effect);
}
