import { Buffer } from "node:buffer";
import { join } from "node:path";
import type { Redactor } from "../../../config/secrets.ts";
import { namesIn, unlessMissing } from "../../../support/files.ts";
import { clean, readRange, sizeOf, wholeCharacters } from "../output.ts";

/** One of the files that hold a background process's output. Offsets count all that it has ever printed. */
interface Segment {
  path: string;
  start: number;
  end: number;
}

function segmentsIn(folder: string): Segment[] {
  return namesIn(folder).filter((name) => /^log\.\d+$/.test(name)).map((name) => {
    const [path, start] = [join(folder, name), Number(name.slice("log.".length))];
    return { path, start, end: start + sizeOf(path) };
  }).sort((a, b) => a.start - b.start);
}

/** How many bytes the process has printed. */
export function logLength(folder: string): number {
  return segmentsIn(folder).at(-1)?.end ?? 0;
}

/** The last `length` bytes, and the offset of the first. Null if a file was dropped while it was being read. */
function readEnd(folder: string, length: number): { bytes: Buffer; start: number } | null {
  const segments = segmentsIn(folder);
  const end = segments.at(-1)?.end ?? 0;
  const start = Math.max(0, end - length);
  const pieces = segments.filter((segment) => segment.end > start).map((segment) => {
    const from = Math.max(start, segment.start);
    return unlessMissing(() => readRange(segment.path, from - segment.start, segment.end - from)) ?? new Uint8Array();
  });
  const bytes = Buffer.concat(pieces);
  return bytes.length === end - start ? { bytes, start } : null;
}

export interface LogExcerpt {
  text: string;
  /** Bytes between `from` and the text. */
  skipped: number;
  /** The offset at which the next read goes on. */
  next: number;
}

/**
 * What was printed since the offset `from`, or the last `max` bytes of that. While the process runs, what may be the
 * first half of a secret or of a character waits for the rest.
 */
export function readLog(folder: string, from: number, max: number, redactor: Redactor, running: boolean): LogExcerpt {
  const wanted = max + 2 * redactor.longest;
  const read = readEnd(folder, wanted) ?? readEnd(folder, wanted);
  if (!read) return { text: "", skipped: 0, next: from };
  const { bytes, start } = read;
  const end = running ? wholeCharacters(bytes.subarray(0, redactor.safeCut(bytes, bytes.length))) : bytes.length;
  const unread = from - start;
  if (end <= unread) return { text: "", skipped: 0, next: from };
  const first = unread >= bytes.length - max ? unread : redactor.safeCut(bytes, bytes.length - max);
  const text = redactor.redact(clean(bytes.subarray(first, end)));
  return { text, skipped: Math.max(0, first - unread), next: start + end };
}
