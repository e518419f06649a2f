/** Stores a file as it arrives, one short commit for each part. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { type Attachment, LIMITS, Problem } from "../../contract/mod.ts";
import { PART_BYTES, writePart } from "../../store/blob-bytes.ts";
import { addFile, lockStored, updateFile } from "../../store/files.ts";
import type { Db } from "../../store/schema.ts";
import { QUIET } from "../../store/topics.ts";
import { ReadPace } from "../../support/pace.ts";
import type { Inbox } from "../inbox.ts";
import { mediaTypeOf, secretFinder } from "./inspect.ts";
import { removeFile } from "./remove.ts";

export interface NewFile {
  tokenId: string;
  name: string;
  /** How long its sender says that it is, or 0. That much room is taken before any of it is read. */
  declaredBytes: number;
  content: AsyncIterable<Uint8Array>;
}

/** Whole parts, and then the rest, which may be empty. Each is overwritten by the next. */
async function* partsOf(content: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  const part = Buffer.alloc(PART_BYTES);
  let filled = 0;
  for await (let piece of content) {
    while (piece.length > 0) {
      const fitting = piece.subarray(0, PART_BYTES - filled);
      part.set(fitting, filled);
      piece = piece.subarray(fitting.length);
      filled = (filled + fitting.length) % PART_BYTES;
      if (filled === 0) yield part;
    }
  }
  yield part.subarray(0, filled);
}

async function requireRoom(db: Db, tokenId: string, id: string, bytes: number): Promise<void> {
  const others = await lockStored(db, tokenId, id);
  if (others.files < LIMITS.storedFiles && others.bytes + bytes <= LIMITS.storedFileBytes) return;
  throw new Problem(
    429,
    "too_many_files",
    `This token stores ${others.files} files of ${others.bytes} bytes, and one more would pass its limit of ` +
      `${LIMITS.storedFiles} files or ${LIMITS.storedFileBytes} bytes. Files go a day after their last use, if no ` +
      "request names them. Delete old threads, set retention_days, or use another token.",
  );
}

/** A body is redacted, but a file must stay the one whose hash is approved. So it is refused. */
function holdsSecret(): Problem {
  const detail = "The file holds one of the server's secrets, which would be stored and shown to others. Take it out.";
  return new Problem(422, "holds_secret", detail);
}

/** If it throws, nothing of the file is left. */
export async function uploadFile({ store, redactor }: Inbox, file: NewFile): Promise<Attachment> {
  const { tokenId, declaredBytes } = file;
  const id = store.newId("file");
  const name = redactor.redact(file.name);
  await store.write(async (db, now) => {
    await requireRoom(db, tokenId, id, declaredBytes);
    const unknown = { media_type: null, sha256: null };
    await addFile(db, { id, token_id: tokenId, name, bytes: declaredBytes, touched_at: now, ...unknown });
  }, QUIET);

  const hash = createHash("sha256");
  const hasSecret = secretFinder(redactor);
  const pace = new ReadPace(PART_BYTES);
  let [bytes, media_type, sha256] = [0, "", ""];
  try {
    for await (const part of partsOf(file.content)) {
      if (hasSecret(part)) throw holdsSecret();
      media_type ||= await mediaTypeOf(part);
      hash.update(part);
      bytes += part.length;
      if (part.length < PART_BYTES) sha256 = hash.digest("hex");
      const progress = sha256 ? { bytes, media_type, sha256 } : { bytes: Math.max(bytes, declaredBytes) };
      await store.write(async (db, now) => {
        if (bytes > declaredBytes) await requireRoom(db, tokenId, id, bytes);
        if (!await updateFile(db, id, { ...progress, touched_at: now })) {
          throw new Problem(408, "too_slow", "The file came too slowly, and was given up. Send it again.");
        }
        await writePart(db, id, bytes - part.length, part);
      }, QUIET);
      await pace.restAfter(part.length);
    }
  } catch (error) {
    // If the database is what failed, the next sweep does it.
    await removeFile(store, id).catch(() => {});
    throw error;
  }
  return { id, name, media_type, bytes, sha256 };
}
