import { allPages, type Client } from "../../client/mod.ts";
import type { Event, Frame, Image, InboxRequest, Message, Session } from "../../contract/mod.ts";
import { sleep } from "../../support/clock.ts";
import { AVAILABLE_COMMANDS } from "./commands.ts";
import type { EditorPrompter } from "./prompter.ts";
import type { Editor, State } from "./editor.ts";
import { literal } from "./markdown.ts";
import { Transcript } from "./transcript.ts";
import { stopOf, type TurnEnd, type TurnWatch } from "./turns.ts";

export interface FollowerContext {
  client: Client;
  editor: Editor;
  prompter: EditorPrompter;
  session: Session;
  signal: AbortSignal;
  turn(id: string): TurnWatch;
  /** Resolves once the server has made a turn of every prompt that the editor has sent. */
  submitted(): Promise<unknown>;
  /** Looks for changes that have no event. */
  refresh(): Promise<void>;
}

/** Follows a session's stream from its start, and keeps the editor's chat, state and requests up to date. */
export class Follower {
  readonly #transcript: Transcript;
  readonly #frames: AsyncGenerator<Frame>;
  #images = new Map<string, Message["images"]>();
  #activeTurn: string | null = null;
  #reportedState: State["state"] = "idle";

  constructor(private readonly context: FollowerContext, replay: boolean) {
    const { client, editor, session, signal } = context;
    this.#transcript = new Transcript(editor, session.workspace, replay ? "replay" : "silent");
    this.#frames = client.follow(session.id, { signal, onDisconnect: () => void this.#disconnected() });
  }

  /** Reads the history, and gives the requests that are open at its end. */
  async catchUp(): Promise<InboxRequest[]> {
    const { client, editor, session } = this.context;
    const replay = this.#transcript.mode === "replay";
    if (replay) {
      const messages = await allPages((page) => client.messages(session.id, page));
      this.#images = new Map(messages.filter(({ images }) => images.length > 0).map((it) => [it.turn_id, it.images]));
    }
    while (true) {
      const { value: frame } = await this.#frames.next() as { value?: Frame };
      if (!frame) throw new Error("The session was closed or loaded again while it was loading.");
      if (frame.type === "reset") continue;
      if (frame.type !== "open_requests") await this.#apply(frame);
      else {
        await this.#transcript.goLive();
        if (replay) await editor.replayed();
        return frame.items;
      }
    }
  }

  /** Goes on until the signal aborts. Throws if the server refuses the stream. */
  async follow(open: InboxRequest[]): Promise<void> {
    // The reply to the editor's request goes first, since it may not know the session until then.
    await sleep(0);
    await this.context.editor.commands(AVAILABLE_COMMANDS);
    this.#ask(open);
    for await (const frame of this.#frames) {
      if (this.context.signal.aborted) return;
      if (frame.type === "reset") throw new Error("The server's history of this session was replaced.");
      if (frame.type !== "open_requests") await this.#apply(frame);
      else {
        this.#ask(frame.items);
        await this.tellState();
      }
    }
  }

  async tellState(always = false): Promise<void> {
    if (this.#transcript.mode !== "live") return;
    const state = !this.#activeTurn ? "idle" : this.#transcript.blocked ? "requires_action" : "running";
    if (always || state !== this.#reportedState) {
      await this.context.editor.state({ state: this.#reportedState = state });
    }
  }

  #ask(requests: InboxRequest[]): void {
    if (this.context.signal.aborted) return;
    for (const request of requests) {
      // The chat has the task and the model's words just above the request.
      this.context.prompter.ask({ ...request, context: null }, this.#transcript.callOf(request));
    }
  }

  async #disconnected(): Promise<void> {
    if (!this.#activeTurn || this.#transcript.mode !== "live") return;
    await this.context.editor.state({ state: this.#reportedState = "unknown" });
    await this.context.editor.notice("warning", "The connection to the server was lost. Reconnecting.");
  }

  async #apply(event: Event): Promise<void> {
    const live = this.#transcript.mode === "live";
    await this.#transcript.apply(event);
    switch (event.type) {
      case "turn_queued":
        return void this.context.turn(event.turn_id);
      case "turn_started":
        return await this.#started(event.turn_id, event.data.prompt);
      case "turn_steered":
        return await this.#steered(event.turn_id, event.data.message_id, event.data.prompt);
      case "request_opened":
        await this.tellState();
        return live ? this.#ask([event.data.request]) : undefined;
      case "request_closed":
        await this.context.prompter.closed(event.data.request);
        return event.data.request.status === "cancelled" ? undefined : await this.tellState();
      case "tool_completed":
        return event.data.status === "cancelled" ? undefined : await this.tellState();
      case "turn_completed":
      case "turn_failed":
      case "turn_cancelled":
        return await this.#ended(event, live);
    }
  }

  async #started(turnId: string, text: string): Promise<void> {
    const { client, session } = this.context;
    await this.context.submitted();
    const turn = this.context.turn(turnId);
    const stored = (this.#images.get(turnId) ?? []).map((_, position) => client.image(session.id, turnId, position));
    const images: Image[] = stored.length > 0 ? await Promise.all(stored) : turn.prompt?.images ?? [];
    await this.#transcript.prompt(turnId, text, images, turn.prompt !== undefined);
    this.#activeTurn = turnId;
    await this.tellState();
    turn.start();
    if (this.#transcript.mode === "live") await this.context.refresh();
  }

  async #steered(turnId: string, messageId: string, text: string): Promise<void> {
    await this.context.submitted();
    const turn = this.context.turn(turnId);
    await this.#transcript.prompt(messageId, text, [], turn.ownSteering.has(messageId));
    turn.steering(messageId).resolve();
  }

  async #ended(event: TurnEnd, live: boolean): Promise<void> {
    const { editor } = this.context;
    const turn = this.context.turn(event.turn_id);
    const stop = stopOf(event);
    // A stop reason has no room for the provider's words, and some editors do not show it.
    if (event.type === "turn_completed" && event.data.stop_message && this.#transcript.mode !== "silent") {
      await editor.say(`\n\n${literal(event.data.stop_message)}`, `${turn.id}_error`);
    }
    if (event.type === "turn_failed" && !turn.prompt && this.#transcript.mode !== "silent") {
      await editor.say(literal(`The turn failed: ${event.data.error.message}`), `${turn.id}_error`);
    }
    if (event.data.unread_steering && live) {
      await editor.notice("warning", "The turn ended before the model read your last message. It will with your next.");
    }
    if (this.#activeTurn === turn.id) {
      this.#activeTurn = null;
      if (live) await this.context.refresh();
      if (live) await editor.state({ state: this.#reportedState = "idle", ...stop });
    }
    turn.end(stop);
  }
}
