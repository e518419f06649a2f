import { LIMITS } from "../../contract/mod.ts";
import type { Reader } from "../access.ts";

export type Holding = "streams" | "polls";

/** The part of the limit that one token may have. Every browser of an admin streams with the one admin token. */
function shareOf(kind: Holding, { isAdmin }: Reader): number {
  if (kind === "polls") return 1 / 2;
  return isAdmin ? 1 : 1 / 4;
}

/** Counts the streams and long polls that are open, and says whether there is a slot for another. */
export class ConnectionSlots {
  /** By kind, and by kind and token. */
  readonly #counts = new Map<string, number>();

  /** `capacity` is for both kinds together. */
  constructor(private readonly capacity: number = Infinity) {}

  /** Gives a slot, which must be disposed of once; or says which limit is reached. */
  take(kind: Holding, reader: Reader): Disposable | string {
    const limit = Math.min(LIMITS.heldRequests, this.capacity);
    const share = reader.isUser ? LIMITS.userStreams : Math.ceil(limit * shareOf(kind, reader));
    const ofToken = `${kind} ${reader.holder}`;
    if (this.#count(kind) >= limit) return `the limit of ${limit} open ${kind} is reached`;
    if (this.#count(ofToken) >= share) return `the limit of ${share} open ${kind} for one token is reached`;
    if (this.#count("streams") + this.#count("polls") >= this.capacity) {
      return `the limit of ${this.capacity} open streams and polls is reached`;
    }
    this.#add([kind, ofToken], 1);
    return { [Symbol.dispose]: () => this.#add([kind, ofToken], -1) };
  }

  #count(key: string): number {
    return this.#counts.get(key) ?? 0;
  }

  #add(keys: string[], change: number): void {
    for (const key of keys) {
      const count = this.#count(key) + change;
      if (count > 0) this.#counts.set(key, count);
      else this.#counts.delete(key);
    }
  }
}
