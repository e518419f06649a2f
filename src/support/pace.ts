/** Long work on the event loop is done in slices, and other requests are served in between. */
import { sleep } from "./clock.ts";

const SLICE_MS = 10;
const SLICE_CHARS = 256 * 1024;

/**
 * Lets sockets be served. Deno may run dozens of `setImmediate` before it looks at one. It also runs due timers first,
 * and a timer that is set just before a long step is due when that ends: hence the second.
 */
export async function letOthersRun(): Promise<void> {
  await sleep(1);
  await sleep(1);
}

/** Lets others be served to the end, which takes several turns of the event loop, before the next long step begins. */
export function restAfterLongStep(): Promise<void> {
  return sleep(15);
}

/** Paces work that goes through several loops, in slices of `sliceMs`. `signal` is looked at after each pause. */
export class WorkPace {
  #began = performance.now();

  constructor(private readonly signal?: AbortSignal, private readonly sliceMs: number = SLICE_MS) {}

  get isDue(): boolean {
    return performance.now() - this.#began >= this.sliceMs;
  }

  async rest(): Promise<void> {
    await letOthersRun();
    this.signal?.throwIfAborted();
    this.#began = performance.now();
  }
}

/** Gives the items in order, and lets others run every few milliseconds. `signal` is looked at after each pause. */
export async function* inSlices<T>(items: Iterable<T>, signal?: AbortSignal): AsyncGenerator<T> {
  const pace = new WorkPace(signal);
  for (const item of items) {
    yield item;
    if (pace.isDue) await pace.rest();
  }
}

/** Does `work` on each item of `inSlices`. */
export async function paced<T>(items: Iterable<T>, work: (item: T) => unknown): Promise<void> {
  for await (const item of inSlices(items)) await work(item);
}

/** Settles when the last of the readers that are resting may go on. */
let resting: Promise<void> = Promise.resolve();

/**
 * Paces the reading of one stream. Deno serves no socket while a stream has more to be read, which a fast sender's
 * always has. Resting readers go on one at a time, so many of them hold the event loop no longer than one.
 */
export class ReadPace {
  #bytes = 0;

  constructor(private readonly bytesInARow: number) {}

  /** Counts what was just read. If it gives a promise, read no more until that settles. */
  restAfter(bytes: number): Promise<void> | undefined {
    this.#bytes += bytes;
    if (this.#bytes < this.bytesInARow) return undefined;
    this.#bytes = 0;
    return resting = resting.then(letOthersRun);
  }
}

/** `Buffer.concat` for many megabytes, where merely touching the new memory takes long. */
export async function concatInSlices(parts: Uint8Array[]): Promise<Uint8Array> {
  const whole = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  let filled = 0;
  await paced(parts, (part) => {
    whole.set(part, filled);
    filled += part.length;
  });
  return whole;
}

/** `text` in slices, none of which ends in the middle of a surrogate pair. */
export function* slicesOf(text: string, chars: number = SLICE_CHARS): Generator<string> {
  for (let start = 0; start < text.length;) {
    const splitsPair = (text.codePointAt(start + chars - 1) ?? 0) > 0xffff;
    const end = start + chars + Number(splitsPair);
    yield text.slice(start, end);
    start = end;
  }
}
