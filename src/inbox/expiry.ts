import { settle } from "../engine/state/turns.ts";
import { expiringRequests } from "../store/requests.ts";
import type { Store } from "../store/store.ts";
import { coalesce } from "../support/bell.ts";
import type { Clock } from "../support/clock.ts";
import { expireRequests } from "./close.ts";

const BATCH = 100;
const RETRY_MS = 500;

/** Expires requests as their deadlines pass, with one timer for all of them. The result stops it. */
export function startExpiry(store: Store, clock: Clock, anyTimeouts: boolean): () => void {
  let callOff: (() => void) | undefined;
  let stopped = false;

  /** Gives the time until the next deadline. */
  const expire = async (): Promise<number> => {
    const soonest = await store.read((db) => expiringRequests(db, BATCH));
    const due = soonest.filter(({ expires_at }) => expires_at! <= store.database.now());
    await Promise.all(
      [...new Set(due.map(({ session_id }) => session_id))].map((id) =>
        store.changeIfFree(id, async (change) => {
          await expireRequests(change);
          await settle(change);
        })
      ),
    );
    return due.length > 0 ? 10 : (soonest[0]?.expires_at ?? Infinity) - store.database.now();
  };

  const look = coalesce(async () => {
    const wait = stopped ? Infinity : await expire().catch(() => RETRY_MS);
    callOff?.();
    if (wait < Infinity && !stopped) callOff = clock.after(wait, look);
  });

  if (anyTimeouts) store.afterCommit(({ events }) => events.some(({ type }) => type === "request_opened") && look());
  store.afterCommitElsewhere(look);
  look();
  return () => {
    stopped = true;
    callOff?.();
  };
}
