import { z } from "zod";
import { BaseUrl, Seconds, VariableName } from "./values.ts";

const Provider = z.strictObject({
  api: z.enum(["openai-chat", "openai-responses", "anthropic", "google"]).optional(),
  base_url: BaseUrl.optional(),
  api_key_env: VariableName.optional(),
  context_window: z.int().min(1000).optional(),
  max_output_tokens: z.int().min(1).optional(),
  reasoning: z.enum(["none", "minimal", "low", "medium", "high", "xhigh"]).optional(),
  first_token_seconds: Seconds.positive().default(300),
  idle_seconds: Seconds.positive().default(120),
});
type Declared = z.infer<typeof Provider>;

interface BuiltIn {
  api: NonNullable<Declared["api"]>;
  base_url: string;
  base_url_env?: string;
  key_envs: string[];
}

export const BUILT_IN_PROVIDERS: Record<string, BuiltIn> = {
  anthropic: {
    api: "anthropic",
    base_url: "https://api.anthropic.com/v1",
    base_url_env: "ANTHROPIC_BASE_URL",
    key_envs: ["ANTHROPIC_API_KEY"],
  },
  openai: {
    api: "openai-responses",
    base_url: "https://api.openai.com/v1",
    base_url_env: "OPENAI_BASE_URL",
    key_envs: ["OPENAI_API_KEY"],
  },
  google: {
    api: "google",
    base_url: "https://generativelanguage.googleapis.com/v1beta",
    key_envs: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
  },
  openrouter: { api: "openai-chat", base_url: "https://openrouter.ai/api/v1", key_envs: ["OPENROUTER_API_KEY"] },
  ollama: { api: "openai-chat", base_url: "http://127.0.0.1:11434/v1", key_envs: [] },
};

export const Providers = z.record(z.string().regex(/^[\w.-]+$/), Provider).check(({ value, issues }) => {
  for (const [name, { base_url }] of Object.entries(value)) {
    if (base_url || Object.hasOwn(BUILT_IN_PROVIDERS, name)) continue;
    issues.push({ code: "custom", path: [name, "base_url"], input: undefined, message: "is required" });
  }
});

export type Environment = Readonly<Record<string, string | undefined>>;

/** A provider with its defaults and its key filled in. */
export interface ProviderSettings extends Declared {
  name: string;
  api: BuiltIn["api"];
  base_url: string;
  api_key: string | undefined;
  /** The variable to set, if the provider cannot be called without it. */
  missing_key_env: string | undefined;
}

/** Whether the provider is Ollama, going by its name or its usual port. */
export function isOllama({ name, base_url }: ProviderSettings): boolean {
  return name === "ollama" || URL.parse(base_url)?.port === "11434";
}

export function providerNames(declared: Record<string, Declared>): string[] {
  return [...new Set([...Object.keys(declared), ...Object.keys(BUILT_IN_PROVIDERS)])];
}

export function providerSettings(
  name: string,
  declared: Record<string, Declared>,
  env: Environment,
): ProviderSettings | undefined {
  if (!providerNames(declared).includes(name)) return undefined;
  const builtIn = Object.hasOwn(BUILT_IN_PROVIDERS, name) ? BUILT_IN_PROVIDERS[name] : undefined;
  const own = Object.hasOwn(declared, name) ? declared[name]! : Provider.parse({});
  const keyEnvs = own.api_key_env ? [own.api_key_env] : builtIn?.key_envs ?? [];
  const api_key = keyEnvs.map((variable) => env[variable]?.trim()).find(Boolean);
  const api = own.api ?? builtIn?.api ?? "openai-chat";
  const urlFromEnv = builtIn?.base_url_env && env[builtIn.base_url_env];
  const url = (own.base_url ?? (urlFromEnv || builtIn!.base_url)).replace(/\/+$/, "");
  // Anthropic's own tools take the URL without its version, so people often have it set that way.
  const base_url = api === "anthropic" && !/\/v\d+$/.test(url) ? `${url}/v1` : url;
  // A server at the user's own URL may need no key.
  const missing_key_env = api_key || own.base_url ? undefined : keyEnvs[0];
  return { ...own, name, api, base_url, api_key, missing_key_env };
}
