import { Buffer } from "node:buffer";
import { LIMITS, Problem } from "../contract/mod.ts";
import { sleep } from "../support/clock.ts";
import { concatInSlices, letOthersRun, ReadPace } from "../support/pace.ts";

/** A body up to this size is not counted, and never waits. */
const SMALL_BYTES = 64 * 1024;
const BYTES_IN_A_ROW = 1024 * 1024;
const LOOK_MS = 20;
/** How long a body that has been let past the limit may keep others waiting while it arrives. */
const OVERFLOW_MS = 5000;

/** One request's body. Disposing of it says that the memory is free. */
export interface Upload extends Disposable {
  /** All of `request`'s body. Throws a 413 past `maxBytes`, a 408 if it stalls, and a 503 if it must make way. */
  read(request: Request, maxBytes: number): Promise<Uint8Array>;
}

export interface StreamedBody {
  /** Its Content-Length, or 0. */
  declaredBytes: number;
  /** Each may be overwritten by the next. Throws as `Upload.read` does. */
  pieces: AsyncIterable<Uint8Array>;
  /** Reads the rest, up to the limit. Many clients hear no refusal until they have sent all. */
  discard(): Promise<void>;
}

interface Arrival {
  bytes: number;
  waiting: boolean;
  /** Makes the read throw `problem`. It does nothing once the body is whole. */
  fail(problem: Problem): void;
}

function tooLarge(maxBytes: number): Problem {
  return new Problem(413, "too_large", `The body is over the limit of ${maxBytes} bytes.`);
}

type PieceReader = Pick<ReadableStreamDefaultReader<Uint8Array>, "read">;

/** A long body is read into one buffer, since V8 lets some 64 MB of used ones pile up before it frees any. */
function readerOf(body: ReadableStream<Uint8Array>, isLong: boolean): PieceReader {
  if (!isLong) return body.getReader();
  let reader: ReadableStreamBYOBReader;
  try {
    reader = body.getReader({ mode: "byob" });
  } catch {
    // It is no socket's, but that of a client in this process.
    return body.getReader();
  }
  let buffer = new ArrayBuffer(SMALL_BYTES);
  return {
    async read() {
      const { value, done } = await reader.read(new Uint8Array(buffer));
      if (done) return { done, value: undefined };
      buffer = value.buffer;
      return { done, value };
    },
  };
}

/** Throws a 413 if it is over `maxBytes`. */
function declaredLength(request: Request, maxBytes: number): number {
  const bytes = Math.max(0, Math.trunc(Number(request.headers.get("content-length"))) || 0);
  if (bytes > maxBytes) throw tooLarge(maxBytes);
  return bytes;
}

/**
 * Bounds the memory of large request bodies. Bytes count as they arrive, so a slow sender holds only what it has sent.
 * Over the limit one body at a time is read on, the newest first, and the others wait in their sockets.
 */
export class Uploads {
  readonly #large = new Set<Arrival>();
  #bytes = 0;
  #overflow: { arrival: Arrival; since: number } | null = null;
  /** Settles when the large body that is being handled is done with. */
  #handling: Promise<void> = Promise.resolve();

  constructor(
    private readonly maxBytes: number = LIMITS.incomingBytes,
    private readonly stallSeconds: number = LIMITS.stallSeconds,
    private readonly overflowMs: number = OVERFLOW_MS,
  ) {}

  begin(): Upload {
    const arrival: Arrival = { bytes: 0, waiting: false, fail() {} };
    let finishHandling: (() => void) | undefined;
    return {
      read: async (request, maxBytes) => {
        const chunks = await this.#receive(arrival, request, maxBytes);
        if (!this.#large.has(arrival)) return Buffer.concat(chunks);
        finishHandling = await this.#takeTurn();
        return await concatInSlices(chunks);
      },
      [Symbol.dispose]: () => {
        finishHandling?.();
        if (this.#large.delete(arrival)) this.#bytes -= arrival.bytes;
        if (this.#overflow?.arrival === arrival) this.#overflow = null;
      },
    };
  }

  /** Parsing and storing a body takes several times its size, so large ones are handled one at a time. */
  async #takeTurn(): Promise<() => void> {
    const before = this.#handling;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#handling = promise;
    await before;
    await letOthersRun();
    return resolve;
  }

  /** For a body that is stored as it comes, and so holds little memory. Throws a 413 if it declares too much. */
  stream(request: Request, maxBytes: number): StreamedBody {
    const declaredBytes = declaredLength(request, maxBytes);
    const source = this.#pieces({ bytes: 0, waiting: false, fail() {} }, request, maxBytes, true);
    const next = (): Promise<IteratorResult<Uint8Array>> =>
      source.next().catch((error) => {
        throw error instanceof Problem
          ? error
          : new Problem(400, "cut_short", "The body was cut short. Send it again.");
      });
    const pieces = { [Symbol.asyncIterator]: () => ({ next }) };
    async function discard(): Promise<void> {
      try {
        while (!(await source.next()).done);
      } catch { /* The reply tells of the first fault. */ }
    }
    return { declaredBytes, pieces, discard };
  }

  async *#pieces(arrival: Arrival, request: Request, maxBytes: number, isLong = false): AsyncGenerator<Uint8Array> {
    const reader = request.body && readerOf(request.body, isLong);
    const pace = new ReadPace(BYTES_IN_A_ROW);
    const stalled = (): void =>
      arrival.fail(new Problem(408, "too_slow", `Nothing of the body came for ${this.stallSeconds} seconds.`));
    for (let bytes = 0; reader;) {
      const timer = setTimeout(stalled, this.stallSeconds * 1000);
      const { value } = await new Promise<ReadableStreamReadResult<Uint8Array>>((resolve, reject) => {
        arrival.fail = reject;
        reader.read().then(resolve, reject);
      }).finally(() => clearTimeout(timer));
      if (!value) return;
      bytes += value.length;
      if (bytes > maxBytes) throw tooLarge(maxBytes);
      yield value;
      await pace.restAfter(value.length);
    }
  }

  async #receive(arrival: Arrival, request: Request, maxBytes: number): Promise<Uint8Array[]> {
    declaredLength(request, maxBytes);
    const chunks: Uint8Array[] = [];
    for await (const piece of this.#pieces(arrival, request, maxBytes)) {
      // A copy, because a chunk of one byte may be a view of a large buffer.
      chunks.push(piece.slice());
      await this.#count(arrival, piece.length);
    }
    return chunks;
  }

  async #count(arrival: Arrival, bytes: number): Promise<void> {
    arrival.bytes += bytes;
    if (arrival.bytes <= SMALL_BYTES) return;
    this.#bytes += this.#large.has(arrival) ? bytes : arrival.bytes;
    this.#large.add(arrival);
    arrival.waiting = true;
    while (this.#bytes > this.maxBytes && !this.#mayOverflow(arrival)) await sleep(LOOK_MS);
    arrival.waiting = false;
  }

  #mayOverflow(arrival: Arrival): boolean {
    const now = performance.now();
    this.#overflow ??= { arrival: [...this.#large].findLast(({ waiting }) => waiting)!, since: now };
    if (this.#overflow.arrival === arrival) return true;
    if (now - this.#overflow.since > this.overflowMs) {
      const detail = "Too many large bodies are arriving at once, and this one was too slow. Send it again.";
      this.#overflow.arrival.fail(new Problem(503, "too_busy", detail));
    }
    return false;
  }
}
