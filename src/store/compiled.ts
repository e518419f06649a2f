import type { Compilable, QueryResult } from "kysely";
import { runOf } from "./drivers/driver.ts";
import { type Db, encode, type Tables } from "./schema.ts";

/** Building a query costs Kysely more than running it costs SQLite, so those of every turn are built once. */

const SLOT = "\0slot ";

/** `build` is called once for each connection, with stand-ins for its arguments, so it must not look at them. */
export function compiled<Args extends unknown[], Row>(
  build: (db: Db, ...args: Args) => Compilable<Row>,
): (db: Db, ...args: Args) => Promise<Row[]> {
  const built = new WeakMap<Db, (args: Args) => Promise<QueryResult<unknown>>>();
  const compile = (db: Db, args: Args): (args: Args) => Promise<QueryResult<unknown>> => {
    const { sql, parameters } = build(db, ...args.map((_, at) => SLOT + at) as Args).compile();
    const slots = parameters.map((it) => String(it).startsWith(SLOT) ? Number(String(it).slice(SLOT.length)) : -1);
    const run = runOf(db);
    return (args) => run(sql, slots.map((slot, at) => slot < 0 ? parameters[at] : args[slot]));
  };
  return async (db, ...args) => {
    if (!built.has(db)) built.set(db, compile(db, args));
    return (await built.get(db)!(args)).rows as Row[];
  };
}

type Statement = (db: Db, ...values: unknown[]) => Promise<unknown>;
type Columns = Record<string, unknown>;
/** What a row of `T` may be written from: its columns, before they are encoded. */
type Writable<T extends keyof Tables> = { [Column in keyof Tables[T]]?: unknown };

/** By table and columns. The code has only so many such shapes. */
const statements = new Map<string, Statement>();

function statement(shape: string, build: (db: Db, ...values: unknown[]) => Compilable): Statement {
  if (!statements.has(shape)) statements.set(shape, compiled(build));
  return statements.get(shape)!;
}

function columnsOf(names: string[], values: unknown[]): Columns {
  return Object.fromEntries(names.map((name, at) => [name, values[at]]));
}

/** More rows than this go in one statement, built for the occasion. */
const FEW_ROWS = 4;
/** Both databases limit the parameters of one statement. */
const MOST_ROWS = 500;

export async function insertRows<T extends keyof Tables>(db: Db, table: T, rows: Writable<T>[]): Promise<void> {
  for (let at = 0; at < rows.length; at += MOST_ROWS) await insertBatch(db, table, rows.slice(at, at + MOST_ROWS));
}

async function insertBatch<T extends keyof Tables>(db: Db, table: T, rows: Writable<T>[]): Promise<void> {
  const encoded = rows.map(encode) as Columns[];
  if (encoded.length > FEW_ROWS) return void await db.insertInto(table).values(encoded as never).execute();
  const names = Object.keys(encoded[0]!);
  const insert = statement(
    `${rows.length} into ${table} ${names}`,
    (db, ...values) =>
      db.insertInto(table).values(rows.map((_, at) => columnsOf(names, values.slice(at * names.length))) as never),
  );
  const values: unknown[] = [];
  for (const row of encoded) for (const name of names) values.push(row[name]);
  await insert(db, ...values);
}

export async function updateRow<T extends keyof Tables>(
  db: Db,
  table: T,
  key: Writable<T>,
  patch: Writable<T>,
): Promise<void> {
  const encoded = encode(patch) as Columns;
  const [keyNames, names] = [Object.keys(key), Object.keys(encoded).filter((name) => encoded[name] !== undefined)];
  const update = statement(
    `${table} ${keyNames} set ${names}`,
    (db, ...values) =>
      db.updateTable(table as "sessions").set(columnsOf(names, values.slice(keyNames.length)))
        .where((where) => where.and(columnsOf(keyNames, values))),
  );
  await update(db, ...Object.values(key), ...names.map((name) => encoded[name]));
}
