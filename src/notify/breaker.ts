/** Circuit breakers, so that a receiver that is down is probed and not flooded. Each process keeps its own. */
import type { DeliveryRow } from "../store/rows.ts";
import { Backoff, backoffMs } from "../support/backoff.ts";
import type { Log } from "../support/log.ts";
import type { Attempt, Target } from "./target.ts";

/** Fewer may be deliveries that the receiver cannot take, and those must not hold up the rest. */
const FAILURES_TO_OPEN = 5;
/** Short, since this is how long a receiver that is back goes unnoticed. */
const PROBE_DELAYS = { firstMs: 1000, longestMs: 30_000 };
/** For a delivery that fails while others get through. */
const DELIVERY_DELAYS = { firstMs: 1000, longestMs: 3_600_000 };
const STABLE_MS = 10_000;

/** Opens when several different things have failed with no success between them. */
export class Breaker {
  readonly #failed = new Set<string>();
  probes = 0;
  probeAt = 0;

  get isFailing(): boolean {
    return this.#failed.size > 0;
  }

  get isOpen(): boolean {
    return this.#failed.size >= FAILURES_TO_OPEN;
  }

  fail(what: string, now: number, askedMs: number): void {
    if (!this.isOpen) this.#failed.add(what);
    if (!this.isOpen) return;
    // Attempts that were under way together fail together, and count as one probe.
    if (now >= this.probeAt) this.probeAt = now + backoffMs(++this.probes, PROBE_DELAYS);
    this.probeAt = Math.max(this.probeAt, now + askedMs);
  }
}

/** What is known of the program behind one or more targets. */
export class Receiver {
  breaker = new Breaker();
  /** A callback's URL has its own, so that one which is dead holds up no other of its token. */
  readonly urlBreakers = new Map<string, Breaker>();
  readonly #backoff: Backoff;

  constructor({ kind, name }: Target, log: Log) {
    this.#backoff = new Backoff({ kind, name: `Delivery to ${name}`, log, stableMs: STABLE_MS });
  }

  /** Records an attempt. Returns how long its delivery waits, if that is to be tried again. */
  record({ id, url, attempts }: DeliveryRow, attempt: Attempt, now: number): number {
    if (attempt.outcome === "failed") {
      const askedMs = Math.min(Math.ceil((attempt.retryAfterSeconds ?? 0) * 1000), DELIVERY_DELAYS.longestMs);
      const wasFailing = this.breaker.isFailing || this.urlBreakers.has(url ?? "");
      const delays = wasFailing && !attempt.isReceiverUp ? PROBE_DELAYS : DELIVERY_DELAYS;
      this.#backoff.failed(attempt.why, 0, { delivery: id });
      if (attempt.isReceiverUp) this.breaker = new Breaker();
      else this.breaker.fail(url ?? id, now, askedMs);
      if (url) {
        if (!this.urlBreakers.has(url)) this.urlBreakers.set(url, new Breaker());
        this.urlBreakers.get(url)!.fail(id, now, askedMs);
      }
      return Math.max(backoffMs(attempts + 1, delays), askedMs);
    }
    if (attempt.outcome === "needless") return 0;
    if (attempt.outcome === "dropped") this.#backoff.gaveUp(attempt.why, { delivery: id });
    else this.#backoff.connected();
    this.breaker = new Breaker();
    if (url) this.urlBreakers.delete(url);
    return 0;
  }

  /** Call when nothing is queued for it, since no attempt is then left to show that it is back. */
  forgetFailures(): void {
    if (this.breaker.isFailing) this.close();
    this.breaker = new Breaker();
    this.urlBreakers.clear();
  }

  close(): void {
    this.#backoff.close();
  }
}
