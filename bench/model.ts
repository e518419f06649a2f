import { sleep } from "../src/support/clock.ts";

const DRIP_MS = 100;
const encoder = new TextEncoder();

async function* dripping(chunks: string[]): AsyncGenerator<Uint8Array> {
  const began = performance.now();
  for (const [at, chunk] of chunks.entries()) {
    await sleep(Math.max(0, began + at * DRIP_MS - performance.now()));
    yield encoder.encode(chunk);
  }
}

/**
 * A model on loopback. The prompt `stream N` gets N chunks of text, and `drip N` gets them ten a second. Any other gets
 * a call of `echo hi`, and then "done".
 */
export class Model {
  /** When the latest request arrived, and its size. */
  calledAt = 0;
  requestBytes = 0;
  #calls = 0;
  readonly #server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => this.#reply(request));
  readonly url = `http://127.0.0.1:${this.#server.addr.port}/v1`;

  async #reply(request: Request): Promise<Response> {
    this.calledAt = performance.now();
    const body = await request.text();
    this.requestBytes = body.length;
    const { role, content } = JSON.parse(body).messages.at(-1);
    const words = Number(/^(?:stream|drip) (\d+)/.exec(content)?.[1] ?? 0);
    const asks = role === "user" && words === 0;
    const called = { name: "run_shell", arguments: '{"command":"echo hi"}' };
    const deltas = asks
      ? [{ tool_calls: [{ index: 0, id: `call_${++this.#calls}`, type: "function", function: called }] }]
      : Array.from({ length: words || 1 }, (_, at) => ({ content: words ? `w${at} ` : "done" }));
    const chunk = (delta: object, finish_reason: string | null = null, more = {}): string => {
      const choices = [{ index: 0, delta, finish_reason }];
      return `data: ${
        JSON.stringify({ id: "cmpl_1", created: 1, model: "m", object: "chat.completion.chunk", choices, ...more })
      }\n\n`;
    };
    const usage = { prompt_tokens: 10, completion_tokens: 1, total_tokens: 11 };
    const chunks = [{ role: "assistant" }, ...deltas].map((delta) => chunk(delta));
    const end = `${chunk({}, asks ? "tool_calls" : "stop", { usage })}data: [DONE]\n\n`;
    const pieces = [...chunks.slice(0, -1), chunks.at(-1) + end];
    // One write for each chunk, as a real model makes. A stream that comes in one piece is far cheaper to read.
    const stream = ReadableStream.from(
      /^drip/.test(content) ? dripping(pieces) : pieces.map((it) => encoder.encode(it)),
    );
    return new Response(stream, { headers: { "Content-Type": "text/event-stream" } });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#server.shutdown();
  }
}
