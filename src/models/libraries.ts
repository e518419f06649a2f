/** Calls a model through its provider's library. */
import type { LanguageModelV4 } from "@ai-sdk/provider";
import type { ProviderSettings } from "../config/providers.ts";
import type { LibraryApi } from "./deltas.ts";
import { type CallModel, type Exchange, send } from "./exchange.ts";
import { joinedStream } from "./joined-stream.ts";

/** Each call in progress, by its signal: the one thing of ours that reaches `fetch`. */
const exchanges = new WeakMap<AbortSignal, Exchange>();

function fetchFor(api: LibraryApi): typeof fetch {
  return async (url, init) => {
    const exchange = exchanges.get((init as RequestInit).signal!)!;
    const response = await send(exchange, url, init);
    return response.ok && response.body ? new Response(joinedStream(api, response.body, exchange), response) : response;
  };
}

async function load(
  api: LibraryApi,
  { base_url: baseURL, api_key }: ProviderSettings,
  id: string,
): Promise<LanguageModelV4> {
  // With no key of its own a library would take the vendor's from the environment, and send it to whatever URL.
  const access = { baseURL, apiKey: api_key ?? "none", fetch: fetchFor(api) };
  switch (api) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(access)(id);
    case "google":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI(access)(id);
    case "openai-responses":
      // `createOpenAI` has no way to ask for `type: "message"` on each message, which other servers of this API need.
      return new (await import("@ai-sdk/openai/internal")).OpenAIResponsesLanguageModel(id, {
        provider: "openai.responses",
        url: ({ path }) => baseURL + path,
        headers: () => ({ Authorization: `Bearer ${access.apiKey}` }),
        fetch: access.fetch,
        explicitMessageItemType: true,
      });
  }
}

const MOST_KEPT = 50;
const loaded = new Map<string, LanguageModelV4>();

/** The library's model is kept, since making one builds and compiles its schemas. */
export async function libraryModel(api: LibraryApi, provider: ProviderSettings, id: string): Promise<CallModel> {
  const key = JSON.stringify([api, provider.base_url, provider.api_key, id]);
  const model = loaded.get(key) ?? await load(api, provider, id);
  if (loaded.size >= MOST_KEPT) loaded.clear();
  loaded.set(key, model);
  return async (call, exchange) => {
    exchanges.set(exchange.signal, exchange);
    const reader = (await model.doStream({ ...call, abortSignal: exchange.signal })).stream.getReader();
    for (let next; !(next = await reader.read()).done;) exchange.onPart(next.value);
  };
}
