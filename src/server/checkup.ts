import { accessSync, constants } from "node:fs";
import { dirname } from "node:path";
import { isOllama, type ProviderSettings } from "../config/providers.ts";
import { Secrets } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import type { ServerInfo } from "../contract/mod.ts";
import { Catalogue, HOW_TO_SET_A_MODEL, SCRIPTED } from "../models/catalogue.ts";
import { ModelError } from "../models/model.ts";
import { listModels } from "../models/probe.ts";
import { rootMessage } from "../support/net/errors.ts";
import { serverAddress } from "../store/drivers/address.ts";
import { checkWatching, databaseFile, inspectDatabase } from "../store/open.ts";
import { unlessMissing } from "../support/files.ts";
import { messageOf } from "../support/log.ts";
import { nearest } from "../support/text.ts";
import { checkApprovals } from "./check-approvals.ts";
import { checkChat } from "./check-chat.ts";
import { checkLogin } from "./check-login.ts";
import { checkPolicy, storedPolicy } from "./check-policy.ts";
import type { Check } from "./check.ts";
import { checkTools } from "./check-tools.ts";

export { type Check, storedPolicy };

export interface CheckupOptions {
  settings: Settings;
  databaseUrl: string;
  model?: string;
  /** Whether to spend a few tokens on a real reply. */
  callModel?: boolean;
  /** Set if a server runs on the state folder, with what it tells this token. Its flags and keys may differ from ours. */
  running?: Partial<ServerInfo>;
}

const LIST_MS = 10_000;
const REPLY_MS = 120_000;

async function checkListed(provider: ProviderSettings, id: string): Promise<string> {
  const { origin } = new URL(provider.base_url);
  const where = `base_url under [providers.${provider.name}] in config.toml`;
  const { status, ids } = await listModels(provider, AbortSignal.timeout(LIST_MS)).catch((error) => {
    throw new Error(`${origin} cannot be reached: ${rootMessage(error)}. Is it running? Check ${where}.`);
  });
  // Google says 400 of a bad key.
  if (status === 401 || status === 403 || (status === 400 && provider.api === "google")) {
    const variable = provider.api_key_env ?? `the key's variable (api_key_env under [providers.${provider.name}])`;
    const what = provider.api_key ? "refuses the API key" : "wants an API key";
    throw new Error(`${origin} ${what} (HTTP ${status}). Put a valid one in ${variable}.`);
  }
  if (status >= 500) throw new Error(`${origin} answers HTTP ${status}. Try again later, or check ${where}.`);
  if (!ids) return `${origin} answers (HTTP ${status}), but with no list of models. Try it with --call-model.`;
  // An alias is listed with a date or a tag after it, and some servers take any name.
  if (ids.some((listed) => listed.startsWith(id))) return `${origin} answers, and lists it.`;
  const guess = ids.length > 0 ? ` Did you mean ${nearest(id, ids)}?` : "";
  return `${origin} answers, but does not list it.${guess} Try it with --call-model.`;
}

async function checkReply(models: Catalogue, name: string): Promise<string> {
  try {
    const { usage, stop_message } = await models.open(name, null).reply({
      sessionId: "doctor",
      position: 0,
      preamble: { system: "This is a test of the connection.", tools: [] },
      summary: "Reply with the word OK.",
      history: [],
      signal: AbortSignal.timeout(REPLY_MS),
      onDelta() {},
    });
    return `It replied, for ${usage.input + usage.output} tokens.${stop_message ? ` ${stop_message}` : ""}`;
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    const { type, rootCause } = error.failure;
    throw new Error(`${type}: ${error.message}${rootCause ? ` (${rootCause})` : ""}`);
  }
}

/** The instructions and tools take a few thousand tokens before the task has begun. */
const SMALL_WINDOW = 16_000;

async function windowWarning(provider: ProviderSettings, id: string): Promise<string> {
  const given = isOllama(provider) && await (await import("../models/chat/ollama.ts"))
    .ollamaWindow(provider, id, AbortSignal.timeout(REPLY_MS)).catch(() => undefined);
  if (given && given < SMALL_WINDOW) {
    return ` Warning: Ollama gives it ${given} tokens, which leaves little room beside the instructions and tools. ` +
      "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more.";
  }
  const { context_window } = provider;
  if (!context_window || context_window >= SMALL_WINDOW) return "";
  return ` Warning: a context_window of ${context_window} leaves little room beside the instructions and tools. ` +
    "Give the model 32768 tokens or more if you can.";
}

/** The one that was named, or else the running server's and that of config.toml, which `run` uses. */
function modelsInUse({ settings, model, running }: CheckupOptions): string[] {
  return model ? [model] : [...new Set([running?.model, settings.config.model].filter((name) => name != null))];
}

function checkNoModel({ running, callModel }: CheckupOptions): Check {
  // A server that only gates other programs is complete without it.
  const ok = running !== undefined && !callModel;
  const detail = `None is set${ok ? ", which only Holdpoint's own agent needs" : ""}. ${HOW_TO_SET_A_MODEL}`;
  return { name: "model", ok, detail };
}

async function checkModel(model: string, { settings, callModel, running }: CheckupOptions): Promise<string> {
  if (model === SCRIPTED && model === running?.model) return "The running server has a script in place of a model.";
  const models = new Catalogue(settings);
  const remote = models.split(model);
  const variable = remote?.provider.missing_key_env;
  if (variable && !callModel && running?.providers?.includes(remote.provider.name)) {
    return `${model}: the running server has its key. To try that key, set ${variable} here too.`;
  }
  const fault = models.whyMisnamed(model) ?? models.whyUnavailable(model);
  if (fault) throw new Error(fault);
  if (!remote) return `${model} is a fixed script, and needs nothing.`;
  const found = await (callModel ? checkReply(models, model) : checkListed(remote.provider, remote.id));
  return `${model}: ${found}${await windowWarning(remote.provider, remote.id)}`;
}

function checkWritable(path: string): void {
  if (!unlessMissing(() => Deno.statSync(path))) return checkWritable(dirname(path));
  try {
    accessSync(path, constants.W_OK);
  } catch {
    throw new Error(`${path} cannot be written to. Mend its permissions, or pass another --db.`);
  }
}

async function checkDatabase({ databaseUrl: url, settings }: CheckupOptions): Promise<string> {
  const file = databaseFile(url);
  if (file) checkWritable(file);
  if (file && !unlessMissing(() => Deno.statSync(file))) return `${file} is made when the server first starts.`;
  const { length } = await inspectDatabase(url);
  const state = length ? `opens; the server will apply its migrations (${length} due)` : "opens, and is up to date";
  const found = `${file ?? serverAddress(url).label} ${state}.`;
  if (file) return found;
  await checkWatching(url, { listenUrl: settings.env.HOLDPOINT_DB_LISTEN }).catch((error) => {
    throw new Error(`${found} But listening to it fails: ${messageOf(error)}`);
  });
  return found;
}

/** Tries the model, the database and the tools. Unless `callModel` is set, it spends nothing. It stores only a refreshed MCP login. */
export async function checkup(options: CheckupOptions): Promise<Check[]> {
  // Each of these checks gives what it found, or throws what is wrong and how to mend it.
  const outcome = (name: string, check: Promise<string>): Promise<Check> =>
    check.then((detail) => ({ name, ok: true, detail }), (error) => ({ name, ok: false, detail: messageOf(error) }));
  const models = modelsInUse(options);
  const checks = await Promise.all([
    ...models.length > 0
      ? models.map((model) => outcome("model", checkModel(model, options)))
      : [checkNoModel(options)],
    outcome("database", checkDatabase(options)),
    // If the database cannot be read, its own line says so.
    checkApprovals(options.settings.config.approvals, options.databaseUrl).catch(() => []),
    checkPolicy(options.settings, options.databaseUrl).catch(() => []),
    checkChat(options.settings, options.databaseUrl),
    checkLogin(options.settings),
    checkTools(options.settings, models[0], options.databaseUrl),
  ]);
  const secrets = new Secrets(options.settings, []);
  return checks.flat().map((check) => ({ ...check, detail: secrets.redact(check.detail) }));
}
