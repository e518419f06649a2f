import { sleep } from "../../../support/clock.ts";
import { Notifier } from "../../../support/notifier.ts";
import type { Keyboard } from "./keyboard.ts";
import { flushInput, inBackground } from "./libc.ts";
import { editLine } from "./line-editor.ts";
import type { Screen } from "./screen.ts";
import { inline } from "./text.ts";

const FOREGROUND_POLL_MS = 500;

function setRaw(on: boolean): void {
  try {
    Deno.stdin.setRaw(on, { cbreak: true });
  } catch { /* The terminal is gone, which the next read reports. */ }
}

/**
 * Reads the lines that a person types while progress is being written. It takes each key itself, since the terminal
 * would keep a half-typed line where progress overwrites it, and hand it to whoever reads next: a card, or the shell.
 */
export class Typing {
  /** The line that is still being typed. */
  draft = "";
  #reading: AbortController | null = null;
  #raw = false;
  readonly #keys = new Notifier();

  constructor(
    private readonly keyboard: Keyboard,
    private readonly screen: Screen,
    private readonly onLine: (text: string) => void,
  ) {
    // The shell puts the terminal back in line mode while the process is suspended.
    if (Deno.build.os === "windows") return;
    Deno.addSignalListener("SIGCONT", () => {
      if (!this.#reading) return;
      this.#reading.abort();
      this.#reading = null;
      this.resume();
    });
  }

  get active(): boolean {
    return this.#reading !== null;
  }

  resume(): void {
    if (this.#reading) return;
    this.#reading = new AbortController();
    this.#read(this.#reading.signal);
  }

  /** Gives the keyboard up, in line mode and with nothing left in it. Returns the line that was not finished. */
  pause(): string {
    const { draft } = this;
    this.#reading?.abort();
    this.#reading = null;
    this.#setDraft("");
    if (!inBackground()) {
      flushInput();
      if (this.#raw) setRaw(false);
    }
    this.#raw = false;
    return draft;
  }

  /** Waits until no line is half typed, `signal` aborts, or no key has come for `idleMs`. */
  async lineFinished(signal: AbortSignal, idleMs = Infinity): Promise<void> {
    const wake = (): void => this.#keys.notify();
    signal.addEventListener("abort", wake);
    while (this.draft && !this.keyboard.closed && !signal.aborted) {
      const seen = this.#keys.version;
      await this.#keys.wait(seen, idleMs);
      if (this.#keys.version === seen) break;
    }
    signal.removeEventListener("abort", wake);
  }

  async #read(signal: AbortSignal): Promise<void> {
    while (inBackground() && !signal.aborted) await sleep(FOREGROUND_POLL_MS, signal);
    if (signal.aborted) return;
    this.#raw = true;
    setRaw(true);
    for (let keys; (keys = await this.keyboard.keys(signal)) !== null;) {
      const { draft, entered, closed } = editLine(this.draft, keys);
      this.#setDraft(draft);
      if (entered) this.onLine(entered);
      if (closed) this.keyboard.close();
    }
    this.#keys.notify();
  }

  #setDraft(draft: string): void {
    this.draft = draft;
    this.screen.draft(inline(draft.slice(-1000).replaceAll("\t", " ")));
    this.#keys.notify();
  }
}
