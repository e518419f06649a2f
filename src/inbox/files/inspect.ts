/** What the bytes of an upload are, and whether they may be shown. */
import { Buffer } from "node:buffer";
import type { Redactor } from "../../config/secrets.ts";

/** What the library asks for. More would let it unpack an archive. */
const SAMPLE_BYTES = 4100;

/** Text is what has no NUL, as for git. It is asked first, since "BMW" also begins as a bitmap does. */
export async function mediaTypeOf(start: Uint8Array): Promise<string> {
  const { fileTypeFromBuffer } = await import("file-type");
  const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
  const found = await fileTypeFromBuffer(start.subarray(0, SAMPLE_BYTES)).catch(() => undefined);
  const isText = found?.ext !== "pdf" && !legacyHookDecode(start).includes("\0");
  return isText ? "text/plain" : found?.mime ?? "application/octet-stream";
}

/** Gives a function that is handed each part of a file in turn, and says whether a secret ends in that part. */
export function secretFinder({ values }: Redactor): (part: Buffer) => boolean {
  // A search that began with a NUL would crawl through a file of zeros, so big-endian text is found by its second byte.
  const spellings = values.flatMap((
    value,
  ) => [Buffer.from(value), Buffer.from(value, "utf16le"), Buffer.from(value, "utf16le").swap16().subarray(1)]);
  const longest = Math.max(1, ...spellings.map(({ length }) => length));
  let before = Buffer.alloc(0);
  return (part) => {
    const seam = Buffer.concat([before, part.subarray(0, longest)]);
    before = Buffer.from(part.subarray(-longest));
    return spellings.some((secret) => part.includes(secret) || seam.includes(secret));
  };
}
