import { backoffMs } from "../support/backoff.ts";
import { sleep } from "../support/clock.ts";
import { type Call, isTransient } from "./transport.ts";

/** Calls a route, as `Client.call` does. */
export interface Caller {
  call<T>(method: string, route: string, call?: Call): Promise<T>;
}

/** How long a long poll is held: less than the time after which proxies close a quiet connection. */
export const WAIT_SECONDS = 30;
/** A connection that is silent for this much longer than its wait is dead. */
const REPLY_SECONDS = 20;

/** The longest is short, since a worker must reach a restarted server before its lease runs out. */
const RETRY_DELAYS = { firstMs: 100, longestMs: 2000 };
const STABLE_MS = 5000;

/** The pause between the attempts of one loop. It grows, and starts anew after an attempt that lasted a while. */
export function growingPause(): (signal?: AbortSignal) => Promise<void> {
  let failures = 0;
  let began = performance.now();
  return async (signal) => {
    if (performance.now() - began >= STABLE_MS) failures = 0;
    await sleep(backoffMs(++failures, RETRY_DELAYS), signal);
    began = performance.now();
  };
}

/** Calls a route that is safe to repeat, until the server answers. Gives undefined if `stop` aborts first. */
export async function callUntilAnswered<T>(
  client: Caller,
  method: string,
  route: string,
  { onRetry, ...call }: Call & { onRetry?(error: unknown): void },
  stop?: AbortSignal,
): Promise<T | undefined> {
  const limitMs = (Number(call.query?.wait ?? 0) + REPLY_SECONDS) * 1000;
  const pause = growingPause();
  while (!stop?.aborted) {
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    const timer = setTimeout(abort, limitMs);
    stop?.addEventListener("abort", abort);
    try {
      return await client.call<T>(method, route, { ...call, signal: attempt.signal });
    } catch (error) {
      if (!attempt.signal.aborted && !isTransient(error)) throw error;
      if (!stop?.aborted) onRetry?.(error);
    } finally {
      clearTimeout(timer);
      stop?.removeEventListener("abort", abort);
    }
    await pause(stop);
  }
  return undefined;
}
