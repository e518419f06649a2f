import type { HistoryOutcome } from "../../contract/mod.ts";
import type { PastDecision } from "../../store/decisions.ts";

/** An outside claim has no lease, so only its age suggests that its claimant has died. */
const CLAIM_RUNS_MS = 3_600_000;

const BY_STATUS = new Map<unknown, HistoryOutcome>([
  ["proposed", "never_run"],
  ["denied", "never_run"],
  ["allowed", "running"],
  ["started", "running"],
  ["succeeded", "succeeded"],
  ["failed", "failed"],
]);

/** A call that is stopped by its last checks has failed too, and only its result tells it apart. */
function outcomeOfCall({ status, result }: NonNullable<PastDecision["call"]>): HistoryOutcome {
  if (status !== "unknown" && result?.startsWith("Not run")) return "never_run";
  return BY_STATUS.get(status) ?? "unknown";
}

/** How the action ended that a decision was about. Null if it was about none. */
export function outcomeOf(
  { entry, request, call, reported, isOvertaken }: PastDecision,
  now: number,
): HistoryOutcome | null {
  const isAction = request
    ? ["approval", "recovery"].includes(request.kind) && request.origin !== "turn"
    : entry.call || reported || !entry.request_id;
  if (!isAction) return null;
  if (entry.decision !== "allow") return request?.kind === "recovery" ? "unknown" : "never_run";
  if (request?.outcome) return request.claimed_at === null ? "never_run" : request.outcome.status;
  if (request?.origin === "outside") {
    if (request.answer?.decision !== "allow") return "never_run";
    // An asker may act on a yes without claiming it.
    if (request.claimed_at === null) return "unclaimed";
    return now - request.claimed_at < CLAIM_RUNS_MS ? "running" : "unknown";
  }
  if (reported) return BY_STATUS.get(reported) ?? "unknown";
  if (!call || call.status === "unknown") return "unknown";
  return isOvertaken ? "never_run" : outcomeOfCall(call);
}
