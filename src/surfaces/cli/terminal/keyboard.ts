import { sleep } from "../../../support/clock.ts";
import { flushInput, inputIsReady } from "./libc.ts";

const POLL_MS = 200;

/** Input from the terminal, for one reader at a time. Nothing is read until it is asked for. */
export class Keyboard {
  /** True for good after Ctrl-D, or once the terminal is gone. */
  closed = false;
  #typed = "";
  #reading: Promise<void> | null = null;
  readonly #closing = Promise.withResolvers<void>();
  readonly #decoder = new TextDecoder();

  close(): void {
    this.closed = true;
    this.#closing.resolve();
  }

  /** The next line. Null if the keyboard is closed or `signal` aborts first. */
  async line(signal: AbortSignal): Promise<string | null> {
    await this.#readUntil(() => this.#typed.includes("\n"), signal);
    const end = this.#typed.indexOf("\n");
    if (end < 0 || signal.aborted) return null;
    const line = this.#typed.slice(0, end);
    this.#typed = this.#typed.slice(end + 1);
    return line.trim();
  }

  /** Whatever is typed next. Null if the keyboard is closed or `signal` aborts first. */
  async keys(signal: AbortSignal): Promise<string | null> {
    // A read that began in raw mode would swallow a Ctrl-D in line mode, so none begins until there is input.
    let ready = this.#typed !== "" || this.#reading !== null;
    while (!ready && !this.closed && !signal.aborted) ready = await inputIsReady(POLL_MS);
    await this.#readUntil(() => this.#typed !== "", signal);
    if (!this.#typed || signal.aborted) return null;
    const keys = this.#typed;
    this.#typed = "";
    return keys;
  }

  /**
   * Throws away what has been typed, and what is typed in the next `ms`: it cannot be an answer to a card that is not
   * shown yet. Whole lines are read rather than flushed, so that an end of input among them is noticed.
   */
  async discard(ms: number): Promise<void> {
    let over = false;
    const pause = sleep(ms).then(() => over = true);
    while (!over && !this.closed) await Promise.race([this.#read(), pause]);
    flushInput();
    this.#typed = "";
  }

  async #readUntil(enough: () => boolean, signal: AbortSignal): Promise<void> {
    const { promise: aborted, resolve } = Promise.withResolvers<unknown>();
    signal.addEventListener("abort", resolve);
    while (!enough() && !this.closed && !signal.aborted) {
      await Promise.race([this.#read(), aborted, this.#closing.promise]);
    }
    signal.removeEventListener("abort", resolve);
  }

  /** A read of stdin cannot be cancelled, so one that is still pending is reused for the next reader. */
  #read(): Promise<void> {
    if (this.#reading) return this.#reading;
    const buffer = new Uint8Array(16 * 1024);
    return this.#reading = Deno.stdin.read(buffer).catch(() => null).then((count) => {
      this.#reading = null;
      if (!count) this.closed = true;
      else this.#typed += this.#decoder.decode(buffer.subarray(0, count), { stream: true });
    });
  }
}
