/** Building a query costs Kysely more than running it costs SQLite, so the queries of every turn are built once. */
import type { Compilable } from "kysely";
import { executorOf } from "./drivers/driver.ts";
import { decodeRows, Placeholder } from "./json-codec.ts";
import { jsonResultColumns } from "./json-columns.ts";
import type { Db, Tables } from "./schema.ts";

type Prepared = (args: readonly unknown[]) => Promise<unknown[]>;

function prepare(db: Db, builder: Compilable): Prepared {
  const { sql, parameters, query } = builder.compile();
  const jsonColumns = jsonResultColumns(query);
  const execute = executorOf(db);
  return async (args) => {
    const { rows } = await execute(sql, parameters.map((it) => it instanceof Placeholder ? it.valueIn(args) : it));
    decodeRows(rows, jsonColumns);
    return rows;
  };
}

/** `build` is called once for each connection, with placeholders for its arguments, so it must not look at them. */
export function compiled<Args extends unknown[], Row>(
  build: (db: Db, ...args: Args) => Compilable<Row>,
): (db: Db, ...args: Args) => Promise<Row[]> {
  const byConnection = new WeakMap<Db, Prepared>();
  return async (db, ...args) => {
    let prepared = byConnection.get(db);
    if (!prepared) {
      const placeholders = args.map((_, at) => new Placeholder(at)) as Args;
      prepared = prepare(db, build(db, ...placeholders));
      byConnection.set(db, prepared);
    }
    return await prepared(args) as Row[];
  };
}

type Statement = (db: Db, ...values: unknown[]) => Promise<unknown>;
type Columns = Record<string, unknown>;

/** Keyed by table and columns. It needs no limit, because those come from the code and never from input. */
const statements = new Map<string, Statement>();

function statement(shape: string, build: (db: Db, ...values: unknown[]) => Compilable): Statement {
  if (!statements.has(shape)) statements.set(shape, compiled(build));
  return statements.get(shape)!;
}

function columnsOf(names: string[], values: unknown[]): Columns {
  return Object.fromEntries(names.map((name, at) => [name, values[at]]));
}

/** An insert of more rows than this is built each time, so that the cache of statements stays small. */
const FEW_ROWS = 4;
/** Both databases limit the parameters of one statement. */
const MOST_ROWS = 500;

export async function insertRows<T extends keyof Tables>(db: Db, table: T, rows: Tables[T][]): Promise<void> {
  for (let at = 0; at < rows.length; at += MOST_ROWS) await insertBatch(db, table, rows.slice(at, at + MOST_ROWS));
}

async function insertBatch<T extends keyof Tables>(db: Db, table: T, rows: Tables[T][]): Promise<void> {
  if (rows.length > FEW_ROWS) {
    await db.insertInto(table).values(rows as never).execute();
    return;
  }
  const names = Object.keys(rows[0]!);
  const insert = statement(
    `${rows.length} into ${table} ${names}`,
    (db, ...values) =>
      db.insertInto(table).values(rows.map((_, at) => columnsOf(names, values.slice(at * names.length))) as never),
  );
  const values: unknown[] = [];
  for (const row of rows as Columns[]) for (const name of names) values.push(row[name]);
  await insert(db, ...values);
}

export async function updateRow<T extends keyof Tables>(
  db: Db,
  table: T,
  key: Partial<Tables[T]>,
  patch: Partial<Tables[T]>,
): Promise<void> {
  const columns = patch as Columns;
  const keyNames = Object.keys(key);
  const names = Object.keys(columns).filter((name) => columns[name] !== undefined);
  const update = statement(
    `${table} ${keyNames} set ${names}`,
    (db, ...values) =>
      db.updateTable(table as "sessions").set(columnsOf(names, values.slice(keyNames.length)))
        .where((where) => where.and(columnsOf(keyNames, values))),
  );
  await update(db, ...Object.values(key), ...names.map((name) => columns[name]));
}
