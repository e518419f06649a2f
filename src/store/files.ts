/** Uploaded files, and the requests that name them. A file's bytes are a blob that it owns: see blob-bytes.ts. */
import { type Expression, type ExpressionBuilder, sql, type SqlBool } from "kysely";
import type { Attachment } from "../contract/mod.ts";
import { deletePart } from "./blob-bytes.ts";
import { compiledWrite, insertRows } from "./compiled.ts";
import { takeLock } from "./head.ts";
import type { FileRow, RequestFileRow } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

/** The `touched_at` of a file that is being deleted. */
const CONDEMNED = 0;

/** What a token stores besides the file `id`. The answer holds until the write ends, since others wait for its lock. */
export async function lockStored(db: Db, tokenId: string, id: string): Promise<{ files: number; bytes: number }> {
  await takeLock(db, "files");
  return await db.selectFrom("files").where("token_id", "=", tokenId).where("id", "!=", id)
    .select([db.fn.countAll<number>().as("files"), sql<number>`cast(coalesce(sum(bytes), 0) as bigint)`.as("bytes")])
    .executeTakeFirstOrThrow();
}

export async function addFile(db: Db, file: FileRow): Promise<void> {
  await insertRows(db, "files", [file]);
}

/** False if the file has been swept away. */
export async function updateFile(db: Db, id: string, patch: Partial<Omit<FileRow, "name">>): Promise<boolean> {
  const updated = await db.updateTable("files").set(patch).where("id", "=", id).where("touched_at", ">", CONDEMNED)
    .returning("id").execute();
  return updated.length > 0;
}

/** Those of the files that are whole and are the token's. */
export async function findFiles(db: Db, tokenId: string, ids: string[]): Promise<Attachment[]> {
  return await db.selectFrom("files").select(["id", "name", "media_type", "bytes", "sha256"]).where("id", "in", ids)
    .where("token_id", "=", tokenId).where("sha256", "is not", null).execute() as Attachment[];
}

const touch = compiledWrite((db, id: string, now: number) =>
  db.updateTable("files").set({ touched_at: now }).where("id", "=", id).where("sha256", "is not", null)
);

/** Keeps files for as long as a request lives. It is a Conflict if one has been swept away. */
export async function keepFiles(db: Db, uses: RequestFileRow[], now: number): Promise<void> {
  // In one order, so that two filings cannot wait for each other.
  for (const id of uses.map(({ file_id }) => file_id).sort()) await touch(db, { role: "guard" }, id, now);
  await insertRows(db, "request_files", uses);
}

/** The times by which a file that no request names, and an upload that a crash cut short, were last touched. */
export interface Stale {
  unnamed: number;
  unfinished: number;
}

function isStale(eb: ExpressionBuilder<Tables, "files">, { unnamed, unfinished }: Stale): Expression<SqlBool> {
  const isNamed = eb.exists(eb.selectFrom("request_files").select("file_id").whereRef("file_id", "=", "files.id"));
  return eb.or([
    eb("touched_at", "<=", unnamed).and(eb.not(isNamed)),
    eb("touched_at", "<=", unfinished).and("sha256", "is", null),
  ]);
}

export async function staleFileIds(db: Db, stale: Stale, limit: number): Promise<string[]> {
  const rows = await db.selectFrom("files").select("id").where((eb) => isStale(eb, stale)).limit(limit).execute();
  return rows.map(({ id }) => id);
}

/** The first step of deleting a file, after which nothing can use it. False if it is no longer `stale`. */
export async function condemnFile(db: Db, id: string, stale?: Stale): Promise<boolean> {
  const update = db.updateTable("files").set({ sha256: null, touched_at: CONDEMNED }).where("id", "=", id);
  return (await (stale ? update.where((eb) => isStale(eb, stale)) : update).returning("id").execute()).length > 0;
}

/** Deletes a part of a condemned file, and at last its row. Says whether more is left. */
export async function deleteMoreOfFile(db: Db, id: string): Promise<boolean> {
  if (await deletePart(db, id)) return true;
  await db.deleteFrom("files").where("id", "=", id).execute();
  return false;
}
