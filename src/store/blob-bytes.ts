/**
 * A blob of bytes, which is written and read as a stream. Its hash is not known until its end, so its owner alone names
 * it, and the owner's row says how long it is. Its chunks hold base64.
 */
import { readChunks } from "./blob-reader.ts";
import type { Db } from "./schema.ts";

/** As base64 they fit a row. Stored blobs depend on it, so it can never change. */
const CHUNK_BYTES = 45 * 1024;
const CHUNKS_IN_PART = 8;
/** How much one commit writes or deletes, and one read gives. */
export const PART_BYTES = CHUNKS_IN_PART * CHUNK_BYTES;

function chunkIds(owner: string, offset: number, bytes: number): string[] {
  return Array.from(
    { length: Math.ceil(bytes / CHUNK_BYTES) },
    (_, at) => `${owner}/bytes/${offset / CHUNK_BYTES + at}`,
  );
}

/** `offset` is a multiple of `PART_BYTES`. */
export async function writePart(db: Db, owner: string, offset: number, part: Uint8Array): Promise<void> {
  const chunks = chunkIds(owner, offset, part.length)
    .map((id, at) => ({ id, owner, json: part.subarray(at * CHUNK_BYTES, (at + 1) * CHUNK_BYTES).toBase64() }));
  if (chunks.length > 0) await db.insertInto("blob_chunks").values(chunks).execute();
}

/** The part at `offset` of a blob of `bytes`. */
export async function readPart(db: Db, owner: string, offset: number, bytes: number): Promise<Uint8Array> {
  const chunks = await readChunks(db, chunkIds(owner, offset, Math.min(PART_BYTES, bytes - offset)));
  return Uint8Array.fromBase64(chunks.join(""));
}

/** Says whether there was one. */
export async function deletePart(db: Db, owner: string): Promise<boolean> {
  const some = await db.selectFrom("blob_chunks").select("id").where("owner", "=", owner).limit(CHUNKS_IN_PART)
    .execute();
  if (some.length > 0) await db.deleteFrom("blob_chunks").where("id", "in", some.map(({ id }) => id)).execute();
  return some.length > 0;
}
