import { Buffer } from "node:buffer";
import { deserialize, serialize } from "node:v8";

export interface Request {
  module: string;
  name: string;
  input: unknown;
}

/** A helper says "started" once it has loaded the job, so that loading does not count as the job's time. */
export type Reply = { kind: "started" } | { kind: "result"; value: unknown } | { kind: "error"; message: string };

const LENGTH_BYTES = 4;

const LARGE_BYTES = 256 * 1024;

/** Large bytes that were taken out of a message: the keys that lead to their place, and whether they were a Buffer. */
interface Attachment {
  path: string[];
  isBuffer: boolean;
}

type Fields = Record<string, unknown>;

/** `value` with null in the place of its large bytes, which are added to `found`. Lists are not looked into. */
function detach(value: unknown, path: string[], found: Map<Attachment, Uint8Array>): unknown {
  if (value instanceof Uint8Array && value.length > LARGE_BYTES) {
    found.set({ path, isBuffer: Buffer.isBuffer(value) }, value);
    return null;
  }
  // A message's input or result, and the fields of that.
  if (path.length > 1 || !value || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, detach(it, [...path, key], found)]));
}

/**
 * Messages over a pair of pipes. Each is a value in V8's own format, and then its attachments, each part after its
 * length. V8 would copy those bytes three times, and hold the event loop meanwhile.
 */
export class MessagePipe<Sent, Received> {
  readonly #reader: ReadableStreamDefaultReader<Uint8Array>;
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;
  #unread: Uint8Array = new Uint8Array();

  constructor(from: ReadableStream<Uint8Array>, to: WritableStream<Uint8Array>) {
    this.#reader = from.getReader();
    this.#writer = to.getWriter();
  }

  async send(message: Sent): Promise<void> {
    const attachments = new Map<Attachment, Uint8Array>();
    const rest = detach(message, [], attachments);
    for (const part of [serialize([rest, [...attachments.keys()]]), ...attachments.values()]) {
      await this.#writer.write(new Uint8Array(Uint32Array.of(part.length).buffer));
      await this.#writer.write(part);
    }
  }

  /** Null once the other end has closed. */
  async receive(): Promise<Received | null> {
    const body = await this.#readPart();
    if (!body) return null;
    const [message, attachments] = deserialize(body) as [Fields, Attachment[]];
    for (const { path, isBuffer } of attachments) {
      const bytes = await this.#readPart();
      if (!bytes) return null;
      const holder = path.slice(0, -1).reduce((outer, key) => outer[key] as Fields, message);
      holder[path.at(-1)!] = isBuffer ? Buffer.from(bytes.buffer) : bytes;
    }
    return message as Received;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#reader.cancel(), this.#writer.abort()]);
  }

  async #readPart(): Promise<Uint8Array | null> {
    const length = await this.#read(LENGTH_BYTES);
    return length && await this.#read(new Uint32Array(length.buffer)[0]!);
  }

  async #read(length: number): Promise<Uint8Array | null> {
    const bytes = new Uint8Array(length);
    for (let filled = 0; filled < length;) {
      if (this.#unread.length === 0) {
        const { value } = await this.#reader.read();
        if (!value) return null;
        this.#unread = value;
      }
      const piece = this.#unread.subarray(0, length - filled);
      bytes.set(piece, filled);
      filled += piece.length;
      this.#unread = this.#unread.subarray(piece.length);
    }
    return bytes;
  }
}
