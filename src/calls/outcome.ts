/** What became of an allowed call, as its request and the audit log say it, whoever produced the call. */
import type { Actor, RequestOutcome } from "../contract/mod.ts";
import { auditRequest } from "../inbox/audit.ts";
import type { Change } from "../store/change.ts";
import type { CallRow, StoredRequest } from "../store/rows.ts";
import { timestamp } from "../support/clock.ts";

function exitCodeIn(result: unknown): { exit_code?: number } {
  const exit_code = (result as { exit_code?: unknown } | null)?.exit_code;
  return Number.isInteger(exit_code) ? { exit_code: exit_code as number } : {};
}

/** Of the result, the audit log gets only a command's exit code. */
export function recordOutcome(
  change: Change,
  request: StoredRequest,
  { status, result }: Omit<RequestOutcome, "at">,
  actor: Actor | null | undefined = change.actor,
): void {
  change.updateRequest("request_updated", request, { outcome: { status, result, at: timestamp(change.now) } });
  auditRequest(change, request, { type: "outcome_reported", actor, arguments: { status, ...exitCodeIn(result) } });
}

/**
 * Tells the request that last allowed a call of our agent how it ended. Those who answer need not be able to read the
 * session, so of the result they get only a command's exit code. The actor is whoever prompted the turn.
 */
export async function recordAgentOutcome(change: Change, call: CallRow): Promise<void> {
  const { name, decisions, status, result, run } = call;
  const id = decisions.findLast(({ decision, request_id }) => decision === "allow" && request_id)?.request_id;
  if (!id) return;
  const request = await change.requests.get(id);
  const code = name === "run_shell" ? /^\{"exit_code":(\d+)/.exec(result!) : null;
  const exit = code && { exit_code: Number(code[1]) };
  if (request.kind === "approval" || request.kind === "recovery") {
    const at = timestamp(change.now);
    const outcome = { status: status === "succeeded" ? status : "failed", result: exit, at } as const;
    const patch = { claimed_at: run?.started_at ?? null, outcome: status === "unknown" ? null : outcome };
    change.updateRequest("request_updated", request, patch);
  }
  const actor = (await change.turn())?.prompted_by;
  auditRequest(change, request, { type: "outcome_reported", actor, arguments: { status, ...exit } });
}
