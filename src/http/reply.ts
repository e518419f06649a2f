export const JSON_HEADERS = {
  "Content-Type": "application/json",
  "Cache-Control": "no-store",
  "X-Content-Type-Options": "nosniff",
};

/** A reply longer than this is sent in pieces of this size. */
const PIECE_BYTES = 256 * 1024;

const encoder = new TextEncoder();

/** The bytes of large replies, for as long as their values live: equal polls share a value, and so its bytes. */
const encoded = new WeakMap<object, Uint8Array>();

/** JSON that is already text. */
export class JsonText {
  constructor(readonly text: string) {}
}

/** A Response copies the bytes that it is given, whereas a stream of views lets many readers share them. */
function inPieces(bytes: Uint8Array): ReadableStream<Uint8Array> {
  let sent = 0;
  return new ReadableStream({
    pull(controller) {
      controller.enqueue(bytes.subarray(sent, sent + PIECE_BYTES));
      sent += PIECE_BYTES;
      if (sent >= bytes.length) controller.close();
    },
  }, { highWaterMark: 0 });
}

export function jsonResponse(value: object, status = 200, headers: Record<string, string> = {}): Response {
  let bytes = encoded.get(value);
  if (!bytes) {
    const text = value instanceof JsonText ? value.text : JSON.stringify(value);
    if (text.length <= PIECE_BYTES) return new Response(text, { status, headers: { ...JSON_HEADERS, ...headers } });
    bytes = encoder.encode(text);
    encoded.set(value, bytes);
  }
  const length = { "Content-Length": String(bytes.length) };
  return new Response(inPieces(bytes), { status, headers: { ...JSON_HEADERS, ...length, ...headers } });
}
