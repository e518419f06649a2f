import type { RequestContext, RequestKind } from "../contract/mod.ts";
import type { Change } from "../store/change.ts";
import { insertRequest, nextInboxSeq } from "../store/requests.ts";
import type { Demand, Filing, Offer, RequestSource, StoredRequest } from "../store/rows.ts";
import { auditRequest } from "./audit.ts";
import { newRouting, setRoutingTimers } from "./routing.ts";

/** What to put before a person. */
export interface Ask {
  kind: RequestKind;
  title: string;
  /** Markdown. */
  body?: string | null;
  reason: string | null;
  /** A large diff may have been stored beforehand, to keep this commit short. */
  detail: StoredRequest["detail"];
  context?: RequestContext | null;
  offer?: Offer | null;
  /** The people and groups who are to see it, besides the session's owner. */
  addressees?: string[];
  /** Who must allow it. They are its addressees then. */
  demand?: Demand | null;
}

const NOT_FILED: Filing = {
  filed_by: null,
  requested_by: null,
  key_hash: null,
  content_hash: null,
  metadata: null,
  claimant_hash: null,
  claimed_at: null,
  outcome: null,
};

/** Puts a request in the inbox. With a `timeoutSeconds` of 0 it waits for ever. */
export async function openRequest(
  change: Change,
  source: RequestSource & Partial<Filing>,
  ask: Ask,
  timeoutSeconds: number,
): Promise<StoredRequest> {
  const { kind, demand } = ask;
  const routing = demand ? await newRouting(change, { kind, requested_by: source.requested_by ?? null }, demand) : null;
  const seq = await nextInboxSeq(change.db);
  const request: StoredRequest = {
    ...NOT_FILED,
    ...source,
    id: change.newId("req"),
    session_id: change.session.id,
    position: seq,
    version: seq,
    kind,
    status: "pending",
    created_at: change.now,
    closed_at: null,
    expires_at: timeoutSeconds > 0 ? change.now + Math.ceil(timeoutSeconds * 1000) : null,
    surface: null,
    resolved_by: null,
    summary: ask.title,
    context: ask.context ?? null,
    body: ask.body ?? null,
    reason: ask.reason,
    offer: ask.offer ?? null,
    routing,
    votes: [],
    addressees: routing?.to ?? ask.addressees ?? [],
    answer: null,
    detail: ask.detail,
  };
  const stored = await insertRequest(change.db, request);
  if (request.expires_at !== null) await change.setTimer("request_expiry", request.id, request.expires_at);
  if (routing) await setRoutingTimers(change, request.id, routing);
  change.emitForRequest("request_opened", stored);
  const asker = change.actor ?? (await change.turn())?.prompted_by;
  auditRequest(change, stored, { type: "request_opened", actor: asker, reason: ask.title });
  return stored;
}
