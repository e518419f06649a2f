import type { Kysely } from "kysely";

export interface Migration {
  /** Runs inside the transaction that records it. */
  up(db: Kysely<unknown>): Promise<void>;
}

/** In order. A released entry never changes; its file is loaded only by a database that lacks it. */
export const MIGRATIONS: Record<string, () => Promise<Migration>> = {
  "0001-core": () => import("./0001-core.ts"),
  "0002-notifications": () => import("./0002-notifications.ts"),
  "0003-origins-and-claims": () => import("./0003-origins-and-claims.ts"),
  "0004-timers-and-queues": () => import("./0004-timers-and-queues.ts"),
  "0005-stop-message": () => import("./0005-stop-message.ts"),
  "0006-large-values": () => import("./0006-large-values.ts"),
  "0007-outside-requests": () => import("./0007-outside-requests.ts"),
  "0008-workers": () => import("./0008-workers.ts"),
  "0009-people": () => import("./0009-people.ts"),
  "0010-approvals": () => import("./0010-approvals.ts"),
  "0011-results": () => import("./0011-results.ts"),
  "0012-steering": () => import("./0012-steering.ts"),
  "0013-changes": () => import("./0013-changes.ts"),
  "0014-chat": () => import("./0014-chat.ts"),
  "0015-agent-context": () => import("./0015-agent-context.ts"),
  "0016-deleted-sessions": () => import("./0016-deleted-sessions.ts"),
  "0017-bounded-steps": () => import("./0017-bounded-steps.ts"),
  "0018-narrow-consent": () => import("./0018-narrow-consent.ts"),
  "0019-clock-jumps": () => import("./0019-clock-jumps.ts"),
  "0020-present-shapes": () => import("./0020-present-shapes.ts"),
  "0021-logs": () => import("./0021-logs.ts"),
  "0022-blobs": () => import("./0022-blobs.ts"),
  "0023-calls": () => import("./0023-calls.ts"),
  "0024-policies": () => import("./0024-policies.ts"),
  "0025-gateway": () => import("./0025-gateway.ts"),
  "0026-mcp-logins": () => import("./0026-mcp-logins.ts"),
  "0027-person-ids": () => import("./0027-person-ids.ts"),
  "0028-logins": () => import("./0028-logins.ts"),
  "0029-audit-chain": () => import("./0029-audit-chain.ts"),
  "0030-message-people": () => import("./0030-message-people.ts"),
  "0031-end-users": () => import("./0031-end-users.ts"),
  "0032-files": () => import("./0032-files.ts"),
  "0033-callbacks": () => import("./0033-callbacks.ts"),
};

/**
 * What the first migrations make of an empty SQLite database, which a new one is given in their place. SQLite reads its
 * whole schema again for each column that is changed, so one by one they would take a third of a first start.
 */
export function loadSquashed(): Promise<Migration & { COUNT: number }> {
  return import("./squashed.ts");
}
