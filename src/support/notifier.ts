import { type Clock, systemClock } from "./clock.ts";

/**
 * Wakes whoever is waiting for something to change. Read `version` before checking the thing, and pass it to `wait`:
 * a notification that comes between the check and the wait is then not missed.
 */
export class Notifier {
  /** How many notifications there have been. */
  version = 0;
  readonly #waiters = new Map<object, () => void>();

  notify(): void {
    this.version++;
    for (const wake of this.#waiters.values()) wake();
  }

  /** Ends the wait that was given `key`, and wakes no other. */
  cancelWait(key: object): void {
    this.#waiters.get(key)?.();
  }

  /** Resolves once there has been a notification since `seenVersion`, or after `ms`. */
  wait(seenVersion: number, ms: number, clock: Clock = systemClock, key: object = {}): Promise<void> {
    if (this.version !== seenVersion) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        cancelTimer();
        this.#waiters.delete(key);
        resolve();
      };
      const cancelTimer = clock.after(ms, wake);
      this.#waiters.set(key, wake);
    });
  }
}
