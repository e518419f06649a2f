import { type Answer, type InboxRequest, Problem } from "../contract/mod.ts";
import type { Change } from "../store/change.ts";
import { earlierUse, type IdempotencyKey, useKey } from "../store/idempotency.ts";
import { getRequest, getStoredRequest, type ListedRequest } from "../store/requests.ts";
import type { StoredRequest } from "../store/rows.ts";
import type { Db } from "../store/schema.ts";
import { requestView } from "../store/views.ts";
import { closeRequest, type Decider } from "./close.ts";
import { expireRequest, isOverdue } from "./expiry.ts";
import type { Inbox } from "./inbox.ts";
import { checkAnswer } from "./kinds/mod.ts";

export function alreadyClosed(row: ListedRequest): Problem {
  const verb = row.answer?.decision === "deny" ? "denied" : row.answer?.decision === "allow" ? "allowed" : "answered";
  const how = row.status === "resolved"
    ? `was already ${verb} by ${row.resolved_by?.name}`
    : `is already ${row.status}`;
  return new Problem(409, "already_closed", `The request ${how}.`, { request: requestView(row, row) });
}

/** A closed request is a conflict, unless this is a repeat of the very answer that closed it. */
async function repeatedAnswer(db: Db, closed: ListedRequest, key?: IdempotencyKey): Promise<InboxRequest> {
  if (key && await earlierUse(db, key)) return requestView(closed, closed);
  throw alreadyClosed(closed);
}

/** A member may not raise a budget, and allowing more of one would be that. */
function refuseOwnBudget({ session }: Change, { kind }: StoredRequest, { by, isAdmin }: Decider): void {
  if (kind !== "budget" || isAdmin || !by.person || by.person !== session.owner) return;
  throw new Problem(403, "not_an_approver", "Only an admin can give your session more budget. You can still deny it.");
}

/**
 * The one place where an answer wins. The request is read again under its session's lock, and the commit that closes
 * it also hands the answer to its origin.
 */
export async function resolveRequest(
  inbox: Inbox,
  id: string,
  answer: Answer,
  decider: Decider,
  key?: IdempotencyKey,
): Promise<InboxRequest> {
  const seen = await inbox.store.read((db) => getRequest(db, id));
  if (seen.status !== "pending") return await inbox.store.read((db) => repeatedAnswer(db, seen, key));

  await checkAnswer(seen, answer);
  const origin = inbox.origins[seen.origin];
  const handOver = answer.decision === "deny" ? origin.refuse : await origin.accept(seen, answer);

  const reply = await inbox.changes.change(seen.session_id, async (change) => {
    const request = await getStoredRequest(change.db, id);
    if (request.status !== "pending") return await repeatedAnswer(change.db, await getRequest(change.db, id), key);
    if (isOverdue(request, change.now)) {
      await expireRequest(inbox, change, id);
      // Returned and not thrown, since a throw would undo the expiry.
      return alreadyClosed(await getRequest(change.db, id));
    }
    if (answer.decision !== "deny") refuseOwnBudget(change, request, decider);
    const closed = await closeRequest(change, request, { status: "resolved", decider, answer });
    await handOver(change, closed);
    await useKey(change.db, key, id, change.now);
    return requestView({ ...closed, arguments: seen.arguments, detail: seen.detail, answer }, change.session);
  }, decider.by);
  if (reply instanceof Problem) throw reply;
  return reply;
}
