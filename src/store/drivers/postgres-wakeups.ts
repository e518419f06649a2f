import pg from "pg";
import { coalesce } from "../../support/coalesce.ts";
import { sleep } from "../../support/clock.ts";

const CHANNEL = "holdpoint";
const POLL_MS = 1000;
/** The least time between two notifications of one server, and between two calls of `onChange`. */
const PACE_MS = 20;

/**
 * Tells other servers of this one's commits, and hears of theirs, through NOTIFY and LISTEN.
 *
 * A notification follows its commit and is no part of it, because PostgreSQL commits the transactions that notify one
 * at a time. So one can be lost, as it can while the listening connection is down; the poll makes up for both.
 */
export class Wakeups {
  /** Call after a commit. */
  readonly notify: () => Promise<void>;
  readonly #id = crypto.randomUUID();
  readonly #closing = new AbortController();
  #listener: { end(): Promise<void> } | null = null;
  #lastNotification: Promise<void> = Promise.resolve();

  constructor(private readonly config: object, send: (sql: string) => Promise<unknown>) {
    const sendPaced = this.#paced(() => send(`notify ${CHANNEL}, '${this.#id}'`).catch(() => {}));
    this.notify = () => this.#lastNotification = sendPaced();
  }

  async watch(onChange: () => void): Promise<void> {
    const pacedOnChange = this.#paced(onChange);
    const { signal } = this.#closing;
    while (!signal.aborted) {
      if (!this.#listener) this.#listen(pacedOnChange);
      await sleep(POLL_MS, signal);
      if (!signal.aborted) pacedOnChange();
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

  async #listen(onChange: () => void): Promise<void> {
    const client = new pg.Client(this.config);
    this.#listener = client;
    const drop = (): void => {
      if (this.#listener === client) this.#listener = null;
      client.end();
    };
    client.on("error", drop);
    client.on("notification", ({ payload }: { payload: string }) => {
      if (payload !== this.#id) onChange();
    });
    try {
      await client.connect();
      await client.query(`listen ${CHANNEL}`);
      if (!this.#closing.signal.aborted) onChange();
    } catch {
      drop();
    }
  }
}
