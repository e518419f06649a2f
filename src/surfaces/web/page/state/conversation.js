/** @import { EventOf, EventPage, Frame, MessagePage, Session } from "../../../../contract/mod.ts" */
import { api, apiFrames, isStatus } from "./api.js";
import { CallRecords } from "./call-records.js";
import { changed } from "./changes.js";
import { History } from "./history.js";
import { recheckInbox } from "./follow-inbox.js";
import { learn } from "./inbox.js";
import { Loop } from "./loop.js";
import { refreshSessions } from "./sessions.js";
import { isLive, pollMs } from "./tabs.js";

const CHECK_MS = 4000;

/** The open session, kept up to date: by a stream in a live tab, and by polling the same log in any other. */
export class Conversation {
  /** @type {Session | null} */
  session = null;
  /** Null until loaded. @type {History | null} */
  history = null;
  gone = false;
  /** Where the log ended at the last check. */
  #logEnd = 0;
  #events = new Loop((signal) => this.#follow(signal));
  #checks = new Loop((signal) => this.#check(signal));

  /** @param {string} id */
  constructor(id) {
    this.id = id;
    this.path = `sessions/${id}`;
    this.callRecords = new CallRecords(this.path);
  }

  close() {
    this.#events.stop();
    this.#checks.stop();
    this.callRecords.stop();
    recheckInbox(this.id);
  }

  /** A stream can die in silence, as when a laptop sleeps. The session itself says how far its log has got. */
  async #check(/** @type {AbortSignal} */ signal) {
    if (this.history && this.history.transcript.seq < this.#logEnd) this.#events.restart();
    this.#logEnd = 0;
    try {
      this.session = await api("GET", this.path, { signal, seconds: 10 });
      this.#logEnd = this.session?.last_event_id ?? 0;
    } catch (error) {
      if (!isStatus(error, 404)) throw error;
      this.gone = true;
      this.close();
    }
    return Math.max(CHECK_MS, pollMs());
  }

  /** @param {AbortSignal} signal */
  async #follow(signal) {
    try {
      if (!this.history) {
        const history = new History(this.path);
        await history.loadLatest(signal);
        this.history = history;
        changed();
      }
      const after = `${this.path}/events?after=${this.history.transcript.seq}`;
      if (isLive()) {
        for await (const frame of apiFrames(`${after}&named=false`, signal)) this.#take(frame);
        throw new Error("The stream has ended.");
      }
      /** @type {EventPage} */
      const page = await api("GET", `${after}&limit=1000`, { signal });
      if (page.reset) this.#take({ type: "reset" });
      else page.items.forEach((event) => this.#take(event));
      return page.next_cursor ? 0 : pollMs();
    } catch (error) {
      if (!signal.aborted) this.#checks.restart(); // The session may have been deleted.
      throw error;
    }
  }

  /** @param {Frame} frame */
  #take(frame) {
    if (frame.type === "reset") {
      this.history = null;
      this.#events.restart();
    } else if (frame.type === "open_requests") {
      this.#events.succeeded();
      frame.items.forEach(learn);
    } else {
      this.history?.transcript.apply(frame);
      if (this.history) this.callRecords.note(frame, this.history.transcript);
      if ("request" in frame.data) learn(frame.data.request);
      if (frame.type.startsWith("turn_")) refreshSessions();
      // A reload brings the images too, so a failure is not reported.
      if (frame.type === "turn_started") this.#fetchImages(frame).catch(() => {});
    }
    changed();
  }

  /** @param {EventOf<"turn_started">} event */
  async #fetchImages({ data: { message_id } }) {
    /** @type {MessagePage} */
    const { items } = await api("GET", `${this.path}/messages?order=desc&limit=10`);
    const shown = this.history?.transcript.messages.findLast(({ id }) => id === message_id);
    if (shown) shown.images = items.find(({ id }) => id === message_id)?.images ?? [];
    changed();
  }
}
