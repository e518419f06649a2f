/** A log is what every change locks: a session has one, and a thread of outside requests is nothing else. */
import { PostgresAdapter, sql } from "kysely";
import { columnsOf, compiled, writeOfShape } from "./compiled.ts";
import { packRows } from "./packing.ts";
import type { LogRow } from "./rows.ts";
import type { Db } from "./schema.ts";

/** The columns of a log that has no events, and belongs to nobody. */
export const EMPTY_LOG = {
  version: 0,
  last_seq: 0,
  log_bytes: 0,
  pending: 0,
  list_versions: {},
  title: null,
  workspace: "",
  owner: null,
  owner_name: null,
  confined: 0,
  prompters: [],
  filed_by: null,
  thread_hash: null,
  restored: null,
} as const satisfies Partial<LogRow>;

export const LOG_COLUMNS: ReadonlySet<string> = new Set([...Object.keys(EMPTY_LOG), "id", "created_at", "updated_at"]);

export function locksRows(db: Db): boolean {
  return db.getExecutor().adapter instanceof PostgresAdapter;
}

const lockById = compiled((db, id: string) => db.selectFrom("logs").select("id").where("id", "=", id).forUpdate());
const lockByIdIfFree = compiled((db, id: string) =>
  db.selectFrom("logs").select("id").where("id", "=", id).forUpdate().skipLocked()
);

/** For a database whose writers run side by side. False if there is no such log or, with `ifFree`, another holds it. */
export async function lockLog(db: Db, id: string, ifFree: boolean): Promise<boolean> {
  return (await (ifFree ? lockByIdIfFree : lockById)(db, id)).length > 0;
}

/** Writes the next version of a log. It is a Conflict if that is no longer at `version`, or another writer holds it. */
export async function updateLog(db: Db, { id, version }: LogRow, patch: Partial<LogRow>): Promise<void> {
  const names = Object.keys(patch);
  const update = writeOfShape(`log ${names}`, (db, id, version, ...values) => {
    const unheld = db.selectFrom("logs").select("id").where("id", "=", id as string).forUpdate().skipLocked();
    return db.updateTable("logs").set({ ...columnsOf(names, values), version: sql`version + 1` })
      .where("id", "=", locksRows(db) ? unheld : id as string).where("version", "=", version as number);
  });
  const [columns] = await packRows<Record<string, unknown>>(db, "logs", [{ ...patch, id }]);
  await update(db, { role: "lock", key: id }, id, version, ...names.map((name) => columns![name]));
}

const threadByHash = compiled((db, hash: string) => db.selectFrom("logs").select("id").where("thread_hash", "=", hash));

export async function findThreadId(db: Db, hash: string): Promise<string | undefined> {
  return (await threadByHash(db, hash))[0]?.id;
}
