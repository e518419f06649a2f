/** How everything that reconnects or retries waits, and how the operator hears of it. */
import { type Clock, sleep, systemClock } from "./clock.ts";
import type { Fields, Log } from "./log.ts";

/** The first wait and the longest. Each wait is twice the one before. */
export interface Delays {
  firstMs: number;
  longestMs: number;
}

/** The wait after `failures` in a row. Up to a fifth is taken off, so that those who failed together return apart. */
export function backoffMs(failures: number, { firstMs, longestMs }: Delays): number {
  return Math.round(Math.min(firstMs * 2 ** (failures - 1), longestMs) * (1 - Math.random() / 5));
}

/** How long the same cause of giving up is not logged again. */
const QUIET_MS = 60_000;

export interface RetryCounts {
  /** Failed attempts since the process started. */
  failures: number;
  /** Peers that have failed, and have not recovered. */
  failing: number;
}

const counts = new Map<string, RetryCounts>();

/** The counts of this process, by kind of peer. */
export function retryCounts(): ReadonlyMap<string, RetryCounts> {
  return counts;
}

export interface BackoffOptions extends Partial<Delays> {
  /** The label in the metrics: one of a few fixed words, such as "slack". */
  kind: string;
  /** The subject of a sentence in the log, such as "The connection to Slack". */
  name: string;
  log: Log;
  /** How long a connection must last before its earlier failures are forgotten. */
  stableMs?: number;
  clock?: Clock;
}

/** The failures in a row of one peer. It logs the first of them and the recovery, and counts them all. */
export class Backoff {
  readonly #options: Required<BackoffOptions>;
  readonly #counts: RetryCounts;
  readonly #quietUntil = new Map<string, number>();
  #failures = 0;
  #since = 0;
  #retryAt = 0;
  #cancelProof: (() => void) | undefined;

  constructor(options: BackoffOptions) {
    this.#options = { firstMs: 1000, longestMs: 60_000, stableMs: 30_000, clock: systemClock, ...options };
    this.#counts = counts.get(options.kind) ?? { failures: 0, failing: 0 };
    counts.set(options.kind, this.#counts);
  }

  get failures(): number {
    return this.#failures;
  }

  /** How long until the next attempt may begin. */
  get remainingMs(): number {
    return Math.max(0, this.#retryAt - this.#options.clock.now());
  }

  /** Records a failure, and returns the wait before the next attempt. `atLeastMs` is what the peer asked for. */
  failed(error: string, atLeastMs = 0, fields?: Fields): number {
    const { name, log, clock } = this.#options;
    this.#endProof();
    this.#counts.failures++;
    if (this.#failures++ === 0) {
      this.#counts.failing++;
      this.#since = clock.now();
      log("warn", `${name} failed, and will be tried again.`, { ...fields, error });
    }
    const ms = Math.max(backoffMs(this.#failures, this.#options), atLeastMs);
    this.#retryAt = clock.now() + ms;
    return ms;
  }

  /** Records a failure that will not be tried again. */
  gaveUp(error: string, fields?: Fields): void {
    const { name, log, clock } = this.#options;
    this.#counts.failures++;
    for (const [cause, until] of this.#quietUntil) if (until <= clock.now()) this.#quietUntil.delete(cause);
    if (this.#quietUntil.has(error)) return;
    this.#quietUntil.set(error, clock.now() + QUIET_MS);
    log("warn", `${name} was given up.`, { ...fields, error });
  }

  /** Resolves when the next attempt may begin, or as soon as `signal` aborts. */
  wait(signal?: AbortSignal): Promise<void> {
    return sleep(this.remainingMs, signal, this.#options.clock);
  }

  /** A connection has opened. That proves nothing yet, since a peer may accept each one and then drop it. */
  connected(): void {
    const { clock, stableMs } = this.#options;
    if (this.#failures > 0) this.#cancelProof ??= clock.after(stableMs, () => this.succeeded());
  }

  /** The peer has done real work. */
  succeeded(): void {
    const { name, log, clock } = this.#options;
    const seconds = Math.round((clock.now() - this.#since) / 1000);
    if (this.#failures > 0) log("info", `${name} works again.`, { failures: this.#failures, seconds });
    this.close();
  }

  /** Forgets the failures without a word. Call it when the peer is given up, or its owner stops. */
  close(): void {
    this.#endProof();
    if (this.#failures > 0) this.#counts.failing--;
    this.#failures = this.#retryAt = 0;
  }

  #endProof(): void {
    this.#cancelProof?.();
    this.#cancelProof = undefined;
  }
}
