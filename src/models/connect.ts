import type { LanguageModelV4, SharedV4ProviderOptions } from "@ai-sdk/provider";
import type { ProviderSettings } from "../config/providers.ts";
import { abortableFetch } from "../support/net/fetch.ts";
import { extrasKeeper } from "./chat-extras.ts";

async function load({ api, base_url: baseURL, api_key }: ProviderSettings, id: string): Promise<LanguageModelV4> {
  // With no key of its own a library would take the vendor's from the environment, and send it to whatever URL.
  const access = { baseURL, apiKey: api_key ?? "none", fetch: abortableFetch };
  switch (api) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(access)(id);
    case "google":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI(access)(id);
    case "openai-responses":
      return (await import("@ai-sdk/openai")).createOpenAI(access).responses(id);
    case "openai-chat": {
      const settings = {
        ...access,
        name: "chat",
        apiKey: api_key,
        includeUsage: true,
        metadataExtractor: extrasKeeper,
      };
      return (await import("@ai-sdk/openai-compatible")).createOpenAICompatible(settings).chatModel(id);
    }
  }
}

const MOST_KEPT = 50;
const loaded = new Map<string, LanguageModelV4>();

/** The provider library's model. It is kept, since making one builds and compiles its schemas. */
export async function connect(provider: ProviderSettings, id: string): Promise<LanguageModelV4> {
  const key = JSON.stringify([provider.api, provider.base_url, provider.api_key, id]);
  const model = loaded.get(key) ?? await load(provider, id);
  if (loaded.size >= MOST_KEPT) loaded.clear();
  loaded.set(key, model);
  return model;
}

export function optionsFor({ api }: ProviderSettings, sessionId: string): SharedV4ProviderOptions | undefined {
  // The history is ours, so nothing is left with the provider, and reasoning comes back encrypted.
  return api === "openai-responses" ? { openai: { store: false, promptCacheKey: sessionId } } : undefined;
}
