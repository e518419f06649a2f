/** Counts a call's tokens. Budgets rest on the count, so wherever it is in doubt it errs high. */
import { Buffer } from "node:buffer";
import type { LanguageModelV4CallOptions, LanguageModelV4Usage } from "@ai-sdk/provider";
import type { Usage } from "../contract/mod.ts";

/** English takes about four, and code or Chinese about three. */
const BYTES_PER_TOKEN = 3;
const IMAGE_TOKENS = 1600;
/** More than one call can have. Such a count is taken as missing. */
const MOST_TOKENS = 1e9;

function count(tokens: unknown): number {
  const number = Math.round(Number(tokens));
  return number > 0 && number <= MOST_TOKENS ? number : 0;
}

/** Some providers leave reasoning out of the output, and have it only in their total, or beside a smaller output. */
export function reportedUsage({ inputTokens, outputTokens, raw }: LanguageModelV4Usage): Usage {
  const [cache_read, cache_write] = [count(inputTokens.cacheRead), count(inputTokens.cacheWrite)];
  const [prompt, completion, reasoning] = [inputTokens.total, outputTokens.total, outputTokens.reasoning].map(
    count,
  ) as [
    number,
    number,
    number,
  ];
  const input = cache_read + cache_write > prompt ? prompt + cache_read + cache_write : prompt;
  const rest = count(raw?.total_tokens ?? raw?.totalTokenCount) - input;
  return {
    input,
    output: Math.max(reasoning > completion ? completion + reasoning : completion, rest),
    cache_read,
    cache_write,
  };
}

/** Anthropic reports the prompt's tokens as a reply starts, so they are known even if it then fails. */
export function usageAtStart(counts: Record<string, unknown>): Usage {
  const cache_read = count(counts.cache_read_input_tokens);
  const cache_write = count(counts.cache_creation_input_tokens);
  const input = count(counts.input_tokens) + cache_read + cache_write;
  return { input, output: count(counts.output_tokens), cache_read, cache_write };
}

function tokensIn(value: unknown): number {
  return Buffer.byteLength(typeof value === "string" ? value : JSON.stringify(value ?? "")) / BYTES_PER_TOKEN;
}

function promptTokens({ prompt, tools }: LanguageModelV4CallOptions): number {
  let tokens = tokensIn(tools);
  for (const part of prompt.flatMap(({ content }) => [content].flat())) {
    tokens += typeof part !== "string" && part.type === "file" ? IMAGE_TOKENS : tokensIn(part);
  }
  return Math.ceil(tokens);
}

/** Fills in what a provider has not reported, since it never does, or since its reply was cut or cancelled. */
export function withEstimates(
  reported: Usage,
  call: LanguageModelV4CallOptions,
  { bytes, isFinal }: { bytes: number; isFinal: boolean },
): Usage {
  const seen = Math.ceil(bytes / BYTES_PER_TOKEN);
  const output = isFinal && reported.output > 0 ? reported.output : Math.max(reported.output, seen);
  return { ...reported, input: reported.input || promptTokens(call), output };
}
