import { Buffer } from "node:buffer";
import type { Readable } from "node:stream";
import { deserializeMessage, type JSONRPCMessage, type Transport } from "@modelcontextprotocol/client";
import { LIMITS } from "../../contract/mod.ts";
import { abortableFetch } from "../../support/net/fetch.ts";
import { ReadPace } from "../../support/pace.ts";

const BYTES_IN_A_ROW = 16 * 1024;
const INTERNAL_ERROR = -32603;
const [NEWLINE, QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = Buffer.from('\n"\\,[{');

/** Measures a JSON message as it arrives. Parsing takes time for each value, so values are limited as bytes are. */
class MessageMeter {
  #bytes = 0;
  #values = 0;
  #inString = false;
  #escaped = false;

  /** Throws once the message is over a limit. */
  add(bytes: Uint8Array): void {
    this.#bytes += bytes.length;
    if (this.#bytes > LIMITS.mcpMessageBytes) {
      throw new Error(`it sent a message over the limit of ${LIMITS.mcpMessageBytes} bytes`);
    }
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte === NEWLINE) this.#inString = this.#escaped = false;
      else if (this.#escaped) this.#escaped = false;
      else if (byte === QUOTE) this.#inString = !this.#inString;
      else if (this.#inString) this.#escaped = byte === BACKSLASH;
      else if (byte === COMMA || byte === BRACKET || byte === BRACE) this.#values++;
    }
    if (this.#values > LIMITS.mcpMessageValues) {
      throw new Error(`it sent a message over the limit of ${LIMITS.mcpMessageValues} values`);
    }
  }
}

/** The pieces of `bytes`, each with its newline. The last has none if its line goes on in the next chunk. */
function* linesOf(bytes: Uint8Array): Generator<Uint8Array> {
  for (let start = 0; start < bytes.length;) {
    const end = bytes.indexOf(NEWLINE!, start) + 1 || bytes.length;
    yield bytes.subarray(start, end);
    start = end;
  }
}

/** A `fetch` that holds each message to the limits. The SDK would read a reply whole, however long it is. */
export async function limitedFetch(
  url: string | URL,
  init: RequestInit | undefined,
  onExcess: (error: unknown) => void,
): Promise<Response> {
  const response = await abortableFetch(url, init);
  if (!response.body) return response;
  const isStream = response.ok && /^text\/event-stream/i.test(response.headers.get("content-type") ?? "");
  let meter = new MessageMeter();
  let atLineStart = true;
  /** A stream may last for hours, and has a blank line after each message. */
  const measureEvents = (bytes: Uint8Array): void => {
    for (const line of linesOf(bytes)) {
      const ended = line.at(-1) === NEWLINE;
      if (atLineStart && ended && /^\r?\n$/.test(String.fromCharCode(...line.subarray(0, 3)))) {
        meter = new MessageMeter();
      } else meter.add(line);
      atLineStart = ended;
    }
  };
  const pace = new ReadPace(BYTES_IN_A_ROW);
  const limited = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, next): Promise<void> | undefined {
      try {
        if (isStream) measureEvents(bytes);
        else meter.add(bytes);
      } catch (error) {
        onExcess(error);
        throw error;
      }
      next.enqueue(bytes);
      return pace.restAfter(bytes.length);
    },
  });
  return new Response(response.body.pipeThrough(limited), response);
}

/** Slows a program that writes as fast as it can. Its pipe fills, and nothing is lost. */
export function paceOutput(output: Readable): void {
  const pace = new ReadPace(BYTES_IN_A_ROW);
  let resting = false;
  const readOn = async (): Promise<void> => {
    while (!resting) {
      // Each read is a "data" event. A pipe's own chunks can hold more messages than should be handled in one go.
      const bytes: Uint8Array | null = output.read(Math.min(output.readableLength, BYTES_IN_A_ROW) || undefined);
      if (!bytes) return;
      resting = true;
      await pace.restAfter(bytes.length);
      resting = false;
    }
  };
  output.on("readable", readOn);
}

/** The SDK answers each request of a server, and would keep any number of answers that the server does not take. */
export function limitUnsent(transport: Transport, onExcess: (error: unknown) => void): Transport {
  const send = transport.send.bind(transport);
  let unsent = 0;
  transport.send = (message, options) => {
    if (unsent < LIMITS.mcpUnsentMessages) {
      unsent++;
      return send(message, options).finally(() => unsent--);
    }
    const error = new Error(`it has left more than the limit of ${LIMITS.mcpUnsentMessages} messages unread`);
    onExcess(error);
    return Promise.reject(error);
  };
  return transport;
}

const EDGE_BYTES = 200;
const RESULT_START = /^\{(?:"jsonrpc":"2\.0",|"id":(\d+),)*"result"/;
const ID_AT_END = /"id":(\d+)(?:,"jsonrpc":"2\.0")?\}$/;

/** A result that is over a limit. Only its two ends are kept, one of which says whose it is. */
class DroppedResult {
  readonly #start: RegExpExecArray;
  #end: Uint8Array = new Uint8Array();
  #bytes = 0;

  /** Throws `excess` if `begun` is not the start of a result. */
  constructor(begun: Uint8Array[], private readonly excess: Error) {
    const start = RESULT_START.exec(Buffer.concat(begun, EDGE_BYTES).toString().replace(/\s/g, ""));
    if (!start) throw excess;
    this.#start = start;
  }

  add(bytes: Uint8Array): void {
    this.#bytes += bytes.length;
    if (this.#bytes > LIMITS.mcpDroppedBytes) throw this.excess;
    this.#end = Buffer.concat([this.#end, bytes.subarray(-EDGE_BYTES)]).subarray(-EDGE_BYTES);
  }

  /** The message that stands in for it. */
  asError(): string {
    const id = this.#start[1] ?? ID_AT_END.exec(String(this.#end).replace(/\s/g, ""))?.[1];
    if (!id) throw this.excess;
    const message = `The call ran, but its result was dropped: ${this.excess.message}. Ask for less at a time.`;
    return JSON.stringify({ jsonrpc: "2.0", id: Number(id), error: { code: INTERNAL_ERROR, message } });
  }
}

/**
 * Stands in for the SDK's ReadBuffer, which passes over lines that are not JSON in silence and without end: a program
 * that only prints rubbish would keep the event loop busy. The transport reports a line that cannot be read, and
 * goes on. A result that is too large fails its own call, and no other.
 */
export class LimitedReadBuffer {
  #partial: Uint8Array[] = [];
  #meter = new MessageMeter();
  #dropped: DroppedResult | null = null;
  #whole: string[] = [];
  #unreadable = 0;
  #fault: unknown = null;

  constructor(private readonly onExcess: (error: unknown) => void) {}

  append(chunk: Uint8Array): void {
    if (this.#fault) return;
    try {
      for (const line of linesOf(chunk)) {
        if (!this.#dropped) this.#keep(line);
        this.#dropped?.add(line);
        if (line.at(-1) !== NEWLINE) continue;
        this.#whole.push(this.#dropped?.asError() ?? Buffer.concat(this.#partial.splice(0)).toString());
        [this.#meter, this.#dropped] = [new MessageMeter(), null];
      }
    } catch (error) {
      this.#giveUp(error);
    }
  }

  readMessage(): JSONRPCMessage | null {
    const line = this.#whole.shift();
    if (line === undefined) return null;
    if (++this.#unreadable > LIMITS.mcpUnreadableLines) {
      this.#giveUp(new Error("it sends nothing that is valid MCP"));
      return null;
    }
    const message = deserializeMessage(line);
    this.#unreadable = 0;
    return message;
  }

  clear(): void {
    this.#partial = [];
    this.#whole = [];
  }

  #keep(line: Uint8Array): void {
    this.#partial.push(line);
    try {
      this.#meter.add(line);
    } catch (excess) {
      this.#dropped = new DroppedResult(this.#partial.splice(0), excess as Error);
    }
  }

  #giveUp(fault: unknown): void {
    this.#fault = fault;
    this.clear();
    this.onExcess(fault);
  }
}
