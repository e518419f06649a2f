import pg from "pg";
import { coalesce } from "../../support/bell.ts";
import { sleep } from "../../support/clock.ts";

const CHANNEL = "holdpoint";
const POLL_MS = 1000;
/** The least time between two notifications of one server, and between two looks. The first is never held back. */
const PACE_MS = 20;

/**
 * Tells other servers to look, and hears them say so.
 *
 * A notification follows its commit and is no part of it, because PostgreSQL commits the transactions that notify one
 * at a time. So one can be lost, as it can while the listening connection is down; the poll makes up for both.
 */
export class Wakeups {
  /** Call after a commit. */
  readonly tell: () => Promise<void>;
  readonly #id = crypto.randomUUID();
  readonly #closing = new AbortController();
  #listener: { end(): Promise<void> } | null = null;
  #told: Promise<void> = Promise.resolve();

  constructor(private readonly config: object, send: (sql: string) => Promise<unknown>) {
    const notify = this.#paced(() => send(`notify ${CHANNEL}, '${this.#id}'`).catch(() => {}));
    this.tell = () => this.#told = notify();
  }

  async watch(look: () => void): Promise<void> {
    const pacedLook = this.#paced(look);
    const { signal } = this.#closing;
    while (!signal.aborted) {
      if (!this.#listener) this.#listen(pacedLook);
      await sleep(POLL_MS, signal);
      if (!signal.aborted) pacedLook();
    }
  }

  /** Sends what is still to be told, such as that this server has let go of its turns. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#told, this.#listener?.end()]);
  }

  #paced(work: () => unknown): () => Promise<void> {
    return coalesce(async () => {
      await work();
      await sleep(PACE_MS, this.#closing.signal);
    });
  }

  async #listen(look: () => void): Promise<void> {
    const client = this.#listener = new pg.Client(this.config);
    const drop = (): void => {
      if (this.#listener === client) this.#listener = null;
      client.end();
    };
    client.on("error", drop);
    client.on("notification", ({ payload }: { payload: string }) => payload === this.#id || look());
    try {
      await client.connect();
      await client.query(`listen ${CHANNEL}`);
      if (!this.#closing.signal.aborted) look();
    } catch {
      drop();
    }
  }
}
