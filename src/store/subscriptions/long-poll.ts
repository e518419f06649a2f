import type { Notifier } from "../../support/notifier.ts";
import type { ReadWork } from "../later.ts";
import type { Db } from "../schema.ts";
import type { Commit } from "../store.ts";
import type { Hub, Subscription } from "./hub.ts";

/** Something to wait for: a read, and when it is worth doing again. */
export interface Watch<T> {
  /** Names all that the result depends on, such as who may see it: watches with equal keys share their reads. */
  key: readonly unknown[];
  subscribe(): Subscription;
  /** Which of the channel's bells says that the result may have changed. */
  notifier(subscription: Subscription): Notifier;
  /** The result as a commit of this process has left it, if that shows all of it. */
  fromCommit?(commit: Commit): T | undefined;
  /**
   * One cheap statement, which is false only if the result is not ready. It is asked first while there is time to wait.
   */
  mayBeReady?(db: Db): Promise<boolean>;
  /** The result is shared, so nobody may modify it. */
  read: ReadWork<T>;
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
  let committed: { result: T } | undefined;
  /** The last event of a commit that left the result not ready. Until a later one, there is no need to look. */
  let unreadyAt = -1;
  const onCommit = (commit: Commit): void => {
    const result = committed ? undefined : watch.fromCommit?.(commit);
    if (result !== undefined && watch.isReady(result)) committed = { result };
    unreadyAt = result === undefined ? -1 : commit.session.last_seq;
  };
  const isKnownUnready = (): boolean => unreadyAt === subscription.channel.head && !subscription.channel.deleted;

  // A function of its own, so that a result that is not ready is not kept during the wait.
  const look = async (): Promise<{ result: T } | null> => {
    const { store } = hub;
    const isEarly = !committed && watch.mayBeReady && !isLastLook() &&
      (isKnownUnready() || !await store.sharedRead(`early ${key}`, watch.mayBeReady, "peek"));
    if (committed || isEarly) return committed ?? null;
    const result = await store.sharedRead(key, watch.read);
    return watch.isReady(result) || isLastLook() ? { result } : null;
  };
  const waiter = {};
  const stopWaiting = (): void => notifier.cancelWait(waiter);
  signal?.addEventListener("abort", stopWaiting);
  if (watch.fromCommit) subscription.channel.commitListeners.add(onCommit);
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
    subscription.channel.commitListeners.delete(onCommit);
  }
}
