import { type Answer, type InboxRequest, Problem } from "../contract/mod.ts";
import type { Change } from "../store/change.ts";
import { earlierUse, type IdempotencyKey, useKey } from "../store/idempotency.ts";
import { isWhole, type ListedRequest, loadContent } from "../store/requests.ts";
import type { StoredRequest } from "../store/rows.ts";
import type { Db } from "../store/schema.ts";
import { requestView } from "../store/views.ts";
import { closeRequest, type Decider, isUnusedYes, keptBy } from "./close.ts";
import { expireRequest, isOverdue } from "./expiry.ts";
import type { Inbox } from "./inbox.ts";
import { judgeAgain } from "./judge-again.ts";
import { checkAnswer } from "./kinds/mod.ts";
import { readRequest } from "./list.ts";
import { checkEdit, editIn } from "./quorum.ts";
import { redactAnswer } from "./redact.ts";
import { countVote, requireAddressee, requireConsenter } from "./votes.ts";

export function alreadyClosed(row: ListedRequest): Problem {
  const verb = row.answer?.decision === "deny" ? "denied" : row.answer?.decision === "allow" ? "allowed" : "answered";
  const how = row.status === "resolved"
    ? `was already ${verb} by ${row.resolved_by?.person ?? row.resolved_by?.name}`
    : `is already ${row.status}`;
  return new Problem(409, "already_closed", `The request ${how}.`, { request: requestView(row, row) });
}

/** Stands for the request in the record of an Idempotency-Key whose answer was a vote that did not close it. */
const A_VOTE = "vote";

/** A closed request is a conflict, unless this is a repeat of the very answer that closed it. */
async function repeatedAnswer(db: Db, closed: ListedRequest, key?: IdempotencyKey): Promise<InboxRequest> {
  if (key && await earlierUse(db, key) === closed.id) return requestView(closed, closed);
  throw alreadyClosed(closed);
}

/** The request as this change has it, with its large content. */
async function wholeRequest(change: Change, id: string): Promise<ListedRequest> {
  const { title, workspace, owner, owner_name } = change.log;
  return await loadContent(change.db, { ...await change.requests.get(id), title, workspace, owner, owner_name });
}

/**
 * One that this process left pending is taken to be so still, since the commit of the answer finds out. That will not
 * do for a denial, which takes back a yes that came before it, and loses to one that races it.
 */
async function requestToAllow({ store }: Inbox, id: string): Promise<ListedRequest> {
  const request = store.remembered.request(id);
  if (request?.status !== "pending" || !isWhole(request)) return await readRequest(store, id);
  const { title, workspace, owner, owner_name } = store.remembered.log(request.session_id)!.session;
  return { ...request, title, workspace, owner, owner_name };
}

/**
 * The one place where an answer wins. The request is read again under its session's lock, and the commit that closes
 * it also hands the answer to its origin. A yes that is short of the quorum gives the request still pending. A denial
 * of an outside request that has already been allowed takes that yes back, unless it has been claimed.
 */
export async function resolveRequest(
  inbox: Inbox,
  id: string,
  given: Answer,
  decider: Decider,
  key?: IdempotencyKey,
): Promise<InboxRequest> {
  const isDenial = given.decision === "deny";
  let seen = await (isDenial ? readRequest(inbox.store, id) : requestToAllow(inbox, id));
  // The policy may be newer than the request, or another server's.
  if (seen.status === "pending" && !isDenial && await judgeAgain(inbox, seen)) {
    seen = await readRequest(inbox.store, id);
  }
  const takesBack = isDenial && isUnusedYes(seen);
  const takesAnswer = (request: StoredRequest): boolean =>
    request.status === "pending" || (takesBack && isUnusedYes(request));
  if (!takesAnswer(seen)) return await inbox.store.read((db) => repeatedAnswer(db, seen, key));

  await checkAnswer(seen, given);
  const { answer, redactions } = redactAnswer(inbox.redactor, seen, given);
  const origin = inbox.origins[seen.origin];
  const deliverAnswer = isDenial ? origin.refuse : await origin.accept(seen, answer);
  const edit = !isDenial && editIn(seen, answer) && { answer, redactions: redactions ?? null };
  const judgeEdit = edit ? await inbox.examine(seen, edit) : undefined;
  const content = { arguments: seen.arguments, detail: seen.detail };

  const reply = await inbox.changes.change(seen.session_id, async (change) => {
    const request = await change.requests.get(id);
    if (!takesAnswer(request)) return await repeatedAnswer(change.db, await wholeRequest(change, id), key);
    if (isOverdue(request, change.now)) {
      await expireRequest(inbox, change, id);
      // Returned and not thrown, since a throw would undo the expiry.
      return alreadyClosed(await wholeRequest(change, id));
    }
    const isRepeat = key && (request.routing || change.isRetry) && await earlierUse(change.db, key);
    if (isRepeat) return requestView({ ...request, ...content, answer: null }, change.session);

    await requireAddressee(change, request, decider);
    if (!isDenial) {
      await requireConsenter(change, request, decider, inbox.policy.current.approvers);
      checkEdit(request, answer, judgeEdit?.() ?? null);
    }
    const tally = request.routing && await countVote(change, request, request.routing, answer, decider);
    if (tally && !tally.isFinal) {
      const patch = { ...tally.patch, ...keptBy(change, request, decider) };
      const amended = change.updateRequest("request_updated", request, patch, "vote");
      await useKey(change.db, key, A_VOTE, change.now);
      return requestView({ ...amended, ...content, answer: null }, change.session);
    }
    const closed = await closeRequest(change, request, {
      status: "resolved",
      decider,
      answer,
      ...redactions && { redactions },
      ...tally && { votes: tally.patch.votes },
    });
    await deliverAnswer(change, closed);
    await useKey(change.db, key, id, change.now);
    return requestView({ ...closed, ...content, answer }, change.session);
  }, decider.by);
  if (reply instanceof Problem) throw reply;
  return reply;
}
