import { z } from "zod";
import type { ProviderSettings } from "../config/providers.ts";
import { LIMITS } from "../contract/mod.ts";
import { readAtMost } from "../support/net/read.ts";
import { abortableFetch } from "../support/net/fetch.ts";

const ModelList = z.union([
  z.object({ data: z.array(z.object({ id: z.string() })) }).transform(({ data }) => data.map(({ id }) => id)),
  z.object({ models: z.array(z.object({ name: z.string() })) })
    .transform(({ models }) => models.map(({ name }) => name.replace(/^models\//, ""))),
]);

function listRequest({ api, api_key: key }: ProviderSettings): [string, Record<string, string>] {
  if (api === "anthropic") {
    return ["?limit=1000", { "anthropic-version": "2023-06-01", ...key && { "x-api-key": key } }];
  }
  if (api === "google") return ["?pageSize=1000", { ...key && { "x-goog-api-key": key } }];
  return ["", { ...key && { Authorization: `Bearer ${key}` } }];
}

/** Asks a provider for its list of models, which costs nothing. `ids` is null if the reply is no such list. */
export async function listModels(
  provider: ProviderSettings,
  signal: AbortSignal,
): Promise<{ status: number; ids: string[] | null }> {
  const [query, headers] = listRequest(provider);
  const { status, body } = await abortableFetch(`${provider.base_url}/models${query}`, {
    headers,
    redirect: "manual",
    signal,
  });
  const { bytes } = await readAtMost(body ?? [], LIMITS.fetchBytes);
  try {
    return { status, ids: ModelList.parse(JSON.parse(new TextDecoder().decode(bytes))) };
  } catch {
    return { status, ids: null };
  }
}
