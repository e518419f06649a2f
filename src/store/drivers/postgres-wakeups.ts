import { coalesce } from "../../support/coalesce.ts";
import { sleep } from "../../support/clock.ts";
import type { Log } from "../../support/log.ts";
import type { News, Topic } from "../topics.ts";
import { CHANNEL, Listener } from "./postgres-listener.ts";
import type { PgConfig } from "./postgres-tls.ts";

const POLL_MS = 1000;
/** The least time between two notifications of one server, and between two calls of `onChange`. */
const PACE_MS = 20;
/** A notification holds less than 8,000 bytes. */
const TOPICS_PER_NOTIFICATION = 150;
/** The topic of a commit that has not named its own. */
const UNKNOWN = "*";

/**
 * Tells other servers of this one's commits, and hears of theirs, through NOTIFY and LISTEN. A notification is the
 * server's id and the topics of its commits since the last, with commas between them.
 *
 * A notification follows its commit and is no part of it, because PostgreSQL commits the transactions that notify one
 * at a time. So one can be lost, as it can while the listening connection is down; the poll makes up for both.
 */
export class Wakeups {
  readonly #id = crypto.randomUUID();
  readonly #closing = new AbortController();
  readonly #listener: Listener;
  #listening: Promise<void> | undefined;
  #lastNotification: Promise<void> = Promise.resolve();

  readonly #toSend = new Set<string>();
  readonly #sendPaced = this.#paced(() => this.#send());

  constructor(
    listenAt: () => Promise<PgConfig>,
    private readonly query: (sql: string, values: unknown[]) => Promise<unknown>,
    private readonly log: Log,
  ) {
    this.#listener = new Listener(listenAt, (payload) => this.#notifyOf(payload));
  }

  /** Throws why notifications do not arrive. */
  check(): Promise<void> {
    return this.#listener.check();
  }

  /** Call after a commit. */
  notify(topics?: Iterable<Topic>): void {
    for (const topic of topics ?? [UNKNOWN]) this.#toSend.add(topic);
    if (this.#toSend.size > 0) this.#lastNotification = this.#sendPaced();
  }

  async watch(onChange: (news?: News) => void): Promise<void> {
    let heard = new Set<string>();
    const passOn = this.#paced(() => {
      const news = heard;
      heard = new Set();
      onChange(news.has(UNKNOWN) ? undefined : news);
    });
    const hear = (topics: string[]): void => {
      for (const topic of topics) heard.add(topic);
      passOn();
    };
    const { signal } = this.#closing;
    const onPayload = (payload: string): void => {
      const [sender, ...topics] = payload.split(",");
      if (sender !== this.#id && topics.length > 0) hear(topics);
    };
    this.#listening = this.#listener.run(onPayload, () => hear([UNKNOWN]), this.log, signal);
    while (!signal.aborted) {
      await sleep(POLL_MS, signal);
      if (!signal.aborted) hear([UNKNOWN]);
    }
  }

  /** Waits for the last notification, which may be the one that tells of this server's released claims. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#lastNotification, this.#listening]);
  }

  #paced(work: () => unknown): () => Promise<void> {
    return coalesce(async () => {
      await work();
      await sleep(PACE_MS, this.#closing.signal);
    });
  }

  async #send(): Promise<void> {
    const topics = [...this.#toSend];
    this.#toSend.clear();
    while (topics.length > 0) {
      const payload = [this.#id, ...topics.splice(0, TOPICS_PER_NOTIFICATION)].join();
      await this.#notifyOf(payload).catch(() => {});
    }
  }

  #notifyOf(payload: string): Promise<unknown> {
    return this.query("select pg_notify($1, $2)", [CHANNEL, payload]);
  }
}
