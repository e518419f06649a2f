import { LIMITS } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import type { ClaimRow } from "../../store/claims.ts";
import type { Toolbox } from "../../tools/tool.ts";
import { UNCLAIMED } from "../state/delays.ts";
import { countTakeover } from "../state/takeovers.ts";
import { discardDraft } from "../state/turns.ts";
import type { Presence } from "./presence.ts";

/** A claim that nobody is acting on. */
export interface AbandonedClaim extends ClaimRow {
  /** "own": this process left it, when a commit failed. "lapsed": its process is silent, and may yet renew it. */
  cause: "own" | "dead" | "lapsed";
  /** Whether its process had more claims than one group of suspects. */
  amongMany: boolean;
}

/** `isRunning` says whether this process has a runner for a session. Cancels come first. */
export function abandonedClaims(
  claims: ClaimRow[],
  presence: Presence,
  now: number,
  isRunning: (sessionId: string) => boolean,
): AbandonedClaim[] {
  const abandoned: AbandonedClaim[] = [];
  for (const [processId, ofProcess] of Map.groupBy(claims, ({ claimed_by }) => claimed_by!)) {
    const cause = processId === presence.id ? "own" : presence.isDead(processId) ? "dead" : "lapsed";
    for (const claim of ofProcess) {
      if (cause === "own" ? isRunning(claim.id) : cause === "lapsed" && claim.lease_until! > now) continue;
      abandoned.push({ ...claim, cause, amongMany: ofProcess.length > LIMITS.suspectTurns });
    }
  }
  return abandoned.sort((a, b) => b.cancelling - a.cancelling);
}

/** Frees the turn of an abandoned claim, unless that has been taken over or renewed since it was read. */
export async function freeAbandoned(
  change: Change,
  toolbox: Toolbox,
  { claimed_by, epoch, cause, amongMany }: AbandonedClaim,
): Promise<void> {
  const { session } = change;
  if (session.claimed_by !== claimed_by || session.epoch !== epoch) return;
  if (cause === "lapsed" && session.lease_until! > change.now) return;
  change.updateSession(UNCLAIMED);
  discardDraft(change);
  if (cause !== "own") await countTakeover(change, toolbox, amongMany);
}
