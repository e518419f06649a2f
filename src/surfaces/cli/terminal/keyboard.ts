import { sleep } from "../../../support/clock.ts";

/** Drops a half-typed line, which the terminal keeps to itself. Deno has no call of its own for that. */
function flushInput(): void {
  const [library, TCIFLUSH] = Deno.build.os === "darwin" ? ["/usr/lib/libSystem.B.dylib", 1] : ["libc.so.6", 0];
  try {
    const libc = Deno.dlopen(library, { tcflush: { parameters: ["i32", "i32"], result: "i32" } });
    libc.symbols.tcflush(0, TCIFLUSH);
    libc.close();
  } catch { /* There is no such library here. */ }
}

/** Lines from the terminal, which does the editing itself. Nothing is read before the first card. */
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
    const { promise: aborted, resolve } = Promise.withResolvers<unknown>();
    signal.addEventListener("abort", resolve);
    while (!this.#typed.includes("\n") && !this.closed && !signal.aborted) {
      await Promise.race([this.#read(), aborted, this.#closing.promise]);
    }
    signal.removeEventListener("abort", resolve);
    const end = this.#typed.indexOf("\n");
    if (end < 0 || signal.aborted) return null;
    const line = this.#typed.slice(0, end);
    this.#typed = this.#typed.slice(end + 1);
    return line.trim();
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

  /** A read of stdin cannot be cancelled, so one that is still pending is reused for the next card. */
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
