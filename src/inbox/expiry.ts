import type { Change } from "../store/change.ts";
import { expiringRequests, pendingInSession } from "../store/requests.ts";
import type { StoredRequest } from "../store/rows.ts";
import { coalesce } from "../support/bell.ts";
import type { Clock } from "../support/clock.ts";
import { byRule, closeRequest } from "./close.ts";
import type { Inbox } from "./inbox.ts";

const BATCH = 100;
const NEXT_BATCH_MS = 10;
const RETRY_MS = 500;

export function isOverdue({ status, expires_at }: StoredRequest, now: number): boolean {
  return status === "pending" && expires_at !== null && expires_at <= now;
}

/** Expires the session's requests whose time has come, and tells their origins. */
export async function expireOverdue({ origins }: Inbox, change: Change): Promise<void> {
  for (const request of await pendingInSession(change.db, change.session.id)) {
    if (!isOverdue(request, change.now)) continue;
    const closed = await closeRequest(change, request, { status: "expired", decider: byRule("timeout") });
    await origins[closed.origin].refuse(change, closed);
  }
}

/** Expires one batch of requests, and gives the time until there is more to do. */
async function expireBatch(inbox: Inbox): Promise<number> {
  const { store, changes } = inbox;
  const soonest = await store.read((db) => expiringRequests(db, BATCH));
  const due = soonest.filter(({ expires_at }) => expires_at! <= store.database.now());
  const sessionIds = [...new Set(due.map(({ session_id }) => session_id))];
  await Promise.all(sessionIds.map((id) => changes.changeIfFree(id, (change) => expireOverdue(inbox, change))));
  return due.length > 0 ? NEXT_BATCH_MS : (soonest[0]?.expires_at ?? Infinity) - store.database.now();
}

/** Expires requests as their deadlines pass, with one timer for all of them. The result stops it. */
export function startExpiry(inbox: Inbox, clock: Clock, anyTimeouts: boolean): () => void {
  let cancelTimer: (() => void) | undefined;
  let stopped = false;

  const check = coalesce(async () => {
    const wait = stopped ? Infinity : await expireBatch(inbox).catch(() => RETRY_MS);
    cancelTimer?.();
    if (wait < Infinity && !stopped) cancelTimer = clock.after(wait, check);
  });

  inbox.store.afterCommit(({ events }) => {
    if (anyTimeouts && events.some(({ type }) => type === "request_opened")) check();
  });
  inbox.store.afterCommitElsewhere(check);
  check();
  return () => {
    stopped = true;
    cancelTimer?.();
  };
}
