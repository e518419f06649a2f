/** An event is stored as the JSON that is sent, with references for its large content. One of a request is abridged. */
import { isDeepStrictEqual } from "node:util";
import type { Event, EventData, EventType, RequestEventType } from "../contract/mod.ts";
import { storedBytes } from "./blob-format.ts";
import type { BlobWriter, Content } from "./blob-writer.ts";
import { REQUEST_CONTENT, ROW_JSON_BYTES } from "./packing.ts";
import type { EventRow } from "./rows.ts";

type Envelope = Pick<EventRow, "seq" | "type" | "session_id">;
type Fields = Record<string, unknown>;

const CONTENT: Content = {
  data: {
    prompt: true,
    reply: true,
    output: true,
    text: true,
    arguments: true,
    message: { text: true, reasoning: true, tool_calls: { arguments: true } },
  },
};
const ABRIDGED_CONTENT: Content = { ...REQUEST_CONTENT, body: true };

/**
 * What a stored request leaves unsaid, in the order in which its fields are sent. Stored events depend on it: a field
 * may be added, but no value may ever change.
 */
function usualRequest({ session_id, type }: Envelope, at: string): Fields {
  const isClosed = type === "request_closed";
  return {
    id: null,
    may_allow: null,
    for_user: false,
    origin: "outside",
    session_id,
    session_title: null,
    owner: null,
    workspace: "",
    turn_id: null,
    tool_call_id: null,
    kind: "approval",
    title: null,
    context: null,
    body: null,
    body_format: "markdown",
    attachments: [],
    tool: "",
    status: isClosed ? "resolved" : "pending",
    arguments: {},
    reason: null,
    detail: { grant: null },
    answer: null,
    resolved_by: null,
    surface: null,
    created_at: at,
    closed_at: isClosed ? at : null,
    expires_at: null,
    valid_seconds: null,
    valid_until: null,
    voided: null,
    restored_from: null,
    to: [],
    quorum: 1,
    votes: [],
    could_allow: null,
    can_allow: null,
    rule: null,
    on_behalf_of: null,
    metadata: null,
    requested_by: null,
    gateway: null,
    claimed_at: null,
    outcome: null,
  };
}

/** About what the abridgement saves. */
const UNSAID_BYTES = 700;

export function packEvent(
  blobs: BlobWriter,
  event: Event,
): { body: string; bytes: number } {
  const pack = (value: unknown, content: Content, unsaid: number): { body: string; bytes: number } => {
    const body = blobs.pack(event.session_id, value, content, ROW_JSON_BYTES);
    return { body, bytes: storedBytes(body) + unsaid };
  };
  if (!isOfRequest(event.type)) return pack(event, CONTENT, 0);
  const { request, ...rest } = event.data as EventData<RequestEventType>;
  const usual = usualRequest(event, event.at);
  const unusual = Object.entries(request).filter(([name, value]) =>
    name !== "may_allow" && value !== usual[name] &&
    !(usual[name] instanceof Object && isDeepStrictEqual(value, usual[name]))
  );
  return pack(
    [event.at, Object.fromEntries(unusual), ..."cause" in rest ? [rest] : []],
    ABRIDGED_CONTENT,
    UNSAID_BYTES,
  );
}

function isOfRequest(type: EventType): boolean {
  return type.startsWith("request_");
}

/** The event as it is sent, given the whole JSON of its stored body. */
export function sentBody(row: Envelope, json: string): string {
  if (json[0] !== "[") return json;
  const [at, unusual, rest] = JSON.parse(json);
  const request = Object.assign(usualRequest(row, at), unusual);
  request.may_allow = request.status === "pending" && (request.to as string[]).length === 0;
  const { seq, type, session_id } = row;
  return JSON.stringify({ seq, type, session_id, turn_id: request.turn_id, at, data: { request, ...rest } });
}
