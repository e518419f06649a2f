import { type DatabaseConnection, type Dialect, type Driver, Kysely, type QueryResult } from "kysely";
import { type Db, decodeRows } from "../schema.ts";

export type Run = (sql: string, parameters: readonly unknown[]) => Promise<QueryResult<unknown>>;

function lentDriver(run: Run): Driver {
  const connection: DatabaseConnection = {
    executeQuery: <R>({ sql, parameters }: { sql: string; parameters: readonly unknown[] }) =>
      run(sql, parameters) as Promise<QueryResult<R>>,
    streamQuery: () => {
      throw new Error("Results are paged, not streamed.");
    },
  };
  const nothing = (): Promise<void> => Promise.resolve();
  const refuse = (): Promise<void> => Promise.reject(new Error("Use Database.read or Database.write."));
  return {
    init: nothing,
    acquireConnection: () => Promise.resolve(connection),
    releaseConnection: nothing,
    destroy: nothing,
    beginTransaction: refuse,
    commitTransaction: refuse,
    rollbackTransaction: refuse,
  };
}

const runs = new WeakMap<Db, Run>();

/** Kysely over one connection whose life and transactions are managed elsewhere. */
export function kyselyOver(dialect: Omit<Dialect, "createDriver">, raw: Run): Db {
  const run: Run = async (sql, parameters) => {
    const result = await raw(sql, parameters);
    decodeRows(result.rows as Record<string, unknown>[]);
    return result;
  };
  const db: Db = new Kysely({ dialect: { ...dialect, createDriver: () => lentDriver(run) } });
  runs.set(db, run);
  return db;
}

/** The connection under `db`, for a query that is already compiled. */
export function runOf(db: Db): Run {
  return runs.get(db)!;
}
