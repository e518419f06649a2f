/** `holdpoint/ai-sdk`: a session as the backend of the AI SDK's `useChat`. It imports only types from `ai`. */
import type { ChatStatus, ChatTransport, FileUIPart, UIMessage, UIMessageChunk } from "ai";
import type { EventPage, Frame, Message, MessagePage, Turn } from "../contract/mod.ts";
import { Problem } from "../contract/problem-error.ts";
import { ChunkWriter } from "./ai-sdk-chunks.ts";
import { answersIn, holdsIn, promptOf } from "./ai-sdk-input.ts";
import { fetchWithToken, type TokenSource } from "./ai-sdk-token.ts";
import { applyFrame, type ChatTurn, type HoldpointMessage, isUnfinished, type TurnMetadata } from "./ai-sdk-turns.ts";
import { toBase64 } from "./base64.ts";
import { follow } from "./follow.ts";
import { allPages, closedFirst, persistently } from "./patterns.ts";
import { type Call, exchange, send, type Transport } from "./transport.ts";

export { Problem } from "../contract/problem-error.ts";
export { allAnswered } from "./ai-sdk-input.ts";
export type { CallMetadata, HoldpointMessage, TurnMetadata } from "./ai-sdk-turns.ts";

export interface HoldpointTransportOptions {
  url: string;
  token: TokenSource;
  sessionId: string;
}

/** What `watch` needs of `useChat`'s result. */
export interface WatchedChat {
  status: ChatStatus;
  messages: UIMessage[];
  resumeStream(): Promise<void>;
}

type SendOptions = Parameters<ChatTransport<UIMessage>["sendMessages"]>[0];
type Chunks = AsyncGenerator<UIMessageChunk, void>;

/** Long enough for a restart. A wrong URL, or an origin that the server does not allow, then shows as an error. */
const RETRY_MS = 30_000;

/** The stream is given only once it has a chunk, since `useChat` sends no answer while it holds one. */
async function streamOf(
  write: (signal: AbortSignal) => Chunks,
  signal: AbortSignal | undefined,
): Promise<ReadableStream<UIMessageChunk>> {
  const cancelled = new AbortController();
  const chunks = write(signal ? AbortSignal.any([signal, cancelled.signal]) : cancelled.signal);
  let first: IteratorResult<UIMessageChunk> | undefined = await chunks.next();
  return new ReadableStream({
    async pull(stream): Promise<void> {
      const { done, value } = first ?? await chunks.next();
      first = undefined;
      if (cancelled.signal.aborted) return;
      if (done) stream.close();
      else stream.enqueue(value);
    },
    cancel: () => cancelled.abort(),
  });
}

function waitsForUser(turn: ChatTurn): boolean {
  return turn.pending.some(({ may_allow }) => may_allow);
}

/**
 * It keeps nothing of the chat, so a component may make a new one at each render. `stop()` only stops listening,
 * because React also calls it when the component unmounts; `cancel` ends the turn.
 */
export class HoldpointTransport<M extends UIMessage = HoldpointMessage> implements ChatTransport<M> {
  readonly resumeStreamIsReplay = true;
  readonly #transport: Transport;
  readonly #session: string;

  constructor({ url, token, sessionId }: HoldpointTransportOptions) {
    for (const [name, value] of Object.entries({ url, token, sessionId })) {
      if (!value) throw new TypeError(`HoldpointTransport needs the option ${name}.`);
    }
    this.#transport = { url, token: "", fetch: fetchWithToken(token) };
    this.#session = `/v1/sessions/${encodeURIComponent(sessionId)}`;
  }

  async sendMessages(
    { trigger, messageId, messages, abortSignal }: SendOptions,
  ): Promise<ReadableStream<UIMessageChunk>> {
    const last = messages.at(-1);
    const answers = answersIn(messages);
    const isPrompt = last?.role === "user" && (messageId === undefined || messageId === last.id);
    if (trigger === "regenerate-message" || (isPrompt && messageId !== undefined)) {
      throw new Error(
        "Holdpoint keeps the history, so a message cannot be edited or regenerated. Send a new one instead.",
      );
    }
    const body = isPrompt ? promptOf(last) : undefined;

    let refusal: Problem | undefined;
    for (const [id, answer] of answers) {
      const route = `/v1/inbox/${encodeURIComponent(id)}/resolve`;
      await this.#call("POST", route, { body: answer, signal: abortSignal }).catch((error) => {
        if (!(error instanceof Problem)) throw error;
        if (!closedFirst(error)) refusal ??= error;
      });
    }

    const ids = messages.filter(({ metadata }) => isUnfinished(metadata as TurnMetadata)).map(({ id }) => id);
    if (body) {
      const call = { body, key: last!.id, signal: abortSignal };
      ids.push((await this.#call<Turn>("POST", `${this.#session}/prompts`, call)).id);
    }
    if (ids.length === 0 && last) ids.push(last.id);
    const after = await this.#before(ids[0], abortSignal);
    if (after === null) throw new Error("The session has no such turn. Load the chat with history().");
    return await streamOf((signal) => this.#play(after, signal, ids, refusal), abortSignal);
  }

  /** Gives the latest turn even if it has ended, since it may have ended after the chat was loaded. */
  async reconnectToStream(
    { abortSignal }: { abortSignal?: AbortSignal } = {},
  ): Promise<ReadableStream<UIMessageChunk> | null> {
    const after = await this.#before(undefined, abortSignal);
    return after === null ? null : await streamOf((signal) => this.#play(after, signal), abortSignal);
  }

  /** The whole conversation, for `useChat`'s `messages`. */
  async history(): Promise<M[]> {
    const stored = await allPages((query) => this.#call<MessagePage>("GET", `${this.#session}/messages`, { query }));
    const messages: HoldpointMessage[] = [];
    for (const { id, prompt, parts, metadata } of await this.#turns()) {
      const images = stored.find(({ turn_id }) => turn_id === id)?.images ?? [];
      const files = await Promise.all(images.map((image) => this.#filePart(image)));
      messages.push(
        { id: `${id}-prompt`, role: "user", parts: prompt ? [...files, { type: "text", text: prompt }] : files },
        { id, role: "assistant", parts, metadata },
      );
    }
    return messages as M[];
  }

  /** Cancels the turn that is running or waiting, and those queued behind it. */
  async cancel(): Promise<void> {
    for (const { id, metadata } of (await this.#turns()).reverse()) {
      if (isUnfinished(metadata)) await this.#call("POST", `${this.#session}/turns/${id}/cancel`);
    }
  }

  /**
   * `useChat` has no stream while it waits for its user. This resumes it when a request closes meanwhile: in another
   * tab, by staff, or by expiring. It gives the function that stops watching, as `useEffect` wants.
   */
  watch({ status, messages, resumeStream }: WatchedChat): () => void {
    const stopped = new AbortController();
    const holds = holdsIn(messages);
    const resumeOnChange = async (): Promise<void> => {
      const after = await this.#before(undefined, stopped.signal) ?? 0;
      for await (const { turns } of this.#follow(after, stopped.signal)) {
        const open = turns.flatMap(({ pending }) => pending.map(({ id }) => id));
        if (holds.some(({ request }) => !open.includes(request!.id))) return;
      }
    };
    if (status === "ready" && holds.some(({ waitingFor }) => waitingFor === "user")) {
      // A failure is met again by the resumed stream, which shows it as the chat's error.
      resumeOnChange().catch(() => {}).then(() => stopped.signal.aborted ? undefined : resumeStream());
    }
    return () => stopped.abort();
  }

  /** The turns `ids`, or all after `after`, until they have ended or the user has something to answer. */
  async *#play(after: number, signal: AbortSignal, ids?: string[], refusal?: Problem): Chunks {
    const writer = new ChunkWriter();
    const finished = new Set<string>();
    let isFirst = true;
    for await (const { turns: all, isCaughtUp } of this.#follow(after, signal)) {
      const turns = all.filter(({ id }) => ids?.includes(id) ?? true);
      const current = turns.find(({ metadata }) => isUnfinished(metadata));
      for (const turn of turns) {
        // A queued turn gets its empty message at once, so that its reply has a place after its prompt.
        if (!isFirst && (finished.has(turn.id) || (isUnfinished(turn.metadata) && turn !== current))) continue;
        yield* writer.write(turn);
        if (!isUnfinished(turn.metadata)) finished.add(turn.id);
      }
      isFirst = false;
      if (refusal) return yield { type: "error", errorText: refusal.message };
      if (current && !(isCaughtUp && waitsForUser(current))) continue;
      const { status, notice } = turns.at(-1)?.metadata ?? {};
      if (status === "failed") return yield { type: "error", errorText: notice! };
      return yield { type: "finish", finishReason: current ? "tool-calls" : "stop" };
    }
  }

  /** The turns that begin after the seq `after`: once the stream has caught up, and then at each event. */
  async *#follow(after: number, signal?: AbortSignal): AsyncGenerator<{ turns: ChatTurn[]; isCaughtUp: boolean }> {
    const turns = new Map<string, ChatTurn>();
    while (!signal?.aborted) {
      let isLive = false;
      for await (const frame of this.#frames(after, signal)) {
        applyFrame(turns, frame);
        if ("seq" in frame) after = frame.seq;
        // Requests open together but arrive one by one. Connecting again tells when all of them are in.
        if (isLive && "data" in frame && "request" in frame.data && frame.data.request.may_allow) break;
        const isCaughtUp = frame.type === "open_requests";
        isLive = isCaughtUp || (isLive && frame.type !== "reset");
        if (isLive) yield { turns: [...turns.values()], isCaughtUp };
      }
    }
  }

  #frames(after: number, signal?: AbortSignal): AsyncGenerator<Frame> {
    // The events have every request of the turns that are read, so a list that was cut need not be made whole.
    return follow(this.#transport, `${this.#session}/events`, { after, signal }, () => Promise.resolve([]));
  }

  async #turns(): Promise<ChatTurn[]> {
    for await (const { turns } of this.#follow(0)) return turns;
    return [];
  }

  /** The seq before a turn's first event, or null if there is no such turn. Default: the latest that has started. */
  async #before(id: string | undefined, signal?: AbortSignal): Promise<number | null> {
    let cursor: string | undefined;
    do {
      const query = { order: "desc", cursor };
      const page = await this.#call<EventPage>("GET", `${this.#session}/events`, { query, signal });
      id ??= page.items.find(({ type }) => type === "turn_started")?.turn_id ?? undefined;
      const first = page.items.find(({ type, turn_id }) => type === "turn_queued" && turn_id === id);
      if (first) return first.seq - 1;
      cursor = page.next_cursor ?? undefined;
    } while (cursor);
    return null;
  }

  /** An `<img>` cannot send the token, so the image is given as a data URL. */
  async #filePart({ url, media_type }: Message["images"][number]): Promise<FileUIPart> {
    const bytes = new Uint8Array(await (await send(this.#transport, "GET", url)).arrayBuffer());
    return { type: "file", mediaType: media_type, url: `data:${media_type};base64,${toBase64(bytes)}` };
  }

  /** An abort ends the retries but not the request, so a prompt that is sent just before unmounting still arrives. */
  async #call<T>(method: string, route: string, { signal, ...call }: Call = {}): Promise<T> {
    const giveUp = AbortSignal.any([AbortSignal.timeout(RETRY_MS), ...signal ? [signal] : []]);
    const attempt = (retry: { key: string }): Promise<{ json: T }> =>
      exchange<T>(this.#transport, method, route, { ...method === "POST" && retry, ...call });
    return (await persistently(attempt, giveUp)).json;
  }
}
