import type { Notifier } from "../../support/notifier.ts";
import type { Db } from "../schema.ts";
import type { Hub, Subscription } from "./hub.ts";

/** Something to wait for: a read, and when it is worth doing again. */
export interface Watch<T> {
  /** Names all that the result depends on, such as who may see it: watches with equal keys share their reads. */
  key: readonly unknown[];
  subscribe(): Subscription;
  /** Which of the channel's bells says that the result may have changed. */
  notifier(subscription: Subscription): Notifier;
  /** A cheaper read, which is false only if the result is not ready. It is asked first while there is time to wait. */
  mayBeReady?(db: Db): Promise<boolean>;
  /** The result is shared, so nobody may modify it. */
  read(db: Db): Promise<T>;
  isReady(result: T): boolean;
}

export interface Patience {
  seconds: number;
  /** Ends the wait early. The poll then throws the signal's reason. */
  signal?: AbortSignal;
  /** Called once, if the first read is not ready. It may throw to refuse the wait. */
  onWait?(): void;
}

/** Reads at once and after each notification, until the result is ready or the time is up. */
export async function longPoll<T>(hub: Hub, watch: Watch<T>, { seconds, signal, onWait }: Patience): Promise<T> {
  using subscription = watch.subscribe();
  const notifier = watch.notifier(subscription);
  const key = JSON.stringify(watch.key);
  const deadline = performance.now() + seconds * 1000;

  const isLastLook = (): boolean => hub.closing || performance.now() >= deadline;
  const read = async (db: Db): Promise<{ result: T }> => ({ result: await watch.read(db) });
  const readUnlessEarly = async (db: Db): Promise<{ result: T } | null> =>
    await watch.mayBeReady?.(db) === false ? null : await read(db);

  // A function of its own, so that a result that is not ready is not kept during the wait.
  const look = async (): Promise<{ result: T } | null> => {
    const found =
      await (isLastLook() ? hub.store.sharedRead(`last ${key}`, read) : hub.store.sharedRead(key, readUnlessEarly));
    return found && (watch.isReady(found.result) || isLastLook()) ? found : null;
  };
  const waiter = {};
  const stopWaiting = (): void => notifier.cancelWait(waiter);
  signal?.addEventListener("abort", stopWaiting);
  try {
    for (let looks = 1;; looks++) {
      const version = notifier.version;
      const found = await look();
      if (found) return found.result;
      signal?.throwIfAborted();
      if (looks === 1) onWait?.();
      await notifier.wait(version, deadline - performance.now(), undefined, waiter);
      signal?.throwIfAborted();
    }
  } finally {
    signal?.removeEventListener("abort", stopWaiting);
  }
}
