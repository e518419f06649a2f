import { LIMITS } from "../contract/mod.ts";
import { DatabaseUnavailable } from "../store/database.ts";
import { systemClock } from "../support/clock.ts";

/** Rejects if `read` takes too long: for a health check, a database that does not answer is down. */
export function withHealthTimeout<T>(read: Promise<T>): Promise<T> {
  const { promise: timeout, reject } = Promise.withResolvers<never>();
  const cancelTimer = systemClock.after(
    LIMITS.healthSeconds * 1000,
    () => reject(new DatabaseUnavailable(`The database did not answer within ${LIMITS.healthSeconds} seconds.`)),
  );
  return Promise.race([read, timeout]).finally(cancelTimer);
}
