import { dirname } from "node:path";
import type { Redactor } from "../../config/secrets.ts";
import { LIMITS } from "../../contract/mod.ts";
import { unlessMissing } from "../../support/files.ts";
import { ReadPace } from "../../support/pace.ts";
import { spareBytes } from "./room.ts";
import type { Spool } from "./spool.ts";

const PIECE_BYTES = 256 * 1024;

export function sizeOf(path: string): number {
  return unlessMissing(() => Deno.statSync(path).size) ?? 0;
}

export function readRange(path: string, start: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  if (length === 0) return bytes;
  using file = Deno.openSync(path);
  file.seekSync(start, Deno.SeekMode.Start);
  let filled = 0;
  for (let got; filled < length && (got = file.readSync(bytes.subarray(filled)));) filled += got;
  return bytes.subarray(0, filled);
}

function withoutNuls(text: string): string {
  return text.replaceAll("\0", "\ufffd");
}

/** Bytes that are not text become U+FFFD. */
export function clean(bytes: Uint8Array): string {
  return withoutNuls(new TextDecoder().decode(bytes));
}

/** How much of `bytes` is left without a last character that may be incomplete. */
export function wholeCharacters(bytes: Uint8Array): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back]!;
    if (byte >= 0xc0) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? bytes.length - back : bytes.length;
    if (byte < 0x80) break;
  }
  return bytes.length;
}

/** The nearest place at or before byte `at` that is not in the middle of a secret. */
function cutNear(path: string, at: number, redactor: Redactor): number {
  const from = Math.max(0, at - 2 * redactor.longest);
  return from + redactor.safeCut(readRange(path, from, at - from + redactor.longest), at - from);
}

/**
 * What has been printed since byte `from`, up to the limit on live output; null if nothing has. Until the command has
 * `ended`, what may be the first half of a secret waits for the rest.
 */
export function liveOutput(
  spool: Spool,
  from: number,
  redactor: Redactor,
  ended = false,
): { text: string; streamed: number } | null {
  const path = spool.outputPath;
  const overflowed = spool.overflowed(); // Asked first, since the file grows no more once this holds.
  const end = Math.min(sizeOf(path), LIMITS.liveOutputBytes);
  const full = overflowed || end === LIMITS.liveOutputBytes;
  if (from >= LIMITS.liveOutputBytes || (end <= from && !full)) return null;
  const bytes = readRange(path, from, Math.max(0, (ended && !full ? end : cutNear(path, end, redactor)) - from));
  const whole = wholeCharacters(bytes);
  const text = clean(bytes.subarray(0, whole));
  if (full) return { text: `${text}\n[… live output stops here …]\n`, streamed: LIMITS.liveOutputBytes };
  return whole > 0 ? { text, streamed: from + whole } : null;
}

/** A part of a file as redacted text, in pieces that are each quick to make. */
function* textOf(path: string, start: number, end: number, redactor: Redactor): Generator<string> {
  const decoder = new TextDecoder();
  const most = PIECE_BYTES + 2 * redactor.longest;
  for (let from = start, to; from < end; from = to) {
    to = from + most < end ? cutNear(path, from + most, redactor) : end;
    yield redactor.redact(withoutNuls(decoder.decode(readRange(path, from, to - from), { stream: to < end })));
  }
}

function* headAndTailOf(path: string, size: number, max: number, note: string, redactor: Redactor): Generator<string> {
  if (size <= max) return yield* textOf(path, 0, size, redactor);
  const [headEnd, tailStart] = [cutNear(path, max / 2, redactor), cutNear(path, size - max / 2, redactor)];
  yield* textOf(path, 0, headEnd, redactor);
  yield `\n[… ${tailStart - headEnd} bytes cut${note} …]\n`;
  yield* textOf(path, tailStart, size, redactor);
}

/** The start of an output that overflowed, and its very end. How much lay between them is not known. */
function* overflowedOutput(spool: Spool, max: number, note: string, redactor: Redactor): Generator<string> {
  const { outputPath, tailPath } = spool;
  const headEnd = cutNear(outputPath, Math.min(sizeOf(outputPath), max / 2), redactor);
  const tailSize = sizeOf(tailPath);
  // The tail may begin in the middle of a secret.
  const tailStart = cutNear(tailPath, Math.min(tailSize, Math.max(redactor.longest, tailSize - max / 2)), redactor);
  yield* textOf(outputPath, 0, headEnd, redactor);
  yield `\n[… cut, as the disk had no room for all of it${note} …]\n`;
  yield* textOf(tailPath, tailStart, tailSize, redactor);
}

async function* encodePaced(pieces: Iterable<string>): AsyncGenerator<Uint8Array> {
  const pace = new ReadPace(PIECE_BYTES);
  for (const piece of pieces) {
    const bytes = new TextEncoder().encode(piece);
    yield bytes;
    await pace.restAfter(bytes.length);
  }
}

/** Writes more of a long output than the model is sent, if there is room. Gives the words that say where. */
async function keepCopy(spool: Spool, keepAt: string, excerpt: (max: number) => Iterable<string>): Promise<string> {
  try {
    const size = sizeOf(spool.outputPath);
    // A byte that is not text takes three once it is replaced.
    const max = 2 * Math.floor(Math.min(LIMITS.keptOutputBytes, spareBytes(spool.folder) / 3) / 2);
    if (Math.min(size, max) <= LIMITS.resultChars) return "";
    await Deno.mkdir(dirname(keepAt), { recursive: true, mode: 0o700 });
    // Never through a link that a command has left there.
    await Deno.remove(keepAt).catch(() => {});
    await Deno.writeFile(keepAt, ReadableStream.from(encodePaced(excerpt(max))), { createNew: true });
    return `; ${size > max || spool.overflowed() ? "more" : "all"} of the output is in ${keepAt}`;
  } catch {
    // The head and tail matter more than the copy.
    await Deno.remove(keepAt).catch(() => {});
    return "";
  }
}

/** The output as the model gets it. A long one is cut to its head and tail, and more of it is kept at `keepAt`. */
export async function finalOutput(spool: Spool, keepAt: string, redactor: Redactor): Promise<string> {
  const size = sizeOf(spool.outputPath);
  const atLimit = size >= LIMITS.commandOutputBytes;
  const excerpt = (max: number, note = ""): Iterable<string> =>
    spool.overflowed() && !atLimit
      ? overflowedOutput(spool, max, note, redactor)
      : headAndTailOf(spool.outputPath, size, max, note, redactor);
  const text = [...excerpt(LIMITS.resultChars, await keepCopy(spool, keepAt, excerpt))].join("");
  if (!atLimit && !spool.closed()) return text;
  return `${text}\n[The output reached its limit of ${LIMITS.commandOutputBytes} bytes and was closed.]`;
}
