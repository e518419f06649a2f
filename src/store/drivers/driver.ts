import {
  type CompiledQuery,
  type DatabaseConnection,
  type DefaultQueryCompiler,
  type Dialect,
  type Driver,
  Kysely,
  type QueryResult,
} from "kysely";
import { decodeRows, encodingCompiler } from "../json-codec.ts";
import { jsonResultColumns } from "../json-columns.ts";
import type { Db } from "../schema.ts";

/** Sends one statement to the database, and gives its rows as they are stored. */
export type ExecuteSql = (sql: string, parameters: readonly unknown[]) => Promise<QueryResult<unknown>>;

interface SqlDialect extends Pick<Dialect, "createAdapter" | "createIntrospector"> {
  QueryCompiler: typeof DefaultQueryCompiler;
}

function singleConnectionDriver(execute: ExecuteSql): Driver {
  const connection: DatabaseConnection = {
    async executeQuery<Row>({ sql, parameters, query }: CompiledQuery) {
      const result = await execute(sql, parameters);
      if (result.rows.length > 0) decodeRows(result.rows, jsonResultColumns(query));
      return result as QueryResult<Row>;
    },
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

const executors = new WeakMap<Db, ExecuteSql>();

/** Kysely over one connection whose life and transactions are managed elsewhere. */
export function kyselyOver({ QueryCompiler, ...dialect }: SqlDialect, execute: ExecuteSql): Db {
  const db: Db = new Kysely({
    dialect: {
      ...dialect,
      createQueryCompiler: () => encodingCompiler(QueryCompiler),
      createDriver: () => singleConnectionDriver(execute),
    },
  });
  executors.set(db, execute);
  return db;
}

/** The connection under `db`, for a query that is already compiled. */
export function executorOf(db: Db): ExecuteSql {
  return executors.get(db)!;
}
