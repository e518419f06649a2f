import { Buffer } from "node:buffer";

/** A change to a file: `bytes` take the place of those from `start` up to `end`. */
export interface Splice {
  start: number;
  end: number;
  bytes: Uint8Array;
}

/** The bytes from `start` up to `end` of `pieces` laid end to end. Nothing is copied. */
function range(pieces: Uint8Array[], start: number, end: number): Uint8Array[] {
  let offset = 0;
  return pieces.flatMap((piece) => {
    const part = piece.subarray(Math.max(0, start - offset), Math.max(0, end - offset));
    offset += piece.length;
    return part.length > 0 ? [part] : [];
  });
}

/** `content` after each splice in turn. It is copied once, however many there are. */
export function spliced(content: Uint8Array | null, splices: Splice[]): Uint8Array {
  let pieces = content ? [content] : [];
  for (const { start, end, bytes } of splices) {
    pieces = [...range(pieces, 0, start), bytes, ...range(pieces, end, Infinity)];
  }
  return Buffer.concat(pieces);
}

/** The same change, less the bytes at either end that it leaves as they are. */
export function narrowed(content: Uint8Array, { start, end, bytes }: Splice): Splice {
  const shorter = Math.min(end - start, bytes.length);
  let head = 0;
  while (head < shorter && content[start + head] === bytes[head]) head++;
  let tail = 0;
  while (head + tail < shorter && content[end - 1 - tail] === bytes[bytes.length - 1 - tail]) tail++;
  return { start: start + head, end: end - tail, bytes: bytes.subarray(head, bytes.length - tail) };
}
