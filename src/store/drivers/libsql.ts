import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import { LIMITS } from "../../contract/mod.ts";
import { type Clock, sleep, systemClock } from "../../support/clock.ts";
import { compiled } from "../compiled.ts";
import { type Company, type Database, DatabaseUnavailable } from "../database.ts";
import { isBusy, LibsqlConnection, type Link } from "./libsql-connection.ts";
import type { Db } from "../schema.ts";

export type LibsqlTarget = { path: string } | { url: string };

interface Write {
  work(db: Db, now: number): Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
  deadline: number;
}

const GROUP_SIZE = 128;
const WATCH_MS = 100;
const BUSY_MS = LIMITS.databaseBusySeconds * 1000;

const dataVersion = compiled((db) => ({
  compile: () => sql<{ data_version: number }>`PRAGMA data_version`.compile(db),
}));

/**
 * libSQL, as a file or a server. Writes that arrive together share one commit, each in its own savepoint, so the
 * cost of reaching the disk is spread over all sessions. A read never sees a write before it is committed.
 */
export class LibsqlDatabase implements Database {
  readonly shared: boolean;
  readonly locksRows = false;
  readonly #reader: LibsqlConnection;
  readonly #writer: LibsqlConnection;
  readonly #writes: Write[] = [];
  #draining: Promise<void> | null = null;
  #stopWatching: (() => void) | null = null;
  #wrote = false;
  #closed = false;

  constructor(target: LibsqlTarget, private readonly clock: Clock = systemClock) {
    this.shared = "url" in target;
    if ("url" in target) {
      const open = async (): Promise<Link> => (await import("./libsql-server.ts")).openServer(target.url);
      this.#writer = new LibsqlConnection(open, new URL(target.url).host);
      this.#reader = new LibsqlConnection(open, new URL(target.url).host);
    } else {
      // Nothing on a file runs side by side, and a second connection would lose its page cache at every commit.
      const open = async (): Promise<Link> => (await import("./libsql-file.ts")).openFile(target.path);
      this.#reader = this.#writer = new LibsqlConnection(open, target.path);
    }
  }

  now(): number {
    return this.clock.now();
  }

  read<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#whenFree(this.#reader, async () => {
      await this.#reader.begin("read");
      return await work(this.#reader.db);
    });
  }

  write<T>(work: (db: Db, now: number) => Promise<T>): Promise<T> {
    if (this.#closed) return Promise.reject(new DatabaseUnavailable("The database is closed."));
    this.#wrote = true;
    return new Promise<T>((resolve, reject) => {
      this.#writes.push({ work, resolve, reject, deadline: performance.now() + BUSY_MS });
      this.#draining ??= this.#drain();
    });
  }

  /** Every write already holds the database's only write lock. */
  lockSchema(): Promise<void> {
    return Promise.resolve();
  }

  watch(look: () => void, company?: Company): void {
    let seen: unknown;
    const poll = async (): Promise<void> => {
      // Asked first, so that this poll still sees the last commit of a process that has just left.
      const arrival = company?.arrival();
      // The writer's data_version moves only when another connection commits. A server has no such counter.
      const version = this.shared ? NaN : await this.#writer.exclusive(async () => {
        const rows = await dataVersion(this.#writer.db);
        // The count starts again with each connection, and a failure makes the writer open a new one.
        return `${this.#writer.openings}:${rows[0]?.data_version}`;
      }).catch(() => NaN);
      if (this.#closed) return;
      if (version !== seen) look();
      seen = version;
      // A poll that failed has seen nothing, and is not the last.
      if (!Number.isNaN(version)) await arrival;
      if (this.#closed) return;
      this.#stopWatching = this.clock.after(this.shared ? 2 * WATCH_MS : WATCH_MS, poll);
    };
    poll();
  }

  async backup(path: string): Promise<void> {
    if (this.shared) throw new Error("Only a database file can be copied this way; use the server's own backups.");
    await this.#whenFree(this.#reader, () => sql`VACUUM INTO ${path}`.execute(this.#reader.db));
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#stopWatching?.();
    await this.#draining;
    // The driver keeps the file open until its statements are collected, so SQLite's own last checkpoint never comes,
    // and a copy of the file alone would lack what is in the log.
    const checkpoint = (): Promise<void> => this.#writer.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    if (this.#wrote && !this.shared) await this.#writer.exclusive(checkpoint).catch(() => {});
    await Promise.all([this.#writer.close(), this.#reader.close()]);
  }

  /** Even a reader can find the file locked, while another process recovers or closes the write-ahead log. */
  async #whenFree<T>(connection: LibsqlConnection, work: () => Promise<T>): Promise<T> {
    const deadline = performance.now() + BUSY_MS;
    while (true) {
      if (this.#closed) throw new DatabaseUnavailable("The database is closed.");
      try {
        return await connection.exclusive(work);
      } catch (error) {
        if (!isBusy(error) || performance.now() > deadline) throw error;
        await sleep(10);
      }
    }
  }

  async #drain(): Promise<void> {
    while (this.#writes.length > 0) {
      // Awaiting libSQL never yields. This lets sockets and timers run, and lets the group fill.
      await setImmediate();
      const group = this.#writes.splice(0, GROUP_SIZE);
      let began = false;
      try {
        const endings = await this.#writer.exclusive(async () => {
          await this.#writer.begin("write");
          began = true;
          return await this.#commit(group);
        });
        for (const end of endings) end();
      } catch (error) {
        const mayWait = !began && isBusy(error) && !this.#closed;
        const now = performance.now();
        const patient = group.filter((write) => mayWait && write.deadline > now);
        for (const write of group) if (!patient.includes(write)) write.reject(error);
        this.#writes.unshift(...patient);
        if (patient.length > 0) await sleep(Math.min(50, 1 + (now + BUSY_MS - patient[0]!.deadline) / 10));
      }
    }
    this.#draining = null;
  }

  /** Nobody hears of a result, not even of a refusal, before the commit: it may rest on a neighbour's write. */
  async #commit(group: Write[]): Promise<(() => void)[]> {
    const endings: (() => void)[] = [];
    for (const { work, resolve, reject } of group) {
      await this.#writer.exec(endings.length ? "RELEASE one; SAVEPOINT one" : "SAVEPOINT one");
      try {
        const value = await work(this.#writer.db, this.clock.now());
        endings.push(() => resolve(value));
      } catch (error) {
        if (error instanceof DatabaseUnavailable) throw error;
        await this.#writer.exec("ROLLBACK TO one");
        endings.push(() => reject(error));
      }
    }
    await this.#writer.commit();
    return endings;
  }
}
