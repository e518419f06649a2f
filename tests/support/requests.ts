import type { InboxRequest } from "../../src/contract/mod.ts";

/** A pending approval with every field, for tests of what draws one. */
export function sampleRequest(more: object = {}): InboxRequest {
  const unset = ["session_title", "turn_id", "tool_call_id", "body", "context", "reason", "answer", "resolved_by"]
    .concat("surface", "closed_at", "expires_at", "valid_seconds", "valid_until", "voided", "restored_from")
    .concat("could_allow", "can_allow", "owner", "metadata", "requested_by", "claimed_at", "outcome");
  return {
    ...Object.fromEntries(unset.map((name) => [name, null])),
    id: "req_1",
    origin: "agent",
    kind: "approval",
    status: "pending",
    session_id: "ses_1",
    workspace: "/work",
    title: "A title",
    body_format: "markdown",
    tool: "a_tool",
    arguments: {},
    detail: { grant: null },
    created_at: "2030-01-01T00:00:00.000Z",
    to: [],
    quorum: 1,
    votes: [],
    ...more,
  } as InboxRequest;
}
