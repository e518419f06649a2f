/** Whether a call that was once allowed may be run now. */
import type { Decision } from "../contract/mod.ts";
import { hasLapsed } from "../inbox/expiry.ts";
import { hasQuorum } from "../inbox/quorum.ts";
import type { Refusal, Verdict } from "../inbox/verdict.ts";
import type { Ask } from "../inbox/ask.ts";
import { REVIEWER } from "../policy/reviewer.ts";
import type { Change } from "../store/change.ts";
import type { Binding, CallRow, RequiredApprovers, StoredRequest } from "../store/rows.ts";
import { guardToken, isRevoked } from "../store/tokens.ts";
import { timestamp } from "../support/clock.ts";
import { mayHaveRun } from "./leases.ts";

/** Why a call may not be run. */
export type Obstacle =
  /** Whoever asked for it has gone, or has called it off. */
  | { kind: "abandoned" }
  | ({ kind: "refused" } & Omit<Refusal, "kind">)
  /** Its yes was not used in time, or comes from a restored backup. */
  | { kind: "lapsed"; isSecondRun: boolean }
  /** The rule or the grant that allowed it has gone, or other people must allow it now. */
  | { kind: "needs_consent"; ask: Ask }
  /** It would not do what was shown. */
  | { kind: "changed"; result: string };

/** The request by which the call was last decided, if there was one. */
export async function lastRequestOf({ requests }: Change, { decisions }: CallRow): Promise<StoredRequest | null> {
  const id = decisions.at(-1)?.request_id;
  return id ? await requests.get(id) : null;
}

/** The votes before the last decided the call just as much as the answer that closed its request. */
export function earlierVotes({ id, votes }: StoredRequest): Decision[] {
  return votes.slice(0, -1).map((vote) => ({ ...vote, request_id: id }));
}

/** What the yes that closed a request adds to its call. The yes is only as good as long as the request says. */
export function yesOf(closed: StoredRequest): { decisions: Decision[]; yes: Binding["yes"] } {
  const { id: request_id, resolved_by, surface, answer, closed_at, restored_yes, valid_ms } = closed;
  const last = {
    by: resolved_by!,
    surface: surface!,
    reason: answer?.reason ?? null,
    request_id,
    at: timestamp(closed_at!),
  };
  return {
    decisions: [...earlierVotes(closed), { decision: "allow", ...last }],
    yes: restored_yes ? "void" : valid_ms === null ? undefined : "limited",
  };
}

async function yesHasLapsed(change: Change, call: CallRow): Promise<boolean> {
  const yes = call.binding?.yes;
  return yes === "void" || (yes === "limited" && hasLapsed((await lastRequestOf(change, call))!, change.now));
}

/** The entry may have been given its limit after the yes. A call that is in mid-run has used its yes. */
function isTooOld(
  { now }: Change,
  { run }: CallRow,
  { closed_at }: StoredRequest,
  required: RequiredApprovers,
): boolean {
  return run?.parked !== "answered" && closed_at! + (required.valid_seconds ?? Infinity) * 1000 <= now;
}

/**
 * Whether someone who saw this very call allowed it, as opposed to a rule or a grant, which may since have gone. The
 * reviewer's word counts only while the policy still leaves the call to it. Where the policy names approvers, the
 * request by which the call was last decided must have had their quorum.
 */
async function hasConsent(change: Change, call: CallRow, verdict: Verdict): Promise<boolean> {
  if (verdict.kind === "ask") {
    // The sandbox has gone since the card was shown, which makes it another act.
    if ("unconfined" in verdict.ask.detail && !call.binding?.unconfined) return false;
    const { required } = verdict.ask;
    const request = required && await lastRequestOf(change, call);
    if (required) return Boolean(request && hasQuorum(request, required) && !isTooOld(change, call, request, required));
  }
  const last = call.decisions.at(-1);
  if (last?.decision !== "allow") return false;
  return last.by.kind === "user" || (last.by.name === REVIEWER && verdict.kind === "ask" && verdict.reviewable);
}

/** A call that is "started" here is on offer, or has had a start that took no effect. */
function wouldRunAgain(call: CallRow): boolean {
  if (call.status === "allowed") return mayHaveRun(call);
  return call.claimant !== null || Boolean(call.run?.after_loss);
}

/**
 * Whether the token that asked has expired or been revoked. If it has not, the commit makes sure of that again, since a
 * change that holds no lock can be overtaken by a revocation.
 */
export async function askerHasLeft(change: Change, tokenId: string | undefined): Promise<boolean> {
  if (await isRevoked(change.db, tokenId, change.now)) return true;
  change.lastWrites.push(() => guardToken(change.db, tokenId));
  return false;
}

/** `verdict` is the policy's present one. `changed` says how the call differs from what was shown, if it does. */
export async function obstacleTo(
  change: Change,
  call: CallRow,
  verdict: Verdict,
  changed?: string | null,
): Promise<Obstacle | null> {
  if (verdict.kind === "refuse") return { ...verdict, kind: "refused" };
  if (await yesHasLapsed(change, call)) {
    const isSecondRun = wouldRunAgain(call);
    return isSecondRun || verdict.kind === "ask" ? { kind: "lapsed", isSecondRun } : null;
  }
  if (await hasConsent(change, call, verdict)) return changed ? { kind: "changed", result: changed } : null;
  return verdict.kind === "ask" ? { kind: "needs_consent", ask: verdict.ask } : null;
}
