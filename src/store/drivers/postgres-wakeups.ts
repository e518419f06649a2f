import pg from "pg";
import { coalesce } from "../../support/coalesce.ts";
import { sleep } from "../../support/clock.ts";
import type { News, Topic } from "../topics.ts";

const CHANNEL = "holdpoint";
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
  #listener: { end(): Promise<void> } | null = null;
  #lastNotification: Promise<void> = Promise.resolve();

  readonly #toSend = new Set<string>();
  readonly #sendPaced = this.#paced(() => this.#send());

  constructor(
    private readonly config: object,
    private readonly query: (sql: string, values: unknown[]) => Promise<unknown>,
  ) {}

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
    while (!signal.aborted) {
      if (!this.#listener) this.#listen(hear);
      await sleep(POLL_MS, signal);
      if (!signal.aborted) hear([UNKNOWN]);
    }
  }

  /** Waits for the last notification, which may be the one that tells of this server's released claims. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#lastNotification, this.#listener?.end()]);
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
      await this.query("select pg_notify($1, $2)", [CHANNEL, payload]).catch(() => {});
    }
  }

  async #listen(hear: (topics: string[]) => void): Promise<void> {
    const client = new pg.Client(this.config);
    this.#listener = client;
    const drop = (): void => {
      if (this.#listener === client) this.#listener = null;
      client.end();
    };
    client.on("error", drop);
    client.on("notification", ({ payload }: { payload: string }) => {
      const [sender, ...topics] = payload.split(",");
      if (sender !== this.#id) hear(topics);
    });
    try {
      await client.connect();
      await client.query(`listen ${CHANNEL}`);
      if (!this.#closing.signal.aborted) hear([UNKNOWN]);
    } catch {
      drop();
    }
  }
}
