import { sleep } from "../support/clock.ts";
import { type Call, isTransient } from "./transport.ts";

/** Calls a route, as `Client.call` does. */
export interface Caller {
  call<T>(method: string, route: string, call?: Call): Promise<T>;
}

/** How long a long poll is held: less than the time after which proxies close a quiet connection. */
export const WAIT_SECONDS = 30;
export const RETRY_MS = 250;
/** A connection that is silent for this much longer than its wait is dead. */
const REPLY_SECONDS = 20;

/** Calls a route that is safe to repeat, until the server answers. Gives undefined if `stop` aborts first. */
export async function callUntilAnswered<T>(
  client: Caller,
  method: string,
  route: string,
  { onRetry, ...call }: Call & { onRetry?(error: unknown): void },
  stop?: AbortSignal,
): Promise<T | undefined> {
  const limitMs = (Number(call.query?.wait ?? 0) + REPLY_SECONDS) * 1000;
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
    await sleep(RETRY_MS, stop);
  }
  return undefined;
}
