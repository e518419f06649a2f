import type { LanguageModelV4, LanguageModelV4CallOptions } from "@ai-sdk/provider";
import type { ProviderSettings } from "../config/providers.ts";
import { fetchHead, withAbortableBody } from "../support/net/fetch.ts";
import { extrasKeeper } from "./chat-extras.ts";
import { finishChatRequest } from "./chat-request.ts";
import { withImages } from "./image-marks.ts";
import { joinedStream } from "./joined-stream.ts";

interface Exchange {
  /** The images that the request has marks for. */
  images: string[];
  /** Is shown the reply as it arrives. */
  onText(text: string): void;
}

/** Each call in progress, by its signal: the one thing of ours that reaches `fetch`. */
export const exchanges = new WeakMap<AbortSignal, Exchange>();

function fetchFor(api: ProviderSettings["api"]): typeof fetch {
  return async (input, init) => {
    const { signal, body } = init as { signal: AbortSignal; body: string };
    const { images, onText } = exchanges.get(signal)!;
    const response = await fetchHead(input, {
      ...init,
      body: images.length > 0 ? await withImages(body, images) : body,
    });
    if (!response.ok || !response.body) return withAbortableBody(response, signal);
    return new Response(joinedStream(api, response.body, signal, onText), response);
  };
}

async function load({ api, base_url: baseURL, api_key }: ProviderSettings, id: string): Promise<LanguageModelV4> {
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
    case "openai-chat": {
      const settings = {
        ...access,
        name: "chat",
        apiKey: api_key,
        includeUsage: true,
        metadataExtractor: extrasKeeper,
        transformRequestBody: finishChatRequest,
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

/** For a model on the Messages API that is not Claude. The library's 4,096 would cut off the writing of a long file. */
const OTHER_MODELS_OUTPUT_TOKENS = 32_000;
/** OpenAI's models that do not reason. They refuse a request for encrypted reasoning. */
const DOES_NOT_REASON = /^(ft:)?(gpt-[34]|chatgpt)|-chat\b/;

/**
 * The settings of one call. The libraries know models by name, so a new one, a deployment's name or a gateway's gets
 * its defaults here. With `plain`, nothing is asked for that a model might not have.
 */
export function callOptions(
  { api, max_output_tokens: maxOutputTokens, reasoning }: ProviderSettings,
  id: string,
  sessionId: string,
  plain: boolean,
): Partial<LanguageModelV4CallOptions> {
  if (api === "anthropic" && !id.includes("claude-")) {
    return { maxOutputTokens: maxOutputTokens ?? OTHER_MODELS_OUTPUT_TOKENS, reasoning };
  }
  if (api !== "openai-responses") return { maxOutputTokens, reasoning };
  const reasons = !plain && !DOES_NOT_REASON.test(id);
  // The history is ours, so nothing is left with the provider, and reasoning comes back encrypted.
  const openai = {
    store: false,
    promptCacheKey: sessionId,
    ...reasons && { include: ["reasoning.encrypted_content"] },
    ...reasons && reasoning && { forceReasoning: true },
  };
  return { maxOutputTokens, reasoning, providerOptions: { openai }, includeRawChunks: true };
}
