/** A turn whose call waits for input may have to go on in the process that holds that call open. */
import type { WaitingFor } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import type { SessionRow } from "../../store/rows.ts";

/** How long an answered turn is left to the process that holds its call open, in case that has died unseen. */
const LEAVE_TO_HOLDER_MS = 3000;

/** Call when a parked call goes on or ends. */
export function releaseHolder(change: Change): void {
  if (change.session.held_by) change.updateSession({ held_by: null });
}

/** Why this process should leave the turn to the one that holds its call open, or null. */
export function whyLeftToHolder(
  { held_by, ready_at }: Readonly<SessionRow>,
  presence: { id: string; isDead(processId: string): boolean },
  now: number,
): WaitingFor | null {
  if (!held_by || held_by === presence.id || presence.isDead(held_by)) return null;
  if (now >= ready_at! + LEAVE_TO_HOLDER_MS) return null;
  return { kind: "server", message: "The call that asked is open on another server.", until: null };
}
