/** A request that ends without a yes, as its call's record and its reader are told of it. */
import type { Decision } from "../contract/mod.ts";
import type { StoredRequest } from "../store/rows.ts";
import type { NewDecision } from "./call.ts";

const EXPIRED = "nobody answered in time, and the request expired.";

export function decisionOf(closed: StoredRequest, decision: Decision["decision"], reason: string | null): NewDecision {
  return { by: closed.resolved_by!, surface: closed.surface!, decision, reason };
}

/** What the audit trail keeps as the reason for a denial or an expiry, and what the model is told of it. */
export function explainRefusal({ status, answer, resolved_by }: StoredRequest): { reason: string | null; why: string } {
  if (status === "expired") return { reason: EXPIRED, why: EXPIRED };
  const reason = answer?.reason?.trim() ? answer.reason : null;
  const who = resolved_by?.kind === "user" ? "denied by user." : "refused by rule.";
  return { reason, why: reason ? `${who} Reason: ${reason}` : who };
}
