import { deserialize, serialize } from "node:v8";

export interface Request {
  module: string;
  name: string;
  input: unknown;
}

/** A helper says "started" once it has loaded the job, so that loading does not count as the job's time. */
export type Reply = { kind: "started" } | { kind: "result"; value: unknown } | { kind: "error"; message: string };

const LENGTH_BYTES = 4;

/** Messages over a pair of pipes. Each is its length, and then a value in V8's own format. */
export class MessagePipe<Sent, Received> {
  readonly #reader: ReadableStreamDefaultReader<Uint8Array>;
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;
  #unread: Uint8Array = new Uint8Array();

  constructor(from: ReadableStream<Uint8Array>, to: WritableStream<Uint8Array>) {
    this.#reader = from.getReader();
    this.#writer = to.getWriter();
  }

  async send(message: Sent): Promise<void> {
    const body = serialize(message);
    await this.#writer.write(new Uint8Array(Uint32Array.of(body.length).buffer));
    await this.#writer.write(body);
  }

  /** Null once the other end has closed. */
  async receive(): Promise<Received | null> {
    const length = await this.#read(LENGTH_BYTES);
    const body = length && await this.#read(new Uint32Array(length.buffer)[0]!);
    return body && deserialize(body);
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#reader.cancel(), this.#writer.abort()]);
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
