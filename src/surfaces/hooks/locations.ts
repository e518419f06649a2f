/** Where each agent keeps its hooks. */
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { parseJsonFile, readSettingsFile, SettingsError } from "../../config/file.ts";
import type { Environment } from "../../config/providers.ts";
import { unlessMissing } from "../../support/files.ts";
import type { Agent } from "./agents.ts";
import type { Settings } from "./entries.ts";
import { isObject } from "./input.ts";

/** Codex knows a hooks file by the real path of its folder. */
function realFolder(path: string): string {
  return unlessMissing(() => Deno.realPathSync(path)) ?? join(realFolder(dirname(path)), basename(path));
}

export function codexHome(env: Environment): string {
  return env.CODEX_HOME ? realFolder(resolve(env.CODEX_HOME)) : join(homedir(), ".codex");
}

/** For a project of Claude Code's it is the file that is not committed, since the hook names paths of this machine. */
export function hooksPath(agent: Agent, env: Environment, project?: string): string {
  if (agent.id === "codex") return join(project ? join(project, ".codex") : codexHome(env), "hooks.json");
  if (project) return join(project, ".claude", "settings.local.json");
  return join(resolve(env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude")), "settings.json");
}

export function readSettings(path: string, text: string = readSettingsFile(path) ?? ""): Settings {
  const settings = text.trim() ? parseJsonFile(path, text) : {};
  if (!isObject(settings)) throw new SettingsError(`${path} must hold a JSON object, in {braces}.`);
  return settings;
}
