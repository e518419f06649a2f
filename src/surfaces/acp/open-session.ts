import { persistently } from "../../client/mod.ts";
import { LIMITS, type NewPrompt, type Session, type SessionPatch } from "../../contract/mod.ts";
import { waitAtMost } from "../../support/clock.ts";
import { messageOf } from "../../support/log.ts";
import { oneLine } from "../../support/text.ts";
import { EditorPrompter } from "./prompter.ts";
import type { Backend } from "./backend.ts";
import { answerCommand } from "./commands.ts";
import type { Editor, TurnStop } from "./editor.ts";
import { isNotFound } from "./errors.ts";
import { Follower } from "./follower.ts";
import { literal } from "./markdown.ts";
import { type Setting, settingsOf } from "./settings.ts";
import { type Submitted, TurnWatch } from "./turns.ts";

/** A prompt or a cancel is tried for this long, which outlasts a restart of the server. */
const PATIENCE_MS = 10_000;
const TITLE_CHARS = 80;
const READ_AFTER_ANSWER = "That does not answer the open request. The model reads it once the request is answered.";

/** A session that the editor has open. */
export class OpenSession {
  readonly #turns = new Map<string, TurnWatch>();
  readonly #prompter: EditorPrompter;
  #reading = new AbortController();
  #follower?: Follower;
  /** Prompts and cancels reach the server in the order in which the editor sent them. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly backend: Backend,
    readonly editor: Editor,
    private session: Session,
    private readonly models: string[],
    private readonly disconnected: AbortSignal,
    private readonly onStop: () => void,
  ) {
    this.#prompter = new EditorPrompter(backend, editor, disconnected, (turnId) => this.cancel(turnId));
  }

  get settings(): [mode: Setting, model: Setting] {
    return settingsOf(this.session, this.models);
  }

  /**
   * Sends the history if `replay` is set, and then runs `afterHistory`. The caller must reply to the editor at once,
   * because open requests and live events are sent next.
   */
  async read(replay: boolean, afterHistory?: () => Promise<void>): Promise<void> {
    if (this.#follower && !replay) return await afterHistory?.();
    this.#reading.abort();
    this.#prompter.withdrawAll();
    const { client } = this.backend;
    const reading = this.#reading = new AbortController();
    const follower = this.#follower = new Follower({
      client,
      editor: this.editor,
      prompter: this.#prompter,
      session: this.session,
      signal: AbortSignal.any([reading.signal, this.disconnected]),
      turn: (id) => this.#turn(id),
      submitted: () => this.#queue,
      refresh: () => this.#enqueue(() => client.session(this.session.id).then((now) => this.adopt(now), () => {})),
    }, replay);
    const open = await follower.catchUp().catch((error) => {
      if (!reading.signal.aborted) this.#stop({ stopReason: "cancelled" });
      throw error;
    });
    await afterHistory?.();
    follower.follow(open).catch((error) => reading.signal.aborted ? undefined : this.#lost(error));
  }

  async tellState(): Promise<void> {
    await this.#follower?.tellState(true);
  }

  /** Answers `prompt` in the chat if it is a slash command, and gives the id of its message. Otherwise null. */
  command(prompt: NewPrompt): Promise<string> | null {
    const { editor } = this;
    return answerCommand(this.backend.client, this.session.id, prompt)?.then(async (answer) => {
      const messageId = crypto.randomUUID();
      const idle = this.#unfinished().length === 0;
      await editor.prompt(messageId, prompt.prompt, [], true);
      if (idle) await editor.state({ state: "running" });
      await editor.say(answer);
      if (idle) await editor.state({ state: "idle", stopReason: "end_turn" });
      return messageId;
    }) ?? null;
  }

  /** Stores a prompt, which steers an unfinished turn if it can. With a `key`, a repeat gives what the first did. */
  submit(prompt: NewPrompt, key?: string): Promise<Submitted> {
    const steer = !prompt.images?.length && prompt.prompt.length <= LIMITS.steeringChars;
    const { client } = this.backend;
    return this.#enqueue(async () => {
      const { id, blocked_by, steering_id: steeringId, status } = await persistently(
        (once) => client.prompt(this.session.id, { ...prompt, steer }, key ? { key } : once),
        AbortSignal.timeout(PATIENCE_MS),
      );
      const turn = this.#turn(id);
      if (steeringId) {
        turn.ownSteering.add(steeringId);
        if (status === "waiting") await this.editor.notice("info", READ_AFTER_ANSWER);
        return { turn, steeringId };
      }
      if (!turn.stop) turn.prompt = prompt;
      if (blocked_by) await this.editor.notice("info", "The prompt is queued behind a turn that has not ended.");
      const title = oneLine(prompt.prompt, TITLE_CHARS);
      if (this.session.title === null && title) await this.#name(title).catch(() => {});
      return { turn };
    });
  }

  /**
   * Waits for `work`, and cancels the turn if the editor withdraws the prompt that began it, but not if it disconnects.
   * Steering cannot be taken back.
   */
  async unlessWithdrawn<T>({ turn, steeringId }: Submitted, work: Promise<T>, request: AbortSignal): Promise<T> {
    if (steeringId) return await work;
    const cancel = (): void => void (this.disconnected.aborted || this.cancel(turn.id));
    if (request.aborted) cancel();
    request.addEventListener("abort", cancel);
    return await work.finally(() => request.removeEventListener("abort", cancel));
  }

  /** Cancels one turn, or all that have not ended. The latest goes first, so that none starts meanwhile. */
  async cancel(turnId?: string): Promise<void> {
    if (!turnId) this.#prompter.withdrawAll();
    try {
      await this.#enqueue(async () => {
        const patience = AbortSignal.timeout(PATIENCE_MS);
        for (const id of turnId ? [turnId] : this.#unfinished().map((turn) => turn.id).reverse()) {
          await persistently(() => this.backend.client.cancel(this.session.id, id), patience);
        }
      });
    } catch (error) {
      await this.#lost(error);
    }
  }

  /** Cancels the session's work, and lets the editor see it end. */
  async close(): Promise<void> {
    this.#prompter.withdrawAll();
    try {
      await this.#enqueue(() => this.backend.closeSession(this.session.id));
      await waitAtMost(PATIENCE_MS, Promise.all(this.#unfinished().map((turn) => turn.ended)));
    } catch (error) {
      await this.#lost(error);
      throw error;
    }
    this.#stop({ stopReason: "cancelled" });
  }

  update(patch: SessionPatch): Promise<void> {
    return this.#enqueue(async () => await this.adopt(await this.backend.client.updateSession(this.session.id, patch)));
  }

  /** Tells the editor how `session` differs from what it last heard. */
  async adopt(session: Session): Promise<void> {
    const { title, model, approval_mode } = this.session;
    this.session = session;
    if (title !== session.title) await this.editor.title(session.title);
    if (model !== session.model || approval_mode !== session.approval_mode) await this.editor.settings(this.settings);
  }

  /** Editors list sessions by title. One that was given elsewhere is kept. */
  async #name(title: string): Promise<void> {
    const { client } = this.backend;
    const now = await client.session(this.session.id);
    await this.adopt(now.title === null ? await client.updateSession(now.id, { title }) : now);
  }

  #turn(id: string): TurnWatch {
    if (!this.#turns.has(id)) this.#turns.set(id, new TurnWatch(id));
    return this.#turns.get(id)!;
  }

  #unfinished(): TurnWatch[] {
    return [...this.#turns.values()].filter(({ stop }) => !stop);
  }

  #enqueue<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  /** The session cannot be followed any more, so nothing may go on waiting for it. */
  async #lost(error: unknown): Promise<void> {
    if (this.disconnected.aborted) return;
    const deleted = isNotFound(error);
    const message = deleted
      ? "This session has been deleted."
      : `Holdpoint lost this session, whose work may go on: ${messageOf(error)}. Load it again.`;
    const stop: TurnStop = deleted
      ? { stopReason: "cancelled" }
      : { stopReason: "error", error: { code: "session_lost", message } };
    await this.editor.say(literal(message));
    if (this.#unfinished().length > 0) await this.editor.state({ state: "idle", ...stop });
    this.#stop(stop);
  }

  #stop(stop: TurnStop): void {
    this.#reading.abort();
    this.#prompter.withdrawAll();
    for (const turn of this.#unfinished()) turn.end(stop);
    this.onStop();
  }
}
