import { systemClock } from "../../../support/clock.ts";

/** A time limit whose clock can be stopped. */
export class Deadline {
  #leftMs: number;
  #running: { since: number; cancelTimer(): void } | null = null;

  /** With 0 seconds it never passes. */
  constructor(seconds: number, private readonly passed: () => void) {
    this.#leftMs = seconds > 0 ? seconds * 1000 : Infinity;
  }

  counting(on: boolean): void {
    if (on && !this.#running && this.#leftMs < Infinity) {
      this.#running = { since: performance.now(), cancelTimer: systemClock.after(this.#leftMs, this.passed) };
    } else if (!on && this.#running) {
      this.#running.cancelTimer();
      this.#leftMs = Math.max(0, this.#leftMs - (performance.now() - this.#running.since));
      this.#running = null;
    }
  }
}
