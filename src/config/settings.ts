import { join } from "node:path";
import { parseJsonFile, readSettingsFile, SettingsError } from "./file.ts";
import { findAdminToken } from "./home.ts";
import { conditionFaults } from "./policy.ts";
import type { Environment } from "./providers.ts";
import { Config } from "./schema.ts";

/** The settings as a process reads them when it starts. */
export interface Settings {
  home: string;
  /** Null if there is no config.toml, or it is not to be read. */
  configPath: string | null;
  config: Config;
  /** secrets.json. */
  secrets: Record<string, unknown>;
  env: Environment;
  /** Seconds to wait before each retry of a model call. */
  retryDelays: number[];
}

const RETRY_DELAYS = [2, 5, 15, 30, 60];

function retryDelays(setting: string | undefined): number[] {
  if (setting === undefined) return RETRY_DELAYS;
  const delays = setting.split(",").filter((it) => it.trim()).map(Number);
  if (delays.every((seconds) => seconds >= 0 && seconds <= 86_400)) return delays;
  throw new SettingsError(`HOLDPOINT_RETRY_DELAYS must be seconds with commas between, such as 2,5,15; not ${setting}`);
}

/** `path` is what its errors call the text. */
export async function parseConfig(path: string, text: string): Promise<Config> {
  const { faultsIn, parseToml } = await import("./toml.ts");
  const config = parseToml(path, text, Config);
  const faults = await conditionFaults(config);
  if (faults.length > 0) throw faultsIn(path, text, faults.map(([at, why]) => [at, why.replace(/(?<!\?)$/, ".")]));
  return config;
}

export function configPathIn(home: string): string {
  return join(home, "config.toml");
}

/** Null if there is no such file. */
export async function readConfig(path: string): Promise<Config | null> {
  const text = readSettingsFile(path);
  return text === null ? null : await parseConfig(path, text);
}

function readSecrets(path: string): Record<string, unknown> {
  const text = readSettingsFile(path);
  const secrets = text?.trim() ? parseJsonFile(path, text) : {};
  if (secrets && typeof secrets === "object" && !Array.isArray(secrets)) return secrets as Record<string, unknown>;
  throw new SettingsError(`${path} must hold a JSON object.`);
}

/** Reads the state folder's settings, or with `isolated` none of them. Writes nothing. */
export async function loadSettings(home: string, env: Environment, isolated = false): Promise<Settings> {
  const config = isolated ? null : await readConfig(configPathIn(home));
  return {
    home,
    configPath: config && configPathIn(home),
    config: config ?? Config.parse({}),
    secrets: isolated ? {} : readSecrets(join(home, "secrets.json")),
    env,
    retryDelays: retryDelays(env.HOLDPOINT_RETRY_DELAYS),
  };
}

/** The settings for `run` and `acp`. They do not use the admin token, but load it in order to hide it from tools. */
export function loadGuestSettings(home: string, env: Environment, isolated = false): Promise<Settings> {
  return loadSettings(home, isolated ? env : { ...env, HOLDPOINT_TOKEN: findAdminToken(home, env) }, isolated);
}
