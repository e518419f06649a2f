/** The source of time. It is passed in so that the simulation can control it. */
export interface Clock {
  now(): number;
  /** Calls `callback` once after `ms`. Returns a function that cancels the timer. */
  after(ms: number, callback: () => void): () => void;
}

/** The longest delay that `setTimeout` takes. With a longer one it fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, Math.min(ms, LONGEST_TIMER));
    return () => clearTimeout(timer);
  },
};

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function sleep(ms: number, signal?: AbortSignal, clock: Clock = systemClock): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const done = (): void => {
      cancelTimer();
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const cancelTimer = clock.after(ms, done);
    signal?.addEventListener("abort", done);
  });
}

/** Waits for `work`, but no longer than `ms`. Running out of time is not an error, and does not stop the work. */
export async function waitAtMost(ms: number, work: Promise<unknown>, clock: Clock = systemClock): Promise<void> {
  const { promise: timeout, resolve } = Promise.withResolvers<void>();
  const cancelTimer = clock.after(ms, resolve);
  try {
    await Promise.race([work, timeout]);
  } finally {
    cancelTimer();
  }
}

let latest = { second: NaN, text: "" };

/** `ms` in ISO 8601. Formatting a date is slow, and most times that are shown lie in the same second as the last. */
export function timestamp(ms: number): string {
  const whole = Math.trunc(ms);
  const second = Math.floor(whole / 1000);
  if (second !== latest.second) latest = { second, text: new Date(second * 1000).toISOString().slice(0, -4) };
  return `${latest.text}${String(whole - second * 1000).padStart(3, "0")}Z`;
}
