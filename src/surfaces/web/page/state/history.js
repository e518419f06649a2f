/** @import { Event, EventPage, MessagePage, Page, Turn } from "../../../../contract/mod.ts" */
import { api } from "./api.js";
import { LEAVE_A_RETRY, Transcript } from "./transcript.js";

const PAGE = 40;

/** Reads a session's history from its end backwards, a page at a time, so that a long one opens at once. */
export class History {
  transcript = new Transcript();
  /** Cursors: "" before the first page, and null after the last. @type {string | null} */
  #messagesAt = "";
  /** @type {string | null} */
  #turnsAt = "";

  /** @param {string} path Of the session. */
  constructor(path) {
    this.path = path;
  }

  get hasEarlier() {
    return this.#messagesAt !== null;
  }

  /** @param {AbortSignal} signal */
  async loadLatest(signal) {
    const { transcript } = this;
    transcript.seq = await this.loadEarlier(signal);
    if (transcript.unfinishedTurns().length > 0) transcript.retry = await this.#retryUnderWay(signal);
    const running = transcript.messages.at(-1)?.tool_calls.find(({ status }) => status === "started");
    if (running) transcript.output.set(running.id, await this.#outputSoFar(running.id, signal));
    const unread = transcript.unfinishedTurns()[0]?.unread_steering;
    if (unread) transcript.unread = await this.#unreadSteering(unread, signal);
  }

  /** Gives the `seq` of the last event that this page of history includes. @param {AbortSignal} [signal] */
  async loadEarlier(signal) {
    /** @type {MessagePage} */
    const page = await this.#page("messages", this.#messagesAt, signal);
    const { transcript } = this;
    // Messages do not say how their turns ended, nor what is queued.
    const oldest = page.items.at(-1)?.turn_id ?? "";
    for (let reached = transcript.turns.has(oldest); !reached && this.#turnsAt !== null;) {
      /** @type {Page<Turn>} */
      const { items, next_cursor } = await this.#page("turns", this.#turnsAt, signal);
      transcript.turns = new Map([
        ...items.reverse().map((it) => /** @type {const} */ ([it.id, it])),
        ...transcript.turns,
      ]);
      reached = transcript.turns.has(oldest);
      this.#turnsAt = next_cursor;
    }
    transcript.messages.unshift(...page.items.reverse());
    this.#messagesAt = page.next_cursor;
    return page.resume_after;
  }

  /** Why a model call is being tried again is only in the log. @param {AbortSignal} signal */
  async #retryUnderWay(signal) {
    /** @type {EventPage} */
    const { items } = await this.#page("events", String(this.transcript.seq + 1), signal);
    const last = items.find(({ type }) => !LEAVE_A_RETRY.includes(type));
    return last?.type === "provider_retry" ? last.data : null;
  }

  /** Live output is only in the log, until the call has its result. @param {string} id @param {AbortSignal} signal */
  async #outputSoFar(id, signal) {
    let text = "";
    for await (const event of this.#eventsBackwards(signal)) {
      if (event.type === "tool_started") break;
      if (event.type === "tool_output" && event.data.tool_call_id === id) text = event.data.text + text;
    }
    return text;
  }

  /** Steering is only in the log, until the model reads it. @param {number} count @param {AbortSignal} signal */
  async #unreadSteering(count, signal) {
    /** @type {[string, string][]} */
    const found = [];
    for await (const event of this.#eventsBackwards(signal)) {
      if (event.type === "turn_steered") found.unshift([event.data.message_id, event.data.prompt]);
      if (found.length === count || event.type === "steering_joined" || event.type === "turn_started") break;
    }
    return new Map(found);
  }

  /** @param {AbortSignal} signal @returns {AsyncGenerator<Event>} */
  async *#eventsBackwards(signal) {
    for (let /** @type {string | null} */ cursor = String(this.transcript.seq + 1); cursor !== null;) {
      /** @type {EventPage} */
      const page = await api("GET", `${this.path}/events?order=desc&limit=500&cursor=${cursor}`, { signal });
      yield* page.items;
      cursor = page.next_cursor;
    }
  }

  /**
   * @template T
   * @param {string} list @param {string | null} cursor @param {AbortSignal} [signal]
   * @returns {Promise<T>}
   */
  #page(list, cursor, signal) {
    return api("GET", `${this.path}/${list}?order=desc&limit=${PAGE}${cursor ? `&cursor=${cursor}` : ""}`, { signal });
  }
}
