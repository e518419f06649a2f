import type { Kysely } from "kysely";
import { loadSquashed, type Migration, MIGRATIONS } from "../../migrations/mod.ts";
import { type Database, DatabaseUnavailable } from "./database.ts";
import type { Db } from "./schema.ts";

export class DatabaseIsNewer extends DatabaseUnavailable {}

/** The migrations that have not been applied. Throws if the database has one that this version lacks. */
export async function missingMigrations(db: Db): Promise<string[]> {
  const applied = (await db.selectFrom("migrations").select("id").execute()).map(({ id }) => id);
  const unknown = applied.find((id) => !Object.hasOwn(MIGRATIONS, id));
  if (unknown) {
    throw new DatabaseIsNewer(
      `The database was written by a newer Holdpoint (it has the migration ${unknown}). Upgrade Holdpoint to open it.`,
    );
  }
  return Object.keys(MIGRATIONS).filter((id) => !applied.includes(id));
}

export function dueMigrations(database: Database): Promise<string[]> {
  return database.read(missingMigrations).catch((error) => {
    if (error instanceof DatabaseUnavailable) throw error;
    return Object.keys(MIGRATIONS); // There is no migrations table yet.
  });
}

/** A migration, and the ids that it is recorded under. */
interface Step {
  ids: string[];
  migration: Migration;
}

async function loadSteps(database: Database, due: string[]): Promise<Step[]> {
  const isNewSqlite = !database.locksRows && due.length === Object.keys(MIGRATIONS).length;
  const squashed = isNewSqlite ? await loadSquashed() : null;
  const rest = await Promise.all(
    due.slice(squashed?.COUNT ?? 0).map(async (id) => ({ ids: [id], migration: await MIGRATIONS[id]!() })),
  );
  return squashed ? [{ ids: due.slice(0, squashed.COUNT), migration: squashed }, ...rest] : rest;
}

/** Brings the schema up to date in one locked transaction, which Kysely's own Migrator does not do on SQLite. */
export async function migrate(database: Database): Promise<void> {
  let due = await dueMigrations(database);
  while (due.length > 0) {
    const steps = await loadSteps(database, due);
    due = await database.write(async (db, now) => {
      await database.lockSchema(db);
      await db.schema.createTable("migrations").ifNotExists()
        .addColumn("id", "text", (column) => column.primaryKey())
        .addColumn("applied_at", "bigint", (column) => column.notNull())
        .execute();
      // Another process may have applied some or all of them meanwhile.
      const missing = await missingMigrations(db);
      if (missing.length !== due.length) return missing;
      for (const { ids, migration } of steps) {
        await migration.up(db as Kysely<unknown>);
        await db.insertInto("migrations").values(ids.map((id) => ({ id, applied_at: now }))).execute();
      }
      return [];
    });
  }
}
