import type { LanguageModelV4CallOptions } from "@ai-sdk/provider";
import type { ProviderSettings } from "../config/providers.ts";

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
