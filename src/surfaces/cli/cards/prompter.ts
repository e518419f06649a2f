import { type Client, closedFirst, persistently } from "../../../client/mod.ts";
import { cardForCaller } from "../../../contract/cards/mod.ts";
import { type Answer, type Frame, type InboxRequest, Problem } from "../../../contract/mod.ts";
import { waitAtMost } from "../../../support/clock.ts";
import { Keyboard } from "../terminal/keyboard.ts";
import { paint } from "../terminal/output.ts";
import type { Screen } from "../terminal/screen.ts";
import { inline } from "../terminal/text.ts";
import type { Typing } from "../terminal/typing.ts";
import { ask, type Entered, forgetRefused, outcomeText, voteText } from "./mod.ts";
import { framed, keysLine, type Prompt, type Show, titleAndLines } from "./prompt.ts";

/** How long `stop` waits for an answer in flight. The server may have stopped replying. */
const STOP_MS = 2000;
/** Keys typed this soon before a card is shown are discarded. */
const DISCARD_MS = 40;
/** The same after a line was entered: it may come again, from a key that is held or pressed twice. */
const DISCARD_AFTER_LINE_MS = 300;
/** The same after a card was closed elsewhere: the person may still be typing an answer to it. */
const DISCARD_AFTER_DISMISSAL_MS = 800;

const REFUSED_VOTES = ["not_an_approver", "already_voted"];
const FINISH_LINE = "Finish your line with Enter, or clear it with Ctrl-U. It does not answer this card.";

/** The card was left without an answer. */
class Unanswered extends Error {}

export interface PrompterOptions {
  /** Whether a request is the person's to answer. */
  wanted(request: InboxRequest): boolean;
  /** Lines that say whose request it is. */
  context?(request: InboxRequest): string[];
  /** Whether the task and the agent's explanation are on the screen already. */
  contextIsShown?(): boolean;
  /** Whether a request may be left for later, by Enter or by closing the terminal. If not, closing it is a no. */
  mayLeave: boolean;
  /** Called when no card is open and none is waiting to be shown. */
  onIdle?(): void;
  onKeyboardClosed(): Promise<void> | void;
  onError(error: unknown): void;
}

/** Shows a stream's pending requests as cards, one at a time. A card goes only once its request has closed. */
export class CardPrompter {
  readonly keyboard = new Keyboard();
  /** Whoever has the keyboard between cards. */
  typing?: Typing;
  /** Whether an answer typed here was refused because somebody else had answered first. */
  lostRace = false;
  readonly #pending = new Map<string, InboxRequest>();
  readonly #handled = new Set<string>();
  #open: { request: InboxRequest; dismiss: AbortController } | null = null;
  #serving: Promise<void> | null = null;
  #caughtUp = false;
  #stopped = false;
  #pause = DISCARD_MS;
  #lastLineAt = -Infinity;

  constructor(
    private readonly client: Client,
    private readonly screen: Screen,
    private readonly options: PrompterOptions,
  ) {}

  get asking(): boolean {
    return this.#open !== null;
  }

  onFrame(frame: Frame): void {
    if (frame.type === "open_requests") {
      this.#caughtUp = true;
      this.#pending.clear();
      for (const request of frame.items) this.#pending.set(request.id, request);
    } else if (frame.type === "request_opened") this.#pending.set(frame.data.request.id, frame.data.request);
    else if (frame.type === "request_closed") {
      this.#pending.delete(frame.data.request.id);
      // A restore can open it again.
      this.#handled.delete(frame.data.request.id);
    } else return;
    const current = this.#open && this.#pending.get(this.#open.request.id);
    if (!current) {
      this.#open?.dismiss.abort(frame.type === "request_closed" ? outcomeText(frame.data.request) : "closed");
    } else if (current.restored_from !== this.#open!.request.restored_from) {
      // The card on the screen lacks the warning, so it is shown anew.
      this.#handled.delete(current.id);
      this.#open!.dismiss.abort(null);
    }
    if (this.#caughtUp) this.#serving ??= Promise.resolve().then(() => this.#serve()).catch(this.options.onError);
  }

  /** Takes any open card away, and leaves its request as it is. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#open?.dismiss.abort(null);
    await waitAtMost(STOP_MS, Promise.resolve(this.#serving));
  }

  async #serve(): Promise<void> {
    const due = (it: InboxRequest): boolean => !this.#handled.has(it.id) && this.options.wanted(it);
    for (let request; !this.#stopped && (request = this.#pending.values().find(due));) {
      this.#handled.add(request.id);
      const dismiss = new AbortController();
      this.#open = { request, dismiss };
      await this.#present(request, dismiss.signal);
      this.#open = null;
      // The rest of an answer to a card that has gone must not be taken for anything else.
      if (this.typing && this.#pause > DISCARD_MS && !this.#stopped) await this.#discard();
      if (!this.keyboard.closed || this.#stopped) continue;
      this.#stopped = true;
      await this.options.onKeyboardClosed();
    }
    this.#serving = null;
    if (!this.#stopped) this.typing?.resume();
    if (!this.#stopped) this.options.onIdle?.();
  }

  async #discard(): Promise<void> {
    const afterLine = this.#lastLineAt + DISCARD_AFTER_LINE_MS - performance.now();
    if (!this.typing?.active) await this.keyboard.discard(Math.max(this.#pause, afterLine));
    this.#pause = DISCARD_MS;
  }

  /** Call it last before something new is drawn: what was typed until then cannot be an answer to it. */
  async #takeKeyboard(): Promise<void> {
    if (this.typing?.active) this.typing.pause();
    await this.#discard();
  }

  async #present(request: InboxRequest, signal: AbortSignal): Promise<void> {
    // The last answer may have settled this one too, in a commit whose events are still on their way.
    const current = await persistently(() => this.client.request(request.id), signal).catch(() => request);
    if (signal.aborted || current.status !== "pending") return;

    using _ = this.screen.deferProgress();
    const shown = new Set<string>();
    const show: Show = (prompt) => this.#show(request, prompt, shown, signal);
    try {
      const entered: Entered = new Map();
      while (true) {
        const card = cardForCaller(this.options.contextIsShown?.() ? { ...current, context: null } : current);
        const refusal = await this.#send(request, await ask(card, request.workspace, show, entered), signal);
        if (!refusal) return;
        forgetRefused(entered, refusal.extra.field);
        // Among several fields, a bare prompt would not say which one it is for.
        if (card.asks === "input" && card.form.fields.length > 1) shown.clear();
      }
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      if (signal.aborted) this.#dismissed(signal.reason);
      else if (this.options.mayLeave) this.screen.now(`${paint.dim("Left for later.")}\n`);
      else await this.#send(request, { decision: "deny", reason: "The terminal was closed." }, signal);
    }
  }

  #dismissed(how: string | null): void {
    this.screen.now(how ? `${paint.yellow(`Already ${how}`)}\n` : "");
    this.#pause = DISCARD_AFTER_DISMISSAL_MS;
  }

  async #show<T>(request: InboxRequest, prompt: Prompt<T>, shown: Set<string>, signal: AbortSignal): Promise<T> {
    const { mayLeave, context } = this.options;
    const lines = [...context?.(request) ?? [], ...prompt.lines];
    // The fields of one card follow each other without a pause.
    if (shown.size > 0) this.#lastLineAt = -Infinity;
    // One key by itself is a stray one, or an answer that came too early.
    const interrupted = (this.typing?.draft.trim().length ?? 0) > 1;
    if (!interrupted) await this.#takeKeyboard();
    if (!shown.has(prompt.title)) this.screen.now(titleAndLines(prompt.title, lines));
    shown.add(prompt.title);
    if (interrupted) {
      this.screen.now(framed([paint.yellow(FINISH_LINE)]));
      await this.typing!.lineFinished(signal);
      if (signal.aborted) throw new Unanswered();
      await this.#takeKeyboard();
    }
    while (true) {
      this.screen.now(`${keysLine(mayLeave ? [...prompt.keys, ["Enter", "later"]] : prompt.keys)}> `);
      const typed = await this.keyboard.line(signal);
      if (typed === null) throw new Unanswered();
      this.screen.entered();
      this.#lastLineAt = performance.now();
      if (mayLeave && !typed) throw new Unanswered();
      const reading = prompt.read(typed) ?? { hint: "Type one of these, then Enter." };
      if ("answer" in reading) return reading.answer;
      if ("show" in reading) await this.#takeKeyboard();
      this.screen.now(framed("show" in reading ? reading.show : [paint.yellow(reading.hint)]));
    }
  }

  /** Gives the refusal if the answer does not fit, or is not this person's to give, so that the card must ask again. */
  async #send({ id }: InboxRequest, answer: Answer, signal: AbortSignal): Promise<Problem | null> {
    try {
      const request = await persistently((once) => this.client.resolve(id, answer, once), signal);
      if (request.status === "pending") this.screen.now(`${paint.yellow(`Not decided yet: ${voteText(request)}.`)}\n`);
    } catch (error) {
      if (error instanceof Problem && (error.status === 422 || REFUSED_VOTES.includes(error.code))) {
        this.screen.now(framed([paint.yellow(inline(error.message))]));
        return error.code === "already_voted" ? null : error;
      }
      const winner = closedFirst(error);
      if (!winner && !signal.aborted) throw error;
      if (winner) this.lostRace = true;
      this.#dismissed(winner ? outcomeText(winner) : signal.reason);
    }
    return null;
  }
}
