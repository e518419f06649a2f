import { SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from "kysely";
import { DatabaseUnavailable } from "../database.ts";
import { kyselyOver } from "./driver.ts";
import type { Db } from "../schema.ts";

export interface Result {
  rows: unknown[];
  numAffectedRows?: bigint;
}

/** An open connection to a file or a server. */
export interface Link {
  query(sql: string, parameters: readonly unknown[]): Result | Promise<Result>;
  /** Runs statements that give no rows, and leaves none of them prepared. */
  exec(sql: string): void | Promise<void>;
  begin(mode: "read" | "write"): void | Promise<void>;
  commit(): void | Promise<void>;
  /** Ends the transaction, if one is open. */
  rollBack(): void;
  close(): void;
}

const CAUSES: Record<string, string> = {
  SQLITE_BUSY: "another program holds its lock",
  SQLITE_LOCKED: "another program holds its lock",
  SQLITE_FULL: "the disk is full",
  SQLITE_READONLY: "it is read-only",
  SQLITE_PERM: "it may not be written",
  SQLITE_IOERR: "the disk reported an error (it may be full or read-only)",
  SQLITE_CANTOPEN: "it cannot be opened (check the folder's permissions and free space)",
  SQLITE_NOTADB: "the file is not a database",
  SQLITE_CORRUPT: "the file is damaged (restore it from a backup)",
};
const TOKEN_REFUSED = "it refused the auth token (end the URL with ?authToken=TOKEN)";
/** Faults of a statement, as against those of the database under it. A server says UNKNOWN for ERROR. */
const OUR_FAULTS = /^SQLITE_(ERROR|UNKNOWN|CONSTRAINT|MISMATCH|RANGE|TOOBIG)|^SQL_(INPUT|PARSE)/;

function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | null)?.code ?? "").split("_", 2).join("_");
}

export function isBusy(error: unknown): boolean {
  return error instanceof DatabaseUnavailable && codeOf(error.cause) === "SQLITE_BUSY";
}

class ExternallySerialised extends SqliteAdapter {
  /** Turns off Kysely's own mutex: `exclusive` already gives each user the connection to itself. */
  override get supportsMultipleConnections(): boolean {
    return true;
  }
}

/**
 * One libSQL connection, with Kysely on top.
 *
 * A prepared statement that fails with SQLITE_BUSY poisons its connection: later inserts report success and are
 * never stored. So the write lock is only ever taken by `begin`, which leaves no statement behind, and a connection that
 * has failed in any other way is closed and opened anew.
 */
export class LibsqlConnection {
  readonly db: Db;
  /** How often it has connected. */
  openings = 0;
  #link: Link | null = null;
  #failed = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly open: () => Promise<Link>, private readonly label: string) {
    this.db = kyselyOver({
      createAdapter: () => new ExternallySerialised(),
      createIntrospector: (db) => new SqliteIntrospector(db),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    }, (sql, parameters) => this.#use((link) => link.query(sql, parameters)));
  }

  /** Gives `work` the connection to itself. A transaction that it leaves open is rolled back. */
  exclusive<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(async () => {
      try {
        return await work();
      } finally {
        this.#tidy();
      }
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  begin(mode: "read" | "write"): Promise<void> {
    return this.#use((link) => link.begin(mode), "SQLITE_BUSY");
  }

  exec(sql: string): Promise<void> {
    return this.#use((link) => link.exec(sql));
  }

  commit(): Promise<void> {
    return this.#use((link) => link.commit());
  }

  close(): Promise<void> {
    return this.exclusive(() => Promise.resolve(this.#disconnect()));
  }

  async #use<T>(work: (link: Link) => T | Promise<T>, harmlessCode?: string): Promise<T> {
    try {
      if (!this.#link) {
        this.#link = await this.open();
        this.openings++;
      }
      return await work(this.#link);
    } catch (error) {
      const code = codeOf(error);
      if (OUR_FAULTS.test(code)) throw error;
      this.#failed ||= code !== harmlessCode;
      const { message } = error as Error;
      const cause = CAUSES[code] ?? (/HTTP status 40[13]/.test(message) ? TOKEN_REFUSED : message);
      throw new DatabaseUnavailable(`The database ${this.label} cannot be used: ${cause}.`, { cause: error });
    }
  }

  #tidy(): void {
    try {
      this.#link?.rollBack();
    } catch {
      this.#failed = true;
    }
    if (this.#failed) this.#disconnect();
  }

  #disconnect(): void {
    this.#link?.close();
    this.#link = null;
    this.#failed = false;
  }
}
