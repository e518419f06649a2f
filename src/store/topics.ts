/** What a commit tells other processes of itself, so that each reads only for what it serves. */
import type { SessionRow } from "./rows.ts";

/**
 * - `inbox`: a request opened, changed or closed.
 * - `queue`: a turn is ready, and nobody has claimed it.
 * - `claims`: a turn was claimed.
 * - `timers`, `outbox` and `offers`: a row was added that any process may act on.
 * - `policy`: a policy came into force.
 * - `session ID`: that session changed.
 */
export type Topic = "inbox" | "queue" | "claims" | "timers" | "outbox" | "offers" | "policy" | `session ${string}`;

export function sessionTopic(id: string): Topic {
  return `session ${id}`;
}

/** The topics of the commits that other processes have made. */
export interface News {
  has(topic: Topic): boolean;
}

/** For a database that says only that something has changed, and for a poll. */
export const ANYTHING: News = { has: () => true };

/** What the schedulers of other processes must hear of a change from `before` to `after`. */
export function schedulingTopics(before: Readonly<SessionRow>, after: Readonly<SessionRow>): Topic[] {
  if (after.claimed_by === null) return after.ready_at === null ? [] : ["queue"];
  return after.claimed_by === before.claimed_by ? [] : ["claims"];
}

/** The options of a write that no other process needs to hear of. */
export const QUIET = { topics: (): Topic[] => [] };
