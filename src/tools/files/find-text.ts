import { sleep } from "../../support/clock.ts";

const CR = 0x0d;
const LF = 0x0a;
/** How much is searched before other work gets a turn. */
const SLICE_BYTES = 2 * 1024 * 1024;

/** For each length of a partial match, the length of the longest shorter one that it ends with. */
function fallbacksOf(needle: Uint8Array): Uint32Array {
  const fallbacks = new Uint32Array(needle.length + 1);
  for (let at = 1, matched = 0; at < needle.length; at++) {
    while (matched > 0 && needle[at] !== needle[matched]) matched = fallbacks[matched]!;
    if (needle[at] === needle[matched]) matched++;
    fallbacks[at + 1] = matched;
  }
  return fallbacks;
}

/** Knuth, Morris and Pratt's search, which is linear where `indexOf` can be quadratic. It passes over the CR of a CRLF. */
class Search {
  /** Where each match ends. */
  readonly ends: number[] = [];
  readonly #fallbacks: Uint32Array;
  #matched = 0;

  constructor(private readonly content: Uint8Array, private readonly needle: Uint8Array) {
    this.#fallbacks = fallbacksOf(needle);
  }

  scan(from: number, to: number, most: number): void {
    const { content, needle } = this;
    const fallbacks = this.#fallbacks;
    const first = needle[0];
    let matched = this.#matched;
    for (let at = from; at < to; at++) {
      const byte = content[at];
      if ((matched === 0 && byte !== first) || (byte === CR && content[at + 1] === LF)) continue;
      while (matched > 0 && byte !== needle[matched]) matched = fallbacks[matched]!;
      if (byte === needle[matched]) matched++;
      if (matched < needle.length) continue;
      if (this.ends.push(at + 1) === most) return;
      matched = fallbacks[matched]!;
    }
    this.#matched = matched;
  }
}

function startOf(content: Uint8Array, end: number, length: number): number {
  let start = end;
  for (let left = length; left > 0; left--) start -= content[start - 1] === LF && content[start - 2] === CR ? 2 : 1;
  return start;
}

/** The first `most` places where UTF-8 `content` has `text`, which is not empty. LF and CRLF count as the same. */
export async function findText(
  content: Uint8Array,
  text: string,
  most: number,
): Promise<{ start: number; end: number }[]> {
  const needle = new TextEncoder().encode(text.replaceAll("\r\n", "\n"));
  const search = new Search(content, needle);
  for (let from = 0; from < content.length && search.ends.length < most; from += SLICE_BYTES) {
    if (from > 0) await sleep(0);
    search.scan(from, Math.min(from + SLICE_BYTES, content.length), most);
  }
  return search.ends.map((end) => ({ start: startOf(content, end, needle.length), end }));
}
