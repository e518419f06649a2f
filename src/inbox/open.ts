import type { RequestKind } from "../contract/mod.ts";
import type { Change } from "../store/change.ts";
import { insertRequest, nextInboxSeq } from "../store/requests.ts";
import type { Filing, Offer, RequestSource, StoredRequest } from "../store/rows.ts";
import { auditRequest } from "./audit.ts";

/** What to put before a person. */
export interface Ask {
  kind: RequestKind;
  title: string;
  /** Markdown. */
  body?: string | null;
  reason: string | null;
  /** A large diff may have been stored beforehand, to keep this commit short. */
  detail: StoredRequest["detail"];
  offer?: Offer | null;
  /** The people and groups who are to see it, besides the session's owner. */
  addressees?: string[];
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
  const seq = await nextInboxSeq(change.db);
  const request: StoredRequest = {
    ...NOT_FILED,
    ...source,
    id: change.newId("req"),
    session_id: change.session.id,
    position: seq,
    version: seq,
    kind: ask.kind,
    status: "pending",
    created_at: change.now,
    closed_at: null,
    expires_at: timeoutSeconds > 0 ? change.now + Math.ceil(timeoutSeconds * 1000) : null,
    surface: null,
    resolved_by: null,
    summary: ask.title,
    body: ask.body ?? null,
    reason: ask.reason,
    offer: ask.offer ?? null,
    addressees: ask.addressees ?? [],
    answer: null,
    detail: ask.detail,
  };
  const stored = await insertRequest(change.db, request);
  if (request.expires_at !== null) await change.setTimer("request_expiry", request.id, request.expires_at);
  change.emitForRequest("request_opened", stored);
  const asker = change.actor ?? (await change.turn())?.prompted_by;
  auditRequest(change, stored, { type: "request_opened", actor: asker, reason: ask.title });
  return stored;
}
