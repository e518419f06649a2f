import type { Actor, Answer } from "../contract/mod.ts";
import { ownInbox } from "../store/addresses.ts";
import type { Change } from "../store/change.ts";
import type { StoredRequest } from "../store/rows.ts";
import { timestamp } from "../support/clock.ts";
import { auditClosing } from "./audit.ts";

/** Who decided, and where. */
export interface Decider {
  by: Actor;
  surface: string;
  isAdmin?: boolean;
}

export function byRule(name: string): Decider {
  return { by: { kind: "rule", name }, surface: "server" };
}

interface Resolution extends Partial<Pick<StoredRequest, "votes" | "redactions" | "rule">> {
  status: "resolved";
  decider: Decider;
  answer: Answer;
}

export type Closing = Resolution | { status: "expired"; decider: Decider } | { status: "cancelled" };

/** A verdict that asks nobody. */
export type Decided =
  & { by: string; rule?: string }
  & ({ kind: "run" } | { kind: "refuse" | "refused"; reason: string });

export function closingBy(verdict: Decided): Resolution & { rule: string | null } {
  const answer: Answer = verdict.kind === "run" ? { decision: "allow" } : {
    decision: "deny",
    reason: `${verdict.reason.replace(/^(the|it|its) /, (word) => word[0]!.toUpperCase() + word.slice(1))}.`,
  };
  return { status: "resolved", decider: byRule(verdict.by), answer, rule: verdict.rule ?? null };
}

/** Whether it is an outside approval that was allowed, and that nobody has claimed. Such a yes can still be ended. */
export function isUnusedYes(request: Pick<StoredRequest, "origin" | "kind" | "answer" | "claimed_at">): boolean {
  const { origin, kind, answer, claimed_at } = request;
  return origin === "outside" && kind === "approval" && answer?.decision === "allow" && claimed_at === null;
}

/** Puts a request into the own inbox of whoever decides it, so that they still see it after they leave a group. */
export function keptBy(
  { log }: Change,
  { addressees }: StoredRequest,
  decider: Decider | null,
): { addressees: string[] } | null {
  const id = decider?.by.person_id;
  return id && id !== log.owner ? { addressees: [...new Set([...addressees, ownInbox(id)])] } : null;
}

/**
 * The only way in which a request stops being pending, or loses its unused yes. Gives the closed request, which the
 * caller must hand to its origin in this same change, unless the caller is that origin.
 */
export async function closeRequest(change: Change, request: StoredRequest, closing: Closing): Promise<StoredRequest> {
  const voids = isUnusedYes(request);
  if (request.status !== "pending" && !voids) throw new Error(`The request ${request.id} is already closed.`);
  const decider = "decider" in closing ? closing.decider : null;
  const patch = {
    status: closing.status,
    answer: "answer" in closing ? closing.answer : null,
    resolved_by: decider?.by ?? null,
    surface: decider?.surface ?? null,
    closed_at: change.now,
    ...keptBy(change, request, decider),
    ..."votes" in closing && { votes: closing.votes },
    ..."rule" in closing && { rule: closing.rule },
    ..."redactions" in closing && { redactions: closing.redactions },
    ...voids && { voided: { by: request.resolved_by, at: timestamp(request.closed_at!) }, restored_yes: 0 },
  };
  if (request.expires_at !== null || request.routing) await change.clearTimers(request.id);
  const closed = change.updateRequest("request_closed", request, patch);
  auditClosing(change, closed);
  return closed;
}
