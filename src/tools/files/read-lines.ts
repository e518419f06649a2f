import { isUtf8 } from "node:buffer";
import { LIMITS } from "../../contract/mod.ts";
import { defineJob } from "../../support/jobs/job.ts";
import { headAndTail, linesOf, redacted } from "../../support/text.ts";
import { encodingOf, looksBinary } from "./file-content.ts";

interface Reading {
  path: string;
  bytes: Uint8Array;
  /** Counted from 1. */
  first: number;
  limit: number;
  secrets: string[];
}

/** Numbered lines of a file, as many as fit in a result. Linear in the size of the file. */
export const readLinesJob = defineJob(import.meta.url, function readLines(reading: Reading): string {
  const { path, bytes, first, limit, secrets } = reading;
  if (looksBinary(bytes) && encodingOf(bytes) === "utf-8") {
    throw new Error(`${path} is a binary file of ${bytes.length} bytes.`);
  }
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes);
  if (text === "") return "[The file is empty.]";
  const shown: string[] = [];
  let room: number = LIMITS.resultChars;
  let total = 0;
  for (const line of linesOf(text)) {
    if (++total < first || shown.length === limit || room < 0) continue;
    const numbered = `${total}\t${headAndTail(redacted(line, secrets), LIMITS.resultChars)}`;
    if (shown.length === 0 || numbered.length <= room) shown.push(numbered);
    room -= numbered.length + 1;
  }
  if (first > total) throw new Error(`${path} has only ${total} lines.`);
  const last = first + shown.length - 1;
  if (last < total) shown.push(`[Lines ${first}-${last} of ${total}. Go on at offset ${last + 1}.]`);
  if (text.includes("\ufffd") && !isUtf8(bytes)) shown.push("[Not UTF-8: some bytes are shown as \ufffd.]");
  return shown.join("\n");
});
