/** Long work on the event loop is done in slices, and other requests are served in between. */
import { sleep } from "./clock.ts";

const SLICE_MS = 10;
const SLICE_CHARS = 256 * 1024;

/** Lets sockets be served. `setImmediate` would not do: Deno may run dozens of those before it looks at a socket. */
export function letOthersRun(): Promise<void> {
  return sleep(1);
}

/** Does `work` on each item in order, and lets others run every few milliseconds. */
export async function paced<T>(items: Iterable<T>, work: (item: T) => unknown): Promise<void> {
  let began = performance.now();
  for (const item of items) {
    if (performance.now() - began > SLICE_MS) {
      await letOthersRun();
      began = performance.now();
    }
    await work(item);
  }
}

/** `paced` for a loop of the caller's own. `signal` is looked at after each pause. */
export async function* inSlices<T>(items: Iterable<T>, signal?: AbortSignal): AsyncGenerator<T> {
  let began = performance.now();
  for (const item of items) {
    yield item;
    if (performance.now() - began < SLICE_MS) continue;
    await letOthersRun();
    signal?.throwIfAborted();
    began = performance.now();
  }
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
