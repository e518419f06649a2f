import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { ProviderSettings } from "../config/providers.ts";
import { LIMITS } from "../contract/mod.ts";
import { systemClock } from "../support/clock.ts";
import { readTextDelta, type TextDelta } from "./deltas.ts";

/**
 * The provider libraries pass each event through several streams and a validator, which costs ten times as much as
 * reading it. So neighbouring pieces of text are joined before a library sees them. With one reply streaming that
 * delays nothing: only pieces that arrive together are joined. With many, each waits for its next pieces:
 * one second, among a thousand.
 */

const WAIT_MS_PER_STREAM = 1;
const READ_BYTES = 16 * 1024;
/** An event may have a whole reply in it, with JSON's longest spelling of each character. */
const LONGEST_EVENT = 6 * LIMITS.replyChars;

const encoder = new TextEncoder();
let openStreams = 0;

function frame(name: string | undefined, data: string): string {
  return `${name ? `event: ${name}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;
}

/** Takes a stream's events, and gives them to `send` again in the same order, with neighbouring text joined. */
class Joiner {
  #ready = "";
  #open: { name: string | undefined; event: unknown; delta: TextDelta } | null = null;
  #sentAt = -Infinity;
  #cancelTimer: (() => void) | null = null;

  constructor(private readonly api: ProviderSettings["api"], private readonly send: (frames: string) => void) {}

  add({ event: name, data }: EventSourceMessage): void {
    const text = readTextDelta(this.api, data);
    if (text && text.delta.block === this.#open?.delta.block) {
      const { holder, field } = this.#open.delta;
      holder[field] += text.delta.holder[field]!;
      return;
    }
    this.#closeText();
    if (text) this.#open = { name, ...text };
    else this.#ready += frame(name, data);
  }

  /** Call after each read. Anything but text is sent at once. */
  sendSoon(): void {
    const waitMs = this.#sentAt + (openStreams - 1) * WAIT_MS_PER_STREAM - performance.now();
    if (this.#ready || waitMs < 1) this.sendNow();
    else if (this.#open) this.#cancelTimer ??= systemClock.after(waitMs, () => this.sendNow());
  }

  sendNow(): void {
    this.stop();
    this.#closeText();
    if (!this.#ready) return;
    this.send(this.#ready);
    this.#ready = "";
    this.#sentAt = performance.now();
  }

  stop(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = null;
  }

  #closeText(): void {
    if (this.#open) this.#ready += frame(this.#open.name, JSON.stringify(this.#open.event));
    this.#open = null;
  }
}

/**
 * An event stream's `body`, with neighbouring text joined. `onText` is shown the body as it arrives. `signal` stops it,
 * which Deno's own `fetch` may fail to do (see `abortableFetch`).
 */
export function joinedStream(
  api: ProviderSettings["api"],
  body: ReadableStream<Uint8Array>,
  signal: AbortSignal,
  onText: (text: string) => void,
): ReadableStream<Uint8Array> {
  // With a buffer of our own, since Deno would allocate 64 KB for every read.
  const reader = body.getReader({ mode: "byob" });
  const cancelBody = (): void => void reader.cancel().catch(() => {});
  let joiner: Joiner;
  let cancelled = false;

  const pump = async (): Promise<void> => {
    const decoder = new TextDecoder();
    const parser = createParser({ onEvent: (event) => joiner.add(event), maxBufferSize: LONGEST_EVENT });
    for (let buffer = new ArrayBuffer(READ_BYTES); !signal.aborted;) {
      const { value, done } = await reader.read(new Uint8Array(buffer));
      if (done || cancelled) break;
      const text = decoder.decode(value, { stream: true });
      buffer = value.buffer;
      onText(text);
      parser.feed(text);
      joiner.sendSoon();
    }
    signal.throwIfAborted();
  };

  const run = async (stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    openStreams++;
    signal.addEventListener("abort", cancelBody);
    try {
      await pump();
      joiner.sendNow();
      stream.close();
    } catch (error) {
      stream.error(error);
      cancelBody();
    } finally {
      openStreams--;
      joiner.stop();
      signal.removeEventListener("abort", cancelBody);
    }
  };

  return new ReadableStream({
    start(stream) {
      joiner = new Joiner(api, (frames) => stream.enqueue(encoder.encode(frames)));
      run(stream);
    },
    cancel() {
      cancelled = true;
      joiner.stop();
      cancelBody();
    },
  });
}
