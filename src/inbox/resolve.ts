import { type Answer, type InboxRequest, invalid, Problem } from "../contract/mod.ts";
import type { Decider } from "../engine/state/calls.ts";
import { settle } from "../engine/state/turns.ts";
import { earlierUse, type IdempotencyKey, useKey } from "../store/idempotency.ts";
import { getRequest, type ListedRequest } from "../store/requests.ts";
import type { Db } from "../store/schema.ts";
import { getSession } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import { requestView } from "../store/views.ts";
import { readScope } from "../tools/examine.ts";
import type { Scope, Toolbox } from "../tools/tool.ts";
import { acceptRequest, expireRequests, isOverdue, refuseRequest } from "./close.ts";
import type { Acceptance } from "./kind.ts";
import { kindOf } from "./kinds/mod.ts";

function alreadyClosed(row: ListedRequest): Problem {
  const verb = row.answer?.decision === "deny" ? "denied" : row.answer?.decision === "allow" ? "allowed" : "answered";
  const how = row.status === "resolved"
    ? `was already ${verb} by ${row.resolved_by?.name}`
    : `is already ${row.status}`;
  return new Problem(409, "already_closed", `The request ${how}.`, { request: requestView(row, row) });
}

/** A closed request is a conflict, unless this is a repeat of the very answer that closed it. */
async function closedReply(db: Db, row: ListedRequest, key?: IdempotencyKey): Promise<InboxRequest | Problem> {
  return key && await earlierUse(db, key) ? requestView(row, row) : alreadyClosed(row);
}

/** Null for a denial. */
async function check(row: ListedRequest, answer: Answer, scope: Scope, toolbox: Toolbox): Promise<Acceptance | null> {
  const kind = kindOf(row);
  const denial = answer.decision === "deny";
  const fields: string[] = ["decision", "reason", ...kind.fields];
  const stray = Object.keys(answer).find((field) => !fields.includes(field) && answer[field as "scope"] !== "once");
  if (stray) throw invalid(stray, `is not part of an answer to a request of kind ${row.kind}`);
  if (denial && answer.scope === "session") throw invalid("scope", 'cannot be "session" with a denial');
  return denial ? null : await kind.accept(row, answer, scope, toolbox);
}

/**
 * The one place where an answer wins. The request is read again under the session's lock, and the commit that closes
 * it also makes its turn runnable.
 */
export async function resolveRequest(
  { store, toolbox }: { store: Store; toolbox: Toolbox },
  id: string,
  answer: Answer,
  decider: Decider,
  key?: IdempotencyKey,
): Promise<InboxRequest> {
  const seen = await store.read(async (db) => {
    const row = await getRequest(db, id);
    if (row.status !== "pending") return { closed: await closedReply(db, row, key) };
    return { row, scope: await readScope(db, toolbox.host, await getSession(db, row.session_id)) };
  });
  let reply = seen.closed;
  if (seen.row) {
    const acceptance = await check(seen.row, answer, seen.scope, toolbox);
    reply = await store.change(seen.row.session_id, async (change) => {
      const row = await getRequest(change.db, id);
      if (row.status !== "pending") return await closedReply(change.db, row, key);
      const late = isOverdue(row, change.now);
      if (late) await expireRequests(change);
      else if (acceptance) await acceptRequest(change, row, decider, answer, acceptance);
      else await refuseRequest(change, row, decider, answer);
      await settle(change);
      if (late) return alreadyClosed(await getRequest(change.db, id));
      await useKey(change.db, key, id, change.now);
      return requestView(row, row);
    });
  }
  if (reply instanceof Problem) throw reply;
  return reply!;
}
