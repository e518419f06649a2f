import { LIMITS } from "../contract/mod.ts";
import { Notifier } from "../support/notifier.ts";

/** Bounds the calls that one token runs on one server at once. A slow server so holds up no call of another. */
export class Lanes {
  /** Notified when a full lane has room again. */
  readonly freed = new Notifier();
  readonly #counts = new Map<string, number>();

  constructor(private readonly onRoom: () => void) {}

  get full(): string[] {
    return [...this.#counts].filter(([, count]) => count === LIMITS.gatewayRunning).map(([lane]) => lane);
  }

  /** Null if the lane is full. */
  take(lane: string): Disposable | null {
    const count = this.#counts.get(lane) ?? 0;
    if (count === LIMITS.gatewayRunning) return null;
    this.#counts.set(lane, count + 1);
    return { [Symbol.dispose]: () => this.#release(lane) };
  }

  #release(lane: string): void {
    const count = this.#counts.get(lane)!;
    if (count === 1) this.#counts.delete(lane);
    else this.#counts.set(lane, count - 1);
    if (count < LIMITS.gatewayRunning) return;
    this.freed.notify();
    this.onRoom();
  }
}
