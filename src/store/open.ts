import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type Log, messageOf } from "../support/log.ts";
import { type ServerAddress, serverAddress } from "./drivers/address.ts";
import { type Database, DatabaseUnavailable } from "./database.ts";
import { dueMigrations, migrate } from "./migrate.ts";
import type { Db } from "./schema.ts";

/** The file that a `--db` value names, or null if it names a server. A bare path counts as `file:`. */
export function databaseFile(url: string): string | null {
  if (url.startsWith("file://")) return fileURLToPath(url);
  if (url.startsWith("file:")) return resolve(url.slice("file:".length));
  return /^\s*[a-z][a-z0-9+]*:\/\//i.test(url) ? null : resolve(url);
}

/** How a PostgreSQL database hears of other servers' commits. */
export interface Watching {
  /** Where to LISTEN, if not at the database's own URL. */
  listenUrl?: string;
  log?: Log;
}

/** Throws a DatabaseUnavailable that does not repeat the value, since it may hold a password. */
export function listenAddress(given: string | undefined): ServerAddress | undefined {
  if (!given?.trim()) return undefined;
  try {
    if (/^\s*postgres(ql)?:\/\//i.test(given)) return serverAddress(given);
  } catch (error) {
    throw new DatabaseUnavailable(`HOLDPOINT_DB_LISTEN: ${messageOf(error)}`);
  }
  throw new DatabaseUnavailable("HOLDPOINT_DB_LISTEN must be a postgres:// URL.");
}

async function connectToServer(given: string, { listenUrl, log }: Watching): Promise<Database> {
  const { kind, url, label } = serverAddress(given);
  return kind === "postgres"
    ? new (await import("./drivers/postgres.ts")).PostgresDatabase(url, label, listenAddress(listenUrl)?.url, log)
    : new (await import("./drivers/libsql.ts")).LibsqlDatabase({ url });
}

/** Opens the database without migrating it. */
export async function connect(url: string, watching: Watching = {}): Promise<Database> {
  const path = databaseFile(url);
  if (path === null) return await connectToServer(url, watching);
  const { LibsqlDatabase } = await import("./drivers/libsql.ts");
  try {
    Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // Made here so that it is private from the start; SQLite gives its side files the same mode.
    Deno.openSync(path, { createNew: true, write: true, mode: 0o600 }).close();
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) {
      throw new DatabaseUnavailable(`The database ${path} cannot be created: ${messageOf(error)}`);
    }
  }
  return new LibsqlDatabase({ path });
}

/** Opens the database and migrates it, loading only the driver that it needs. */
export async function openDatabase(url: string, watching?: Watching): Promise<Database> {
  const database = await connect(url, watching);
  try {
    await migrate(database);
  } catch (error) {
    await database.close();
    throw error;
  }
  return database;
}

/** The migrations that opening the database would apply. It changes nothing in a database that exists. */
export async function inspectDatabase(url: string): Promise<string[]> {
  const database = await connect(url);
  try {
    return await dueMigrations(database);
  } finally {
    await database.close();
  }
}

/** Throws why a server on this database would hear late of other servers' commits. */
export async function checkWatching(url: string, watching: Watching): Promise<void> {
  const database = await connect(url, watching);
  try {
    await database.checkWatch?.();
  } finally {
    await database.close();
  }
}

/** Null unless the database exists and is up to date. */
export async function openIfMigrated(url: string): Promise<Database | null> {
  const file = databaseFile(url);
  if (file && !existsSync(file)) return null;
  await using opened = new AsyncDisposableStack();
  const database = opened.adopt(await connect(url), (it) => it.close());
  if ((await dueMigrations(database)).length > 0) return null;
  opened.move();
  return database;
}

/** Reads a database that exists and is up to date, and otherwise does nothing. It changes nothing. */
export async function readIfMigrated(url: string, work: (db: Db) => Promise<void>): Promise<void> {
  const database = await openIfMigrated(url);
  try {
    await database?.read(work);
  } finally {
    await database?.close();
  }
}
