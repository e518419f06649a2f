import { paint, terminalSize, tryWrite } from "./output.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const TICK_MS = 100;
/** Short waits show nothing. A pause in a sentence has to be longer, since the spinner breaks the line. */
const QUIET_MS = 400;
const MID_LINE_QUIET_MS = 3000;

/** The start of `text` that surely fits in `columns`, and at most how wide that is. */
function fitted(text: string, columns: number): { text: string; width: number } {
  const fit = { text: "", width: 0 };
  for (const char of text) {
    const width = char < "\u1100" ? 1 : 2;
    if (fit.width + width > columns) break;
    fit.text += char;
    fit.width += width;
  }
  return fit;
}

/** stderr, shared by progress, a spinner, cards and a line that is being typed. All text given to it must be safe already. */
export class Screen {
  readonly live = Deno.stderr.isTerminal();
  #midLine = false;
  /** Progress that came while a card was open. */
  #deferred: (() => void)[] | null = null;
  #status: { text: string; detail: string; since: number } | null = null;
  #draft = "";
  /** The end of the streamed text, which waits for its line to be whole while a draft is shown below. */
  #partLine = "";
  /** Of the spinner or the draft, whichever is on the last row. */
  #lastRowWidth = 0;
  #wroteAt = 0;
  #timer: ReturnType<typeof setInterval> | undefined;

  line(text: string): void {
    if (this.#deferred) this.#deferred.push(() => this.line(text));
    else this.now(`${text}\n`);
  }

  /** Text that goes on from where the last left off. */
  stream(text: string): void {
    if (this.#deferred) this.#deferred.push(() => this.stream(text));
    else {
      const all = this.#partLine + text;
      const end = this.#draft ? all.lastIndexOf("\n") + 1 : all.length;
      this.#partLine = all.slice(end);
      this.#write(all.slice(0, end));
    }
  }

  /** Keeps what a person is typing on the last row, in the spinner's place. Empty text takes it away. */
  draft(text: string): void {
    if (text === this.#draft) return;
    this.#draft = text;
    this.#write("");
  }

  endLine(): void {
    if (this.#deferred) this.#deferred.push(() => this.endLine());
    else this.now("");
  }

  /** Writes from the start of a line, even while progress is deferred. */
  now(text: string): void {
    const partLine = this.#partLine;
    this.#partLine = "";
    this.#write(partLine || this.#midLine ? `${partLine}\n${text}` : text);
  }

  /** The terminal has echoed the Enter that ended a typed line. */
  entered(): void {
    this.#midLine = false;
  }

  /** Keeps progress back until the result is disposed of, so that nothing is written into a card. */
  deferProgress(): Disposable {
    const deferred: (() => void)[] = [];
    this.#deferred = deferred;
    this.#write("");
    return {
      [Symbol.dispose]: () => {
        this.#deferred = null;
        for (const write of deferred) write();
      },
    };
  }

  /** What the spinner says is going on; null stops it. */
  status(text: string | null): void {
    if (!this.live || Deno.env.get("TERM") === "dumb" || text === this.#status?.text) return;
    this.#status = text === null ? null : { text, detail: "", since: performance.now() };
    clearInterval(this.#timer);
    if (text === null) this.#write("");
    else this.#timer = setInterval(() => this.#spin(), TICK_MS);
  }

  detail(text: string): void {
    if (this.#status) this.#status.detail = text;
  }

  #write(text: string): void {
    tryWrite(Deno.stderr, this.#erase() + text);
    if (text) this.#midLine = !text.endsWith("\n");
    this.#wroteAt = performance.now();
    if (!this.#draft) return;
    const end = fitted([...this.#draft].reverse().join(""), terminalSize().columns - 8);
    this.#drawLastRow(`${paint.bold("you:")} ${[...end.text].reverse().join("")}`, end.width + 5);
  }

  #drawLastRow(text: string, width: number): void {
    tryWrite(Deno.stderr, `${this.#midLine ? "\n" : this.#erase()}${text}`);
    this.#midLine = false;
    this.#lastRowWidth = width + 2; // With room for an echoed ^C.
  }

  /** Spaces rather than an escape code, so that with NO_COLOR there are none at all. */
  #erase(): string {
    const width = this.#lastRowWidth;
    this.#lastRowWidth = 0;
    return width ? `\r${" ".repeat(width)}\r` : "";
  }

  #spin(): void {
    const now = performance.now();
    if (this.#deferred || this.#draft || now - this.#wroteAt < (this.#midLine ? MID_LINE_QUIET_MS : QUIET_MS)) return;
    const { text, detail, since } = this.#status!;
    const frame = FRAMES[Math.floor(now / TICK_MS) % FRAMES.length];
    const fit = fitted(`${frame} ${text} ${Math.floor((now - since) / 1000)}s  ${detail}`, terminalSize().columns - 3);
    this.#drawLastRow(paint.dim(fit.text), fit.width);
  }
}
