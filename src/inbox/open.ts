import type { RequestKind } from "../contract/mod.ts";
import type { Change } from "../store/change.ts";
import type { OutsideFields, RequestSource, StoredRequest } from "../store/rows.ts";
import type { Ask } from "./ask.ts";
import { auditClosing, auditRequest } from "./audit.ts";
import { closingBy, type Decided } from "./close.ts";
import { isBackends, isForUsers } from "./end-user.ts";
import { addressedTo, firstRouting, setApproverTimers } from "./routing.ts";

const NOT_FILED: OutsideFields = {
  filed_by: null,
  requested_by: null,
  on_behalf_of: null,
  gateway: null,
  key_hash: null,
  content_hash: null,
  callback_url: null,
  metadata: null,
  attachments: null,
  redactions: null,
  claimed_at: null,
  outcome: null,
};

/** The kinds whose yes is used later, by a claim or by a call's start. Any other answer takes effect in its commit. */
const USED_LATER: RequestKind[] = ["approval", "recovery", "install"];

/** Where both the asker and an entry say, the shorter holds. */
function validMs({ kind, validSeconds, required }: Ask, timeoutSeconds: number): number | null {
  const limit = required?.valid_seconds;
  const seconds = limit ? Math.min(limit, validSeconds || limit) : validSeconds ?? timeoutSeconds;
  return USED_LATER.includes(kind) && Math.ceil(seconds * 1000) || null;
}

/** A pending request, less what only the commit that opens it can give it. */
export function newRequest(
  source: RequestSource & Partial<OutsideFields>,
  ask: Ask,
  timeoutSeconds: number,
  now: number,
): Omit<StoredRequest, "id" | "session_id" | "position" | "version"> {
  return {
    ...NOT_FILED,
    ...source,
    kind: ask.kind,
    status: "pending",
    created_at: now,
    closed_at: null,
    expires_at: timeoutSeconds > 0 ? now + Math.ceil(timeoutSeconds * 1000) : null,
    valid_ms: validMs(ask, timeoutSeconds),
    voided: null,
    restored_from: null,
    restored_yes: 0,
    surface: null,
    resolved_by: null,
    summary: ask.title,
    context: ask.context ?? null,
    body: ask.body ?? null,
    body_format: ask.bodyFormat ?? "markdown",
    reason: ask.reason,
    offer: ask.offer ?? null,
    routing: null,
    rule: ask.rule ?? null,
    votes: [],
    addressees: [],
    for_user: 0,
    answer: null,
    detail: ask.detail,
  };
}

/** Puts a request in the inbox. With a `timeoutSeconds` of 0 it waits for ever. */
export async function openRequest(
  change: Change,
  source: RequestSource & Partial<OutsideFields>,
  ask: Ask,
  timeoutSeconds: number,
): Promise<StoredRequest> {
  const { on_behalf_of } = change.session;
  const pending = newRequest({ on_behalf_of, ...source }, ask, timeoutSeconds, change.now);
  const isUsers = isBackends(change.log) && isForUsers(ask.kind, Boolean(ask.required));
  const { routing, addressees } = ask.required
    ? await firstRouting(change, pending, ask.required)
    : { routing: null, addressees: await addressedTo(change, pending, !isUsers && ask.addressees || []) };
  const request = change.addRequest({
    ...pending,
    id: change.newId("req"),
    session_id: change.log.id,
    restored_from: change.log.restored?.from ?? null,
    routing,
    addressees,
    for_user: Number(isUsers),
  });
  // This change may go on to read them.
  await change.blobs.write();
  if (request.expires_at !== null) await change.setTimer("request_expiry", request.id, request.expires_at);
  if (routing) await setApproverTimers(change, request.id, routing);
  const asker = change.actor ?? (await change.turn())?.prompted_by;
  auditRequest(change, request, { type: "request_opened", actor: asker, reason: ask.title });
  return request;
}

/** Stores a request that a rule has decided as it came in. It was never open, so its one event is that of its closing. */
export async function storeDecided(
  change: Change,
  source: RequestSource & Partial<OutsideFields>,
  ask: Ask,
  timeoutSeconds: number,
  verdict: Decided,
): Promise<StoredRequest> {
  const { decider, answer, rule } = closingBy(verdict);
  const asked = newRequest(source, ask, timeoutSeconds, change.now);
  const request = change.addRequest({
    ...asked,
    addressees: await addressedTo(change, asked, ask.addressees ?? []),
    id: change.newId("req"),
    session_id: change.log.id,
    status: "resolved",
    closed_at: change.now,
    resolved_by: decider.by,
    surface: decider.surface,
    answer,
    rule,
  });
  await change.blobs.write();
  auditRequest(change, request, { type: "request_opened", reason: ask.title });
  auditClosing(change, request);
  return request;
}
