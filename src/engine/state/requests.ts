import type { Answer, Detail, RequestKind, RequestStatus } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import { updateCall } from "../../store/messages.ts";
import { insertRequest, nextInboxSeq, updateRequest } from "../../store/requests.ts";
import type { CallRow, Offer, RequestRow } from "../../store/rows.ts";
import { requestView } from "../../store/views.ts";
import { argumentsOf, type Decider } from "./calls.ts";

/** What to put before a person. */
export interface Ask {
  kind: RequestKind;
  title: string;
  reason: string | null;
  detail: Detail;
  offer?: Offer | null;
}

export async function addRequest(
  change: Change,
  call: CallRow,
  ask: Ask,
  timeoutSeconds: number,
): Promise<RequestRow> {
  const seq = await nextInboxSeq(change.db);
  const request: RequestRow = {
    id: change.newId("req"),
    session_id: call.session_id,
    turn_id: call.turn_id,
    tool_call_id: call.id,
    position: seq,
    version: seq,
    kind: ask.kind,
    status: "pending",
    created_at: change.now,
    closed_at: null,
    expires_at: timeoutSeconds > 0 ? change.now + Math.ceil(timeoutSeconds * 1000) : null,
    surface: null,
    resolved_by: null,
    tool: call.name,
    summary: ask.title,
    reason: ask.reason,
    offer: ask.offer ?? null,
    answer: null,
    arguments: argumentsOf(call),
    detail: ask.detail,
  };
  await insertRequest(change.db, request);
  await updateCall(change.db, call, { request_id: request.id });
  change.emit("request_opened", call.turn_id, { request: requestView(request, change.session) }, seq);
  return request;
}

/** The only way in which a request stops being pending. The caller goes on to move its call. */
export async function closeRequest(
  change: Change,
  request: RequestRow,
  status: Exclude<RequestStatus, "pending">,
  decider: Decider | null = null,
  answer: Answer | null = null,
): Promise<void> {
  if (request.status !== "pending") throw new Error(`The request ${request.id} is already closed.`);
  const version = await nextInboxSeq(change.db);
  await updateRequest(change.db, request, {
    status,
    version,
    answer,
    resolved_by: decider?.by ?? null,
    surface: decider?.surface ?? null,
    closed_at: change.now,
  });
  change.emit("request_closed", request.turn_id, { request: requestView(request, change.session) }, version);
}
