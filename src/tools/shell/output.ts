import { dirname } from "node:path";
import type { Redactor } from "../../config/secrets.ts";
import { LIMITS } from "../../contract/mod.ts";
import { ifThere } from "../../support/files.ts";

function sizeOf(path: string): number {
  return ifThere(() => Deno.statSync(path).size) ?? 0;
}

function readRange(path: string, start: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  if (length === 0) return bytes;
  using file = Deno.openSync(path);
  file.seekSync(start, Deno.SeekMode.Start);
  let filled = 0;
  for (let got; filled < length && (got = file.readSync(bytes.subarray(filled)));) filled += got;
  return bytes.subarray(0, filled);
}

/** Bytes that are not text become U+FFFD. */
function clean(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes).replaceAll("\0", "\ufffd");
}

/** How much of `bytes` is left without a last character that may be incomplete. */
function wholeCharacters(bytes: Uint8Array): number {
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
  path: string,
  from: number,
  redactor: Redactor,
  ended: boolean,
): { text: string; streamed: number } | null {
  const end = Math.min(sizeOf(path), LIMITS.liveOutputBytes);
  if (end <= from) return null;
  const full = end === LIMITS.liveOutputBytes;
  const bytes = readRange(path, from, Math.max(0, (ended && !full ? end : cutNear(path, end, redactor)) - from));
  const whole = wholeCharacters(bytes);
  const text = clean(bytes.subarray(0, whole));
  if (full) return { text: `${text}\n[… live output stops here …]\n`, streamed: end };
  return whole > 0 ? { text, streamed: from + whole } : null;
}

function headAndTailOf(path: string, size: number, max: number, note: string, redactor: Redactor): string {
  if (size <= max) return redactor.redact(clean(readRange(path, 0, size)));
  const [headEnd, tailStart] = [cutNear(path, max / 2, redactor), cutNear(path, size - max / 2, redactor)];
  const [head, tail] = [readRange(path, 0, headEnd), readRange(path, tailStart, size - tailStart)];
  return redactor.redact(`${clean(head)}\n[… ${tailStart - headEnd} bytes cut${note} …]\n${clean(tail)}`);
}

/** The output as the model gets it. A long one is cut to its head and tail, and more of it is kept at `keepAt`. */
export async function finalOutput(path: string, keepAt: string, redactor: Redactor): Promise<string> {
  const size = sizeOf(path);
  let note = "";
  if (size > LIMITS.resultChars) {
    try {
      await Deno.mkdir(dirname(keepAt), { recursive: true, mode: 0o700 });
      // Never through a link that a command has left there.
      await Deno.remove(keepAt).catch(() => {});
      const kept = headAndTailOf(path, size, LIMITS.keptOutputBytes, "", redactor);
      await Deno.writeTextFile(keepAt, kept, { createNew: true });
      note = `; ${size > LIMITS.keptOutputBytes ? "more" : "all"} of the output is in ${keepAt}`;
    } catch { /* The head and tail matter more than the copy. */ }
  }
  const full = size >= LIMITS.commandOutputBytes;
  const stopped = full ? `\n[The output reached its limit of ${LIMITS.commandOutputBytes} bytes and was closed.]` : "";
  return headAndTailOf(path, size, LIMITS.resultChars, note, redactor) + stopped;
}
