import { sleep } from "../../support/clock.ts";
import { type Log, messageOf } from "../../support/log.ts";
import { isShortage } from "../../support/resources.ts";
import { DETACH, type RunContext } from "../tool.ts";

const RETRY_MS = 100;

/** Runs a step that is safe to repeat, again and again while the system is short of descriptors, memory or disk. */
export type Patiently = <T>(step: () => T | Promise<T>) => Promise<T>;

/** A cancel does not end the wait, since the command has yet to be stopped. Releasing the turn does. */
export function patienceFor({ signal, sessionId }: RunContext, log: Log): Patiently {
  return async (step) => {
    for (let tries = 0;; tries++) {
      try {
        return await step();
      } catch (error) {
        if (!isShortage(error) || signal.reason === DETACH) throw error;
        if (tries === 0) log("warn", "command held up", { session_id: sessionId, error: messageOf(error) });
        await sleep(RETRY_MS);
      }
    }
  };
}
