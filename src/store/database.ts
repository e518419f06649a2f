import type { Statement } from "./drivers/driver.ts";
import type { Db } from "./schema.ts";
import type { News, Topic } from "./topics.ts";

export interface WriteOptions<T> {
  /** What other processes are told of it, given its result. Without this, they look at everything. */
  topics?(value: T): Iterable<Topic>;
}

/** What the store asks of a database. Nothing above the store knows which one it has. */
export interface Database {
  /** Whether processes on other machines may be using it. */
  readonly shared: boolean;
  /** Whether writers run side by side, and so must lock the rows that they change. */
  readonly locksRows: boolean;
  /** The database's clock, as well as it is known outside a transaction. */
  now(): number;
  /** Runs `work` on one consistent view of committed data. It must not start another read or write. */
  read<T>(work: (db: Db) => Promise<T>): Promise<T>;
  /** Like `read`, for work that needs no transaction: each of its statements may see a later state. */
  peek<T>(work: (db: Db) => Promise<T>): Promise<T>;
  /**
   * Runs `work` atomically, and resolves once it is on disk. `work` must await nothing but `db`. `now` is the
   * database's clock.
   */
  write<T>(work: (db: Db, now: number) => Promise<T>, options?: WriteOptions<T>): Promise<T>;
  /**
   * Only where statements cost round trips: commits these in one, and holds no lock before or after it. It waits for no
   * log that another writer has locked, and fails with a Conflict instead.
   */
  commit?(statements: Statement[], topics: Iterable<Topic>): Promise<void>;
  /** Inside a write: keeps other processes from migrating until it ends. */
  lockSchema(db: Db): Promise<void>;
  /**
   * Calls `onChange` soon after another process commits, with the topics if they are known. It may also be called when
   * nothing has changed.
   */
  watch(onChange: (news?: News) => void): void;
  /** Where `watch` relies on being told of commits: throws why it would not be. */
  checkWatch?(): Promise<void>;
  /** Writes a consistent copy to a file that does not exist yet. */
  backup(path: string): Promise<void>;
  close(): Promise<void>;
}

/**
 * What a write had read is no longer so, or another writer came first. Nothing was stored, and it can be done again.
 */
export class Conflict extends Error {
  override readonly name = "Conflict";
}

/** The database cannot be used just now. What was asked must not be reported as done; trying again may work. */
export class DatabaseUnavailable extends Error {
  override readonly name = "DatabaseUnavailable";
}
