/** Reads blobs, a few chunks at a time, and puts them in the place of their references. */
import { LIMITS } from "../contract/mod.ts";
import { type BlobRef, hasHead, isRef, OVERFLOWED, refsInJson, spliced, totalBytes } from "./blob-format.ts";
import { Later } from "./later.ts";
import type { Db } from "./schema.ts";

/** They fit a row at three bytes each. It can never change: a blob that is stored again must have the same chunks. */
export const CHUNK_CHARS = 20 * 1024;
export const CHUNKS_AT_ONCE = Math.floor(LIMITS.batchBytes / 2 / CHUNK_CHARS);

/** Its owner has been deleted since the reference was read, or it is yet to be stored. */
export class BlobMissing extends Error {}

export async function readChunks(db: Db, ids: string[]): Promise<string[]> {
  const rows = await db.selectFrom("blob_chunks").select(["id", "json"]).where("id", "in", ids).execute();
  if (rows.length < ids.length) throw new BlobMissing(`The database lacks a part of the blobs ${ids}.`);
  const byId = new Map(rows.map(({ id, json }) => [id, json]));
  return ids.map((id) => byId.get(id)!);
}

/** Gives each blob by its id. `convert` is given its JSON as soon as that is whole. */
async function readBlobs<T>(db: Db, refs: BlobRef[], convert: (json: string) => T): Promise<Map<string, T>> {
  const distinct = [...new Map(refs.map((ref) => [ref.id, ref])).values()];
  const unread = distinct.flatMap(({ chunkIds }) => chunkIds);
  const read: string[] = [];
  const blobs = new Map<string, T>();
  for (const { id, chunks } of distinct) {
    while (read.length < chunks) read.push(...await readChunks(db, unread.splice(0, CHUNKS_AT_ONCE)));
    blobs.set(id, convert(read.splice(0, chunks).join("")));
  }
  return blobs;
}

/** The first chunk of a blob's JSON. */
export async function startOfBlob(db: Db, { id }: BlobRef): Promise<string> {
  return (await readChunks(db, [`${id}/0`]))[0]!;
}

/** The stored texts as they would be had none overflowed. */
export async function withOverflow(db: Db, texts: string[]): Promise<string[]> {
  const refs = texts.map((text) => text[0] === OVERFLOWED ? refsInJson(text)[0] : undefined);
  const blobs = await readBlobs(db, refs.filter(isRef), String);
  return refs.map((ref, at) => ref ? blobs.get(ref.id)! : texts[at]!);
}

/** The whole JSON of each of the stored texts. It parses nothing. */
export async function wholeJson(db: Db, stored: string[]): Promise<string[]> {
  if (!stored.some(hasHead)) return stored;
  const texts = await withOverflow(db, stored);
  const blobs = await readBlobs(db, texts.filter(hasHead).flatMap(refsInJson), String);
  return texts.map((text) => spliced(text, blobs));
}

function refsIn(value: unknown, found: BlobRef[] = []): BlobRef[] {
  if (isRef(value)) found.push(value);
  else if (typeof value === "object" && value !== null) {
    for (const field of Object.values(value)) {
      refsIn(field, found);
    }
  }
  return found;
}

function replaceRefs(value: unknown, blobs: Map<string, unknown>): unknown {
  if (isRef(value)) return blobs.get(value.id);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => replaceRefs(item, blobs));
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, replaceRefs(field, blobs)]));
}

/** `T` without references. */
export type Whole<T> = T extends BlobRef ? never : T extends object ? { [Name in keyof T]: Whole<T[Name]> } : T;

/** Plain data with its blobs in the place of its references, for a read to give. `value` is not modified. */
export function withBlobs<T>(value: T): Later<Whole<T>> {
  const refs = refsIn(value);
  return new Later(totalBytes(refs), async (db) => {
    return (refs.length === 0 ? value : replaceRefs(value, await readBlobs(db, refs, JSON.parse))) as Whole<T>;
  });
}

/** The same at once, for work that cannot go on without them. */
export function loadBlobs<T>(db: Db, value: T): Promise<Whole<T>> {
  return withBlobs(value).finish(db);
}
