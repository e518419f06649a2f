import { LIMITS } from "../contract/mod.ts";

/** A reply or a frame that is longer than this is sent in pieces of this size. */
export const PIECE_BYTES = 256 * 1024;

/** A long run of bytes on its way to one client. Disposing of it frees them. */
export interface Download extends Disposable {
  /** The next piece, or null after the last. */
  next(): Uint8Array | null;
}

interface Progress {
  bytes: Uint8Array | null;
  sent: number;
  onDrop(): void;
}

/**
 * Bounds the memory of long replies that clients have yet to read. Over the limit, the client that has gone longest
 * without reading is dropped. Bytes that several clients share count once.
 */
export class Downloads {
  /** The one that was last read from comes last. */
  readonly #active = new Set<Progress>();
  readonly #readerCounts = new Map<Uint8Array, number>();
  #bytes = 0;

  constructor(private readonly maxBytes: number = LIMITS.outgoingBytes) {}

  /** `onDrop` must end the client's connection. */
  begin(bytes: Uint8Array, onDrop: () => void): Download {
    const progress: Progress = { bytes, sent: 0, onDrop };
    const readers = this.#readerCounts.get(bytes) ?? 0;
    this.#readerCounts.set(bytes, readers + 1);
    if (readers === 0) this.#bytes += bytes.length;
    for (const slowest of this.#active) {
      if (this.#bytes <= this.maxBytes) break;
      this.#release(slowest);
      slowest.onDrop();
    }
    this.#active.add(progress);
    return { next: () => this.#next(progress), [Symbol.dispose]: () => this.#release(progress) };
  }

  #next(progress: Progress): Uint8Array | null {
    if (!progress.bytes) return null;
    // A copy, because a view that is stuck in a full socket would keep all of the bytes alive.
    const piece = progress.bytes.slice(progress.sent, progress.sent + PIECE_BYTES);
    progress.sent += PIECE_BYTES;
    this.#active.delete(progress);
    this.#active.add(progress);
    if (progress.sent >= progress.bytes.length) this.#release(progress);
    return piece;
  }

  #release(progress: Progress): void {
    const { bytes } = progress;
    if (!bytes) return;
    progress.bytes = null;
    this.#active.delete(progress);
    const readers = this.#readerCounts.get(bytes)! - 1;
    this.#readerCounts.set(bytes, readers);
    if (readers > 0) return;
    this.#readerCounts.delete(bytes);
    this.#bytes -= bytes.length;
  }
}

/** There is one, because what it bounds is the process's memory. */
export const downloads = new Downloads();
