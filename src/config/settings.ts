import { join } from "node:path";
import { parseJsonFile, readSettingsFile, SettingsError } from "./file.ts";
import { findAdminToken } from "./home.ts";
import type { Environment } from "./providers.ts";
import { Config } from "./schema.ts";

/** The settings that a process reads once, when it starts. */
export interface Settings {
  home: string;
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

async function readConfig(path: string): Promise<Config> {
  const text = readSettingsFile(path);
  if (text === null) return Config.parse({});
  return (await import("./toml.ts")).parseToml(path, text, Config);
}

function readSecrets(path: string): Record<string, unknown> {
  const text = readSettingsFile(path);
  const secrets = text?.trim() ? parseJsonFile(path, text) : {};
  if (secrets && typeof secrets === "object" && !Array.isArray(secrets)) return secrets as Record<string, unknown>;
  throw new SettingsError(`${path} must hold a JSON object.`);
}

/** Reads the state folder's settings, or with `isolated` none of them. Writes nothing. */
export async function loadSettings(home: string, env: Environment, isolated = false): Promise<Settings> {
  return {
    home,
    config: isolated ? Config.parse({}) : await readConfig(join(home, "config.toml")),
    secrets: isolated ? {} : readSecrets(join(home, "secrets.json")),
    env,
    retryDelays: retryDelays(env.HOLDPOINT_RETRY_DELAYS),
  };
}

/** The settings for `run` and `acp`. They do not use the admin token, but load it in order to hide it from tools. */
export function loadGuestSettings(home: string, env: Environment, isolated = false): Promise<Settings> {
  return loadSettings(home, isolated ? env : { ...env, HOLDPOINT_TOKEN: findAdminToken(home, env) }, isolated);
}
