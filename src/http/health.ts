import { LIMITS } from "../contract/mod.ts";
import { DatabaseUnavailable } from "../store/database.ts";
import { systemClock } from "../support/clock.ts";

/** Gives what `read` does, unless it is late. To a probe, a database that is silent has failed. */
export function promptly<T>(read: Promise<T>): Promise<T> {
  const { promise: late, reject } = Promise.withResolvers<never>();
  const callOff = systemClock.after(
    LIMITS.healthSeconds * 1000,
    () => reject(new DatabaseUnavailable(`The database did not answer within ${LIMITS.healthSeconds} seconds.`)),
  );
  return Promise.race([read, late]).finally(callOff);
}
