import { type Client, persistently } from "../../../client/mod.ts";
import type { NewPrompt } from "../../../contract/mod.ts";
import { messageOf } from "../../../support/log.ts";
import { visible } from "../../../support/visible.ts";
import type { Keyboard } from "../terminal/keyboard.ts";
import { paint } from "../terminal/output.ts";
import type { Screen } from "../terminal/screen.ts";
import { inline } from "../terminal/text.ts";
import { Typing } from "../terminal/typing.ts";

/** Long enough to outlast a restart of the server. */
const PATIENCE_MS = 10_000;
/** How long after the last key a run that has finished still waits for the rest of a line. */
const LAST_LINE_MS = 3000;

/** Sends what a person types during a run as steering. Each line is either stored, or reported as not sent. */
export class Steering {
  readonly typing: Typing;
  /** The lines that were typed here, and whose `turn_steered` has not been seen. */
  readonly #own: string[] = [];
  /** The turn that the latest line went to. A line that comes as the run's turn ends starts another. */
  turnId: string | null = null;
  #sending: Promise<void> = Promise.resolve();
  #refusing = false;

  constructor(
    private readonly client: Client,
    private readonly sessionId: string,
    keyboard: Keyboard,
    private readonly screen: Screen,
    private readonly outputSchema: NewPrompt["output_schema"],
  ) {
    this.typing = new Typing(keyboard, screen, (text) => this.#typed(text));
  }

  /** Whether steering that the stream reports is on the screen already. Ask once for each. */
  wasTypedHere(text: string): boolean {
    const at = this.#own.indexOf(text);
    return at >= 0 && this.#own.splice(at, 1).length > 0;
  }

  /** Lets the person finish their line, so that the rest of it does not go to the shell, and waits until it is sent. */
  async settled(signal: AbortSignal): Promise<void> {
    await this.typing.lineFinished(signal, LAST_LINE_MS);
    for (let awaited; awaited !== this.#sending;) await (awaited = this.#sending);
  }

  /** Sends no more lines. Resolves once those that are on their way have arrived. */
  refuse(): Promise<void> {
    this.#refusing = true;
    return this.#sending;
  }

  accept(): void {
    this.#refusing = false;
  }

  /** Gives the terminal back as it was found. */
  close(): void {
    const unfinished = this.typing.pause();
    if (unfinished.trim()) this.#notSent(unfinished, "the run has ended");
  }

  #typed(text: string): void {
    if (this.#refusing) return this.#notSent(text, "the run is ending");
    this.#own.push(text);
    this.screen.now(`${paint.bold("you:")} ${visible(text).replaceAll("\n", "\n     ")}\n`);
    this.#sending = this.#sending.then(() => this.#send(text)).catch((error) => this.#notSent(text, messageOf(error)));
  }

  async #send(prompt: string): Promise<void> {
    const body = { prompt, steer: true, output_schema: this.outputSchema };
    const signal = AbortSignal.timeout(PATIENCE_MS);
    this.turnId = (await persistently((once) => this.client.prompt(this.sessionId, body, once), signal)).id;
  }

  #notSent(text: string, why: string): void {
    this.screen.line(paint.yellow(`Not sent (${inline(why)}): ${inline(text)}`));
  }
}
