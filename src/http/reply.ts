import { encodeLong, isLong, jsonPieces } from "../support/long-json.ts";
import { slicesOf } from "../support/pace.ts";
import { downloads } from "./downloads.ts";

export const JSON_HEADERS = {
  "Content-Type": "application/json",
  "Cache-Control": "no-store",
  "X-Content-Type-Options": "nosniff",
};

/** The bytes of long replies, for as long as their values live: equal polls share a value, and so its bytes. */
const encoded = new WeakMap<object, Promise<Uint8Array>>();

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

async function longResponse(value: object, status: number, headers: Record<string, string>): Promise<Response> {
  if (!encoded.has(value)) {
    encoded.set(value, encodeLong(value instanceof JsonText ? slicesOf(value.text) : jsonPieces(value)));
  }
  return bytesResponse(await encoded.get(value)!, status, headers);
}

export function jsonResponse(
  value: object,
  status = 200,
  moreHeaders: Record<string, string> = {},
): Response | Promise<Response> {
  const headers = { ...JSON_HEADERS, ...moreHeaders };
  if (isLong(value)) return longResponse(value, status, headers);
  return new Response(value instanceof JsonText ? value.text : JSON.stringify(value), { status, headers });
}
