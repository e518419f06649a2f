import { Buffer } from "node:buffer";
import { mapStrings } from "../support/json-strings.ts";
import { headAndTail, redacted } from "../support/text.ts";
import { CHANNEL_NAMES, tokenVariables } from "./chat.ts";
import { configuredServer } from "./mcp.ts";
import { BUILT_IN_PROVIDERS } from "./providers.ts";
import type { Settings } from "./settings.ts";
import { parseSmtpUrl } from "./smtp.ts";

/** Shorter values are too likely to be ordinary words. */
const SHORTEST_SECRET = 8;
/** How many of the secrets that one source has given are kept. Each costs a search of all text. */
const MOST_LEARNT = 32;

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value.trim()];
  return value && typeof value === "object" ? Object.values(value).flatMap(stringsIn) : [];
}

/** Keeps some values out of text, whether they are spelt as they are or as JSON or a URL would spell them. */
export class Redactor {
  /** The size of the longest, in bytes. */
  longest = 0;
  values: string[] = [];
  #encoded: Buffer[] = [];

  constructor(secrets: string[]) {
    this.keep(secrets);
  }

  protected keep(secrets: string[]): void {
    const spellings = secrets.filter((value) => value.length >= SHORTEST_SECRET)
      .flatMap((value) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())]);
    this.values = [...new Set(spellings)].sort((a, b) => b.length - a.length);
    this.#encoded = this.values.map((value) => Buffer.from(value));
    this.longest = this.#encoded.reduce((longest, { length }) => Math.max(longest, length), 0);
  }

  redact(text: string): string {
    return redacted(text, this.values);
  }

  /** Whether any text in a JSON value, or the name of any of its fields, holds a secret. */
  isIn(value: unknown): boolean {
    const json = JSON.stringify(value) ?? "";
    return this.values.some((secret) => json.includes(JSON.stringify(secret).slice(1, -1)));
  }

  /** A JSON value with all its text redacted. It is `value` itself if that holds no secret. */
  redactJson<T>(value: T): T {
    if (!this.isIn(value)) return value;
    return mapStrings(value, (text) => this.redact(text), (name) => this.redact(name));
  }

  /** `text` cut to about `max` characters. It is redacted first, since half of a secret would not be recognised. */
  excerpt(text: string, max: number): string {
    return headAndTail(this.redact(text), max);
  }

  /**
   * The nearest place at or before `at` where `bytes` can be cut without splitting a secret, since half of one would
   * not be recognised. What could be the start of a secret at the very end of `bytes` counts as one.
   */
  safeCut(bytes: Uint8Array, at: number): number {
    let cut = at;
    for (let start = at - 1; start >= 0 && start > cut - this.longest; start--) {
      const straddles = (secret: Buffer): boolean => {
        if (start + secret.length <= cut || (start < bytes.length && secret[0] !== bytes[start])) return false;
        const seen = bytes.subarray(start, start + secret.length);
        return secret.subarray(0, seen.length).equals(seen);
      };
      if (this.#encoded.some(straddles)) cut = start;
    }
    return cut;
  }
}

function secretVariables({ config }: Settings): string[] {
  return [
    "HOLDPOINT_TOKEN",
    ...Object.values(BUILT_IN_PROVIDERS).flatMap(({ key_envs }) => key_envs),
    ...Object.values(config.providers).flatMap(({ api_key_env }) => api_key_env ?? []),
    ...config.webhooks.map(({ secret_env }) => secret_env),
    ...config.oidc?.client_secret_env ? [config.oidc.client_secret_env] : [],
    ...CHANNEL_NAMES.flatMap((name) => Object.values(tokenVariables(config, name))),
  ];
}

const CREDENTIAL_NAME = /(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|PAT|(API|ACCESS|SECRET|PRIVATE|AUTH)_?KEY)$/i;
/** Only its name says that such a value is secret, and a shorter one may be a word that commands print all the time. */
const SHORTEST_CREDENTIAL = 12;

/** Other programs' credentials in the environment. Commands need them, but nobody needs to read them. */
function credentialsIn(env: Settings["env"]): string[] {
  return Object.entries(env)
    .map(([name, value = ""]) => CREDENTIAL_NAME.test(name) ? value.trim() : URL.parse(value)?.password ?? "")
    .filter((value) => value.length >= SHORTEST_CREDENTIAL && !/^(\/|~\/)/.test(value));
}

/** The secrets that this process holds, and the means of keeping them from tools, events and logs. */
export class Secrets extends Redactor {
  /** The environment for commands: ours, less the secrets and our own settings. */
  readonly commandEnv: Record<string, string> = {};
  readonly #fixed: string[];
  readonly #learnt = new Map<string, string[]>();

  constructor(settings: Settings, others: string[]) {
    const { config, env, secrets } = settings;
    const servers = Object.values(config.mcp).map((server) => configuredServer(server, env));
    const variables = [...secretVariables(settings), ...servers.flatMap((server) => server.secretVariables)];
    const own = [
      ...variables.map((name) => env[name]?.trim() ?? ""),
      ...stringsIn(config.email && parseSmtpUrl(env[config.email.smtp_url_env])?.auth?.pass),
      ...stringsIn(secrets),
      ...servers.flatMap((server) => server.secrets),
      ...others,
    ];
    const fixed = [...own, ...credentialsIn(env)];
    super(fixed);
    this.#fixed = fixed;
    const withheld = new Redactor(own);
    for (const [name, value] of Object.entries(env)) {
      const ours = variables.includes(name) || name.startsWith("HOLDPOINT_") || name === "DENO_NO_PACKAGE_JSON";
      if (value !== undefined && !ours && withheld.redact(value) === value) this.commandEnv[name] = value;
    }
  }

  /** Adds secrets that were not known at the start, such as tokens that rotate. A source's oldest are dropped. */
  learn(source: string, secrets: string[]): void {
    const known = this.#learnt.get(source) ?? [];
    if (secrets.every((secret) => known.includes(secret))) return;
    this.#learnt.set(source, [...known.filter((it) => !secrets.includes(it)), ...secrets].slice(-MOST_LEARNT));
    this.keep([this.#fixed, ...this.#learnt.values()].flat());
  }
}
