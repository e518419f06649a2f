import type { Actor, Answer, Vote } from "../contract/mod.ts";
import type { Change } from "../store/change.ts";
import { nextInboxSeq, updateRequest } from "../store/requests.ts";
import type { StoredRequest } from "../store/rows.ts";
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

export type Closing =
  | { status: "resolved"; decider: Decider; answer: Answer; votes?: Vote[] }
  | { status: "expired"; decider: Decider }
  | { status: "cancelled" };

/**
 * The only way in which a request stops being pending. Gives the closed request, which the caller must hand to its
 * origin in this same change, unless the caller is that origin.
 */
export async function closeRequest(change: Change, request: StoredRequest, closing: Closing): Promise<StoredRequest> {
  if (request.status !== "pending") throw new Error(`The request ${request.id} is already closed.`);
  const decider = "decider" in closing ? closing.decider : null;
  const patch = {
    status: closing.status,
    version: await nextInboxSeq(change.db),
    answer: "answer" in closing ? closing.answer : null,
    resolved_by: decider?.by ?? null,
    surface: decider?.surface ?? null,
    closed_at: change.now,
    ..."votes" in closing && { votes: closing.votes },
  };
  await updateRequest(change.db, request, patch);
  if (request.expires_at !== null || request.routing) await change.clearTimers(request.id);
  const closed = { ...request, ...patch };
  change.emitForRequest("request_closed", closed);
  auditClosing(change, closed);
  return closed;
}
