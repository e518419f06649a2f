import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler } from "kysely";
import { LIMITS } from "../../contract/mod.ts";
import { DatabaseUnavailable } from "../database.ts";
import { type ExecuteSql, kyselyOver } from "./driver.ts";
import type { Db } from "../schema.ts";

export interface PgResult {
  command: string;
  rowCount: number | null;
  rows: Record<string, unknown>[];
}

/** The part of pg's pooled client that is used. The package ships no types. */
export interface PgClient {
  query(query: { text: string; values?: readonly unknown[]; query_timeout?: number }): Promise<PgResult | PgResult[]>;
  on(event: "error", listener: (error: Error) => void): void;
  release(discard: boolean): void;
}

const CAUSES: Record<string, string> = {
  "40P01": "two transactions waited for each other, and this one was undone",
  "55P03": "another server holds a lock that was needed",
  ECONNREFUSED: "the connection was refused (is PostgreSQL running there?)",
  ENOTFOUND: "the host's name is unknown",
};
const NO_PASSWORD = "it asks for a password (put it in the URL, or in PGPASSWORD)";
/** SQLSTATEs that blame the statement, and leave the database usable. 42501 is a missing privilege. */
const STATEMENT_ERRORS = /^(0A|21|22|23|25P02|42(?!501)|54)/;
const WRITES = new Set(["INSERT", "UPDATE", "DELETE"]);
/** Longer than the database's own limit, so it ends only a wait for a database that has gone silent. */
const CLIENT_TIMEOUT_MS = (LIMITS.databaseStatementSeconds + 1) * 1000;

function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | null)?.code ?? "");
}

export function unavailable(label: string, error: unknown): DatabaseUnavailable {
  const { message } = error as Error;
  const cause = CAUSES[codeOf(error)] ?? (message.includes("password must be a") ? NO_PASSWORD : message);
  return new DatabaseUnavailable(`The database ${label} cannot be used: ${cause}.`, { cause: error });
}

/** One PostgreSQL connection, with Kysely on top. */
export class PostgresConnection {
  readonly db: Db;
  /** Whether the current transaction has changed a row. */
  wrote = false;
  /** Whether a statement of the current transaction may take any time. */
  timeoutDisabled = false;
  #failure: unknown = null;

  constructor(private readonly client: PgClient, private readonly label: string) {
    // A connection that is lost between two statements emits this event. With no listener, it would end the process.
    client.on("error", (error) => this.#failure ??= error);
    const execute: ExecuteSql = async (sql, parameters) => {
      const { command, rowCount, rows } = await this.query(sql, parameters);
      if (WRITES.has(command) && rowCount) this.wrote = true;
      return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
    };
    this.db = kyselyOver({
      createAdapter: () => new PostgresAdapter(),
      createIntrospector: (db) => new PostgresIntrospector(db),
      QueryCompiler: PostgresQueryCompiler,
    }, execute);
  }

  /** With no `values`, `text` may be several statements; the result is the last one's. */
  async query(text: string, values?: readonly unknown[]): Promise<PgResult> {
    try {
      if (this.#failure) throw this.#failure;
      const result = await this.client.query({
        text,
        values,
        query_timeout: this.timeoutDisabled ? 0 : CLIENT_TIMEOUT_MS,
      });
      return Array.isArray(result) ? result.at(-1)! : result;
    } catch (error) {
      if (STATEMENT_ERRORS.test(codeOf(error))) throw error;
      this.#failure ??= error;
      throw unavailable(this.label, this.#failure);
    }
  }

  async commit(): Promise<void> {
    // After a failed statement, PostgreSQL answers a commit by rolling back, and calls that a success.
    const { command } = await this.query("commit");
    if (command !== "COMMIT") throw new Error("The transaction was undone, because one of its statements failed.");
  }

  /** A connection that has failed is closed, which also undoes its transaction. */
  release(): void {
    this.wrote = false;
    this.timeoutDisabled = false;
    this.client.release(this.#failure !== null);
  }
}
