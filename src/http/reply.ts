import { downloads, PIECE_BYTES } from "./downloads.ts";

export const JSON_HEADERS = {
  "Content-Type": "application/json",
  "Cache-Control": "no-store",
  "X-Content-Type-Options": "nosniff",
};

const encoder = new TextEncoder();

/** The bytes of long replies, for as long as their values live: equal polls share a value, and so its bytes. */
const encoded = new WeakMap<object, Uint8Array>();

/** JSON that is already text. */
export class JsonText {
  constructor(readonly text: string) {}
}

/** A reply that may be long. A Response would copy the bytes, and keep them for as long as its client liked. */
export function bytesResponse(bytes: Uint8Array, status: number, headers: Record<string, string>): Response {
  let controller: ReadableStreamDefaultController<Uint8Array>;
  const download = downloads.begin(bytes, () => controller.error(new Error("The reader stopped reading.")));
  const body = new ReadableStream<Uint8Array>({
    start: (given) => void (controller = given),
    pull() {
      const piece = download.next();
      if (piece) controller.enqueue(piece);
      else controller.close();
    },
    cancel: () => download[Symbol.dispose](),
  }, { highWaterMark: 0 });
  return new Response(body, { status, headers: { ...headers, "Content-Length": String(bytes.length) } });
}

export function jsonResponse(value: object, status = 200, headers: Record<string, string> = {}): Response {
  let bytes = encoded.get(value);
  if (!bytes) {
    const text = value instanceof JsonText ? value.text : JSON.stringify(value);
    if (text.length <= PIECE_BYTES) return new Response(text, { status, headers: { ...JSON_HEADERS, ...headers } });
    bytes = encoder.encode(text);
    encoded.set(value, bytes);
  }
  return bytesResponse(bytes, status, { ...JSON_HEADERS, ...headers });
}
