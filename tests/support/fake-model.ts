// deno-lint-ignore-file no-explicit-any

/** A reply in the form of a script's entry, a raw HTTP response, or a function of the request that gives either. */
export type FakeReply = object | Response | ((body: any) => FakeReply | Promise<FakeReply>);

export const sseData = (data: unknown) => `data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`;
export const chunk = (delta: object, finish_reason: string | null = null) =>
  sseData({ id: "chat", object: "chat.completion.chunk", model: "m", choices: [{ index: 0, delta, finish_reason }] });

/** Events that are named after their `type`, as the Messages and Responses APIs send them. */
export const namedEvents = (events: any[]) => events.map((it) => `event: ${it.type}\n${sseData(it)}`).join("");

/** A 200 stream of `pieces`. A promise among them holds the rest back until it resolves. */
export function sse(...pieces: (string | Promise<unknown>)[]) {
  async function* bytes() {
    for (const piece of pieces) {
      if (typeof piece === "string") yield new TextEncoder().encode(piece);
      else await piece;
    }
  }
  return new Response(ReadableStream.from(bytes()), { headers: { "Content-Type": "text/event-stream" } });
}

export const NEVER = new Promise(() => {});

export function httpError(status: number, message: string, more = {}, headers = {}) {
  return Response.json({ error: { message, ...more } }, { status, headers });
}

let callCount = 0;

export function chatReply({ text, tool_calls = [] }: any) {
  const usage = { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 40 } };
  return sse([
    text ? chunk({ role: "assistant", content: text }) : "",
    ...tool_calls.map(({ id, name, arguments: args }: any, index: number) => {
      const called = { name, arguments: typeof args === "string" ? args : JSON.stringify(args) };
      return chunk({ tool_calls: [{ index, id: id ?? `call_${++callCount}`, type: "function", function: called }] });
    }),
    chunk({}, tool_calls.length ? "tool_calls" : "stop"),
    sseData({ choices: [], usage }),
    sseData("[DONE]"),
  ].join(""));
}

/** As the real APIs insist: every call has a new id, and is followed at once by its one result. */
function pairingFault(messages: any[]) {
  const seen = new Set();
  let open: string[] = [];
  for (const message of messages) {
    if (message.role === "tool") {
      if (open.shift() !== message.tool_call_id) return `the result ${message.tool_call_id} follows no such call`;
      continue;
    }
    if (open.length > 0) break;
    open = (message.tool_calls ?? []).map(({ id }: any) => id);
    if (open.some((id) => seen.has(id) || !seen.add(id))) return "a call id is used twice";
  }
  return open.length > 0 ? `the call ${open[0]} has no result` : null;
}

/** A model server on loopback. Each request takes the next of `replies`; after those, `fallback`. */
export function fakeModel(replies: FakeReply[] = [], fallback: FakeReply = { text: "done" }) {
  const requests: { path: string; headers: Headers; body: any }[] = [];
  const rejected: string[] = [];
  const abort = new AbortController();
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {}, signal: abort.signal },
    async (request) => {
      const body = await request.json().catch(() => null);
      if (!body) return httpError(400, "the request was cut short");
      const path = new URL(request.url).pathname;
      requests.push({ path, headers: request.headers, body });
      const fault = path.endsWith("/chat/completions") && pairingFault(body.messages);
      if (fault) {
        rejected.push(fault);
        return httpError(400, fault, { type: "invalid_request_error" });
      }
      let reply = replies.shift() ?? fallback;
      while (typeof reply === "function") reply = await reply(body);
      return reply instanceof Response ? reply : chatReply(reply);
    },
  );
  const url = `http://127.0.0.1:${server.addr.port}/v1`;
  return {
    url,
    replies,
    requests,
    rejected,
    /** config.toml for this as the default model. `more` goes in the provider's table. */
    config: (more = "", api = "openai-chat") =>
      `model = "fake/m"\nsandbox = "off"\n[providers.fake]\napi = "${api}"\nbase_url = "${url}"\n${more}\n`,
    /** The tool results in the latest request. */
    results: () =>
      requests.at(-1)!.body.messages.filter(({ role }: any) => role === "tool").map(({ content }: any) => content),
    [Symbol.dispose]: () => abort.abort(),
  };
}
