/**
 * A model on loopback, which prints its port. The prompt `stream N` gets N chunks of text, and `drip N` gets them ten a
 * second. `long N` gets N of 1,000 characters, and `flood N` gets
 * empty chunks for N seconds. Any other gets a call of `echo hi`, and then "done". A GET tells of the latest call.
 */
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { sleep } from "../src/support/clock.ts";
import { wallClock } from "./measure.ts";

const DRIP_MS = 100;
const ECHO = { name: "run_shell", arguments: '{"command":"echo hi"}' };
const USAGE = { prompt_tokens: 10, completion_tokens: 1, total_tokens: 11 };

const latest = { at: 0, bytes: 0 };
let calls = 0;

function chunk(delta: object, finish_reason: string | null = null, usage?: object): string {
  const choices = [{ index: 0, delta, finish_reason }];
  const event = { id: "cmpl_1", created: 1, model: "m", object: "chat.completion.chunk", choices, usage };
  return `data: ${JSON.stringify(event)}\n\n`;
}

/** One write for each chunk, as a real model makes. A stream that comes in one piece is far cheaper to read. */
async function reply(request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (request.method === "GET") return void response.end(JSON.stringify(latest));
  latest.at = wallClock();
  const body = await text(request);
  latest.bytes = body.length;
  const { messages, tools } = JSON.parse(body);
  const { role, content } = messages.at(-1);
  const [, how, words = 0] = /^(stream|drip|long|flood) (\d+)/m.exec(content[0]?.text ?? content) ?? [];
  const asks = role === "user" && tools && !how;

  response.writeHead(200, { "Content-Type": "text/event-stream" }).write(chunk({ role: "assistant" }));
  if (asks) response.write(chunk({ tool_calls: [{ index: 0, id: `call_${++calls}`, function: ECHO }] }));
  else if (!how) response.write(chunk({ content: "done" }));
  const began = performance.now();
  while (how === "flood" && !response.destroyed && performance.now() < began + Number(words) * 1000) {
    await new Promise((written) => response.write('data: {"choices":[]}\n\n'.repeat(10_000), written));
  }
  for (let at = 0; at < Number(words); at++) {
    if (how === "drip") await sleep(Math.max(0, began + (at + 1) * DRIP_MS - performance.now()));
    response.write(chunk({ content: how === "long" ? "x".repeat(1000) : `w${at} ` }));
  }
  response.write(chunk({}, asks ? "tool_calls" : "stop", USAGE));
  response.end("data: [DONE]\n\n");
}

const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
  reply(request, response).catch(() => response.destroy());
});
server.listen(0, "127.0.0.1", () => console.log(String((server.address() as AddressInfo).port)));
// Its input ends when the benchmark does, however that ends.
await Deno.stdin.readable.pipeTo(new WritableStream());
Deno.exit();
