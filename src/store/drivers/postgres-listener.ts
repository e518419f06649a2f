import pg from "pg";
import { Backoff } from "../../support/backoff.ts";
import { sleep, waitAtMost } from "../../support/clock.ts";
import { type Log, messageOf } from "../../support/log.ts";
import type { PgConfig } from "./postgres-tls.ts";

/** How long a notification of the listener's own may take to come back, and how often one is sent. */
const [ECHO_MS, BETWEEN_ECHOES_MS] = [2000, 30_000];
const GOODBYE_MS = 500;
const DEAF = "Its notifications do not arrive, so servers hear of each other's changes up to a second late. " +
  "Behind a pooler such as PgBouncer, set HOLDPOINT_DB_LISTEN to a URL of the same database that passes the pooler by.";

export const CHANNEL = "holdpoint";

/**
 * The connection that LISTENs. A pooler in transaction mode accepts LISTEN and delivers nothing, and a connection can
 * die in silence, so it counts as working only while a notification that is sent the usual way comes back on it.
 */
export class Listener {
  /** `notify` sends a payload as any notification is sent. */
  constructor(
    private readonly config: () => Promise<PgConfig>,
    private readonly notify: (payload: string) => Promise<unknown>,
  ) {}

  /** Listens until `signal` aborts. `onListening` is called whenever notifications may have been missed. */
  async run(
    onPayload: (payload: string) => void,
    onListening: () => void,
    log: Log,
    signal: AbortSignal,
  ): Promise<void> {
    const backoff = new Backoff({ kind: "database", name: "Listening to the database", log });
    while (!signal.aborted) {
      await this.#listen(onPayload, signal, async (echo, ended) => {
        onListening();
        while (!ended.aborted) {
          await echo();
          backoff.connected();
          await sleep(BETWEEN_ECHOES_MS, ended);
        }
      }).catch((error) => signal.aborted || backoff.failed(messageOf(error)));
      await backoff.wait(signal);
    }
    backoff.close();
  }

  /** Throws why notifications do not arrive. */
  check(): Promise<void> {
    return this.#listen(() => {}, new AbortController().signal, (echo) => echo());
  }

  /** Runs `work` on a new connection that listens. Throws as soon as that is lost. */
  async #listen(
    onPayload: (payload: string) => void,
    signal: AbortSignal,
    work: (echo: () => Promise<void>, ended: AbortSignal) => Promise<void>,
  ): Promise<void> {
    const lost = new AbortController();
    const ended = AbortSignal.any([signal, lost.signal]);
    const interrupted = new Promise<never>((_, reject) => ended.onabort = () => reject(ended.reason));
    const unlessEnded = <T>(step: Promise<T>): Promise<T> => Promise.race([step, interrupted]);
    const client = new pg.Client(await unlessEnded(this.config()));
    // It has no topics, so other servers pass over it.
    const ownPayload = crypto.randomUUID();
    let echoed = new AbortController();
    client.on("error", (error: Error) => lost.abort(error));
    client.on("notification", ({ payload }: { payload: string }) => {
      if (payload === ownPayload) echoed.abort();
      else onPayload(payload);
    });
    const echo = async (): Promise<void> => {
      echoed = new AbortController();
      // The second try spares a process that was only too busy to read the first in time.
      for (let tries = 0; tries < 2; tries++) {
        await this.notify(ownPayload);
        await sleep(ECHO_MS / 2, AbortSignal.any([echoed.signal, ended]));
        if (echoed.signal.aborted) return;
        ended.throwIfAborted();
      }
      // A pooler keeps its own connection, which would go on listening for nobody.
      await waitAtMost(GOODBYE_MS, client.query(`unlisten ${CHANNEL}`).catch(() => {}));
      throw new Error(DEAF);
    };
    try {
      await unlessEnded(client.connect().then(() => client.query(`listen ${CHANNEL}`)));
      await unlessEnded(work(echo, ended));
      ended.throwIfAborted();
    } finally {
      await waitAtMost(GOODBYE_MS, client.end());
    }
  }
}
