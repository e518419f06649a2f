import pg from "pg";
import { LIMITS } from "../../contract/mod.ts";
import type { Log } from "../../support/log.ts";
import { type Database, DatabaseUnavailable, type WriteOptions } from "../database.ts";
import type { Db } from "../schema.ts";
import type { News, Topic } from "../topics.ts";
import { kyselyOver, type Statement } from "./driver.ts";
import { type PgClient, plain, POSTGRES, PostgresConnection, unavailable } from "./postgres-connection.ts";
import { CommitGroups } from "./postgres-groups.ts";
import { type PgConfig, settleTls } from "./postgres-tls.ts";
import { Wakeups } from "./postgres-wakeups.ts";

interface Pool {
  options: PgConfig;
  connect(): Promise<PgClient>;
  end(): Promise<void>;
}

/**
 * Set in each transaction, so that they also hold through a connection pooler. A server that is paused while it holds a
 * lock is cut off before those that wait for it give up. An answer is on disk before its 200 even where the database's
 * default says otherwise, and a stricter one is kept.
 */
const SETTINGS = `select (extract(epoch from clock_timestamp()) * 1000)::bigint as now,
  set_config('idle_in_transaction_session_timeout', '${LIMITS.databasePauseSeconds}s', true) as a,
  set_config('lock_timeout', '${LIMITS.databaseBusySeconds}s', true) as b,
  set_config('statement_timeout', '${LIMITS.databaseStatementSeconds}s', true) as c,
  case current_setting('synchronous_commit') when 'off' then set_config('synchronous_commit', 'on', true) end as d`;
const BEGIN_READ = plain("begin isolation level repeatable read read only");
const BEGIN_WRITE = plain("begin isolation level read committed");
/** "hold" in ASCII. */
const SCHEMA_LOCK = 0x686f6c64;

function configOf(url: string): PgConfig {
  const config = {
    // With this, `sslmode` means what it does to psql.
    connectionString: `${url}${url.includes("?") ? "&" : "?"}uselibpqcompat=true`,
    fallback_application_name: "holdpoint",
    connectionTimeoutMillis: LIMITS.databaseBusySeconds * 1000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
  return config;
}

/** Settles the TLS of `config` in place, and once, so that a later failure cannot turn encryption off. */
function settledOnce(config: PgConfig): () => Promise<PgConfig> {
  let settled: Promise<PgConfig> | null = null;
  return () =>
    settled ??= settleTls(config).then((connectionString) => Object.assign(config, { connectionString }), (error) => {
      settled = null;
      throw error;
    });
}

function openPool(config: object, max: number): Pool {
  // The pool has already dropped an idle connection whose failure it reports.
  return new pg.Pool({ ...config, max }).on("error", () => {});
}

/**
 * PostgreSQL. Writers run side by side, and take locks in one order: a log's row, then the inbox's head. Reads
 * have their own connections, so writers that wait for a lock do not hold them up. Nothing that may have been committed
 * is tried twice here: after a lost commit only the caller knows what is safe.
 */
export class PostgresDatabase implements Database {
  readonly shared = true;
  readonly locksRows = true;
  readonly #readers: Pool;
  readonly #writers: Pool;
  readonly #wakeups: Wakeups;
  readonly #connections = new WeakMap<PgClient | Db, PostgresConnection>();
  /** The database's clock minus this process's monotonic clock, as of the latest round trip. */
  #offset = Date.now() - performance.now();
  readonly #groups = new CommitGroups(async (statements) => {
    await this.#transact(this.#writers, BEGIN_WRITE, (connection) => statements.forEach((it) => connection.send(it)));
  });
  /** Gives each statement whichever connection is free. */
  readonly #anyReader = kyselyOver(POSTGRES, {
    query: (statement) => this.#queryAlone(statement),
    send: () => Promise.reject(new Error("A read cannot write.")),
  });
  readonly #settledConfig: () => Promise<PgConfig>;
  #closing: Promise<void> | null = null;

  /** `label` names the database in errors, and so holds no password. */
  constructor(url: string, private readonly label: string, listenUrl?: string, log: Log = () => {}) {
    const config = configOf(url);
    this.#settledConfig = settledOnce(config);
    this.#readers = openPool(config, LIMITS.databaseReaders);
    this.#writers = openPool(config, LIMITS.databaseWriters);
    this.#wakeups = new Wakeups(
      listenUrl ? settledOnce(configOf(listenUrl)) : this.#settledConfig,
      async (sql, parameters) => {
        const connection = await this.#connect(this.#readers);
        await connection.query({ sql, parameters }).finally(() => connection.release());
      },
      log,
    );
  }

  now(): number {
    return Math.floor(performance.now() + this.#offset);
  }

  async read<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return (await this.#transact(this.#readers, BEGIN_READ, ({ db }) => work(db))).value;
  }

  peek<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return work(this.#anyReader);
  }

  async write<T>(work: (db: Db, now: number) => Promise<T>, { topics }: WriteOptions<T> = {}): Promise<T> {
    const { value, wrote } = await this.#transact(this.#writers, BEGIN_WRITE, ({ db }) => work(db, this.now()));
    if (wrote) this.#wakeups.notify(topics?.(value));
    return value;
  }

  async commit(statements: Statement[], topics: Iterable<Topic>): Promise<void> {
    await this.#groups.add(statements);
    this.#wakeups.notify(topics);
  }

  /** Also lifts the timeouts, because a migration may be slow and the other servers must wait for it. */
  async lockSchema(db: Db): Promise<void> {
    const connection = this.#connections.get(db)!;
    connection.timeoutDisabled = true;
    for (const name of ["lock_timeout", "statement_timeout"]) connection.send(plain(`set local ${name} = 0`));
    const [{ encoding } = {}] = await connection.query(
      plain(`select pg_advisory_xact_lock(${SCHEMA_LOCK}), current_setting('server_encoding') as encoding`),
    );
    if (encoding === "UTF8" || encoding === "SQL_ASCII") return;
    throw unavailable(this.label, new Error(`its encoding is ${encoding}. Create it with the encoding UTF8`));
  }

  watch(onChange: (news?: News) => void): void {
    this.#wakeups.watch(onChange);
  }

  checkWatch(): Promise<void> {
    return this.#wakeups.check();
  }

  backup(): Promise<void> {
    return Promise.reject(new Error("Only a database file can be copied this way; use pg_dump."));
  }

  close(): Promise<void> {
    return this.#closing ??= this.#wakeups.close().then(async () => {
      await Promise.all([this.#readers.end(), this.#writers.end()]);
    });
  }

  async #connect(pool: Pool): Promise<PostgresConnection> {
    const client = await this.#settledConfig().then(({ connectionString }) => {
      pool.options.connectionString = connectionString;
      return pool.connect();
    }).catch((error) => {
      throw unavailable(this.label, error);
    });
    let connection = this.#connections.get(client);
    if (!connection) {
      connection = new PostgresConnection(client, this.label);
      this.#connections.set(client, connection).set(connection.db, connection);
    }
    return connection;
  }

  /** The database read its clock between the sending and the reply. The offset moves no more than that requires. */
  #settings(): Statement {
    const sentAt = performance.now();
    const onRows = ([row]: unknown[]): void => {
      const { now } = row as { now: number };
      const [least, most] = [now - performance.now(), now - sentAt];
      this.#offset = Math.min(Math.max(this.#offset, least), most);
    };
    return { ...plain(SETTINGS), onRows };
  }

  async #queryAlone(statement: Statement): Promise<unknown[]> {
    if (this.#closing) throw new DatabaseUnavailable("The database is closed.");
    const connection = await this.#connect(this.#readers);
    return await connection.query(statement).finally(() => connection.release());
  }

  async #transact<T>(
    pool: Pool,
    begin: Statement,
    work: (connection: PostgresConnection) => T | Promise<T>,
  ): Promise<{ value: T; wrote: boolean }> {
    if (this.#closing) throw new DatabaseUnavailable("The database is closed.");
    const connection = await this.#connect(pool);
    try {
      connection.send(begin);
      connection.send(this.#settings());
      const value = await work(connection);
      await connection.commit();
      return { value, wrote: connection.wrote };
    } catch (error) {
      await connection.rollBack();
      throw error;
    } finally {
      connection.release();
    }
  }
}
