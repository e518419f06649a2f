// deno-lint-ignore-file no-explicit-any
/**
 * Mocks that refuse what each provider is known to refuse, such as a wrong order of roles, ids, schemas, too many tools,
 * unknown fields and bad signatures.
 *
 * A real `llama-server` (build 9222, with a tiny model of random weights) is not part of the suite. It accepts our
 * requests and tool schemas by Chat Completions and by Messages. The events of its Responses API lack fields.
 */
import { httpError, sse } from "../../support/fake-model.ts";
import { anthropic } from "./anthropic.ts";
import { groq, local, mistral, openaiChat, openrouter } from "./chat.ts";
import { google } from "./google.ts";
import { responses } from "./responses.ts";
import { Refusal, type Said } from "./rules.ts";

export const STRICT_APIS = { anthropic, responses, google, chat: openaiChat, groq, mistral, local, openrouter };

/** A model of each mock. */
export const MODELS = [
  "anthropic/claude-sonnet-4-5",
  "responses/gpt-5",
  "google/gemini-3-pro",
  "chat/gpt-4.1",
  "groq/kimi",
  "mistral/magistral",
  "local/qwen",
  "openrouter/google/gemini-3-pro",
];

export interface Heard {
  provider: string;
  body: any;
  /** The body as JSON. */
  text: string;
  isSummary: boolean;
}

export type Answer = Said | Response | ((heard: Heard) => Said | Response | Promise<Said | Response>);

/** All the providers on one loopback port. A request that passes takes the next of `answers`, or else `fallback`. */
export function strictProviders() {
  const abort = new AbortController();
  let serial = 0;
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {}, signal: abort.signal },
    async (request) => {
      if (request.method === "GET") return new Response("not found", { status: 404 });
      const text = await request.text();
      const body = JSON.parse(text);
      const { pathname } = new URL(request.url);
      const provider = pathname.split("/")[1];
      const model = body.model ?? /models\/(.+):/.exec(pathname)![1];
      const heard = { provider, body, text, isSummary: text.includes("Write the notes from which") };
      mock.requests.push(heard);
      try {
        STRICT_APIS[provider].check(body, model);
      } catch (error) {
        mock.refused.push(`${provider}: ${error instanceof Refusal ? error.message : error.stack}`);
        return providerError(400, error.message);
      }
      const next = mock.answers.shift() ?? mock.fallback;
      const answer = typeof next === "function" ? await next(heard) : next;
      return answer instanceof Response ? answer : sse(STRICT_APIS[provider].stream(answer, body, model, ++serial));
    },
  );
  const url = `http://127.0.0.1:${server.addr.port}`;
  const mock = {
    url,
    answers: [] as Answer[],
    fallback: { text: "done" } as Answer,
    requests: [] as Heard[],
    refused: [] as string[],
    /** The providers' tables for config.toml. */
    config: Object.entries(STRICT_APIS).map(([name, { api }]) =>
      `[providers.${name}]\napi = "${api}"\nbase_url = "${url}/${name}/v1"\n`
    ).join(""),
    reset() {
      Object.assign(mock, { answers: [], fallback: { text: "done" }, requests: [], refused: [] });
    },
    [Symbol.dispose]: () => abort.abort(),
  };
  return mock;
}

/** An error in a form that the library of each API can read. */
export function providerError(status: number, message: string) {
  return httpError(status, message, { type: "error", code: null, status: "ERROR" });
}
