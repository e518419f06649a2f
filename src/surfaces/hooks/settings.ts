/** Where each agent keeps its hooks, and what its files must hold once ours are in or out. */
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { parseJsonFile, readSettingsFile, SettingsError } from "../../config/file.ts";
import type { Environment } from "../../config/providers.ts";
import { isInside, unlessMissing } from "../../support/files.ts";
import { messageOf } from "../../support/log.ts";
import type { Agent } from "./agents.ts";
import { parseCodexConfig, withTrust } from "./codex-trust.ts";
import { type Handlers, type Settings, withHandlers } from "./entries.ts";
import { isObject } from "./input.ts";

/** A file's new text. With "", nothing is left in it. */
export interface Rewrite {
  path: string;
  text: string;
}

/** Codex knows a hooks file by the real path of its folder. */
function realFolder(path: string): string {
  return unlessMissing(() => Deno.realPathSync(path)) ?? join(realFolder(dirname(path)), basename(path));
}

function codexHome(env: Environment): string {
  return env.CODEX_HOME ? realFolder(resolve(env.CODEX_HOME)) : join(homedir(), ".codex");
}

/** For a project of Claude Code's it is the file that is not committed, since the hook names paths of this machine. */
export function hooksPath(agent: Agent, env: Environment, project?: string): string {
  if (agent.id === "codex") return join(project ? join(project, ".codex") : codexHome(env), "hooks.json");
  if (project) return join(project, ".claude", "settings.local.json");
  return join(resolve(env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude")), "settings.json");
}

function parseSettings(path: string, text: string): Settings {
  const settings = text.trim() ? parseJsonFile(path, text) : {};
  if (!isObject(settings)) throw new SettingsError(`${path} must hold a JSON object, in {braces}.`);
  return settings;
}

/** With the indentation of `original`. */
function formatSettings(settings: Settings, original: string): string {
  if (Object.keys(settings).length === 0) return "";
  return `${JSON.stringify(settings, null, /^[ \t]+(?=")/m.exec(original)?.[0] ?? "  ")}\n`;
}

/** Throws if Codex would skip the hook, since it would then run tools unasked and say nothing. */
function checkCodexRunsHooks({ path, text }: Rewrite, project?: string): void {
  const { features, projects = {} } = parseCodexConfig(path, text);
  if (features?.hooks === false) throw new SettingsError(`${path} turns hooks off. Take out features.hooks = false.`);
  if (!project) return;
  const nearest = Object.keys(projects).filter((folder) => isInside(project, folder)).sort().at(-1);
  if (nearest && projects[nearest]!.trust_level === "trusted") return;
  throw new SettingsError(`Codex runs no hooks of ${project} until it trusts it. Start Codex there once, and agree.`);
}

/** The files to write so that the agent has just `handlers` of ours. Nothing is written yet. */
export function planRewrites(agent: Agent, handlers: Handlers, env: Environment, project?: string): Rewrite[] {
  const path = hooksPath(agent, env, project);
  const original = readSettingsFile(path) ?? "";
  const before = parseSettings(path, original);
  const after = withHandlers(path, before, handlers);
  const adding = Object.keys(handlers).length > 0;
  const unchanged = JSON.stringify(before) === JSON.stringify(after);
  const rewrites = unchanged ? [] : [{ path, text: formatSettings(after, original) }];
  if (agent.id === "claude-code") {
    if (adding && before.disableAllHooks) throw new SettingsError(`${path} turns hooks off. Take out disableAllHooks.`);
    return rewrites;
  }
  const configPath = join(codexHome(env), "config.toml");
  const config = { path: configPath, text: readSettingsFile(configPath) ?? "" };
  if (adding) checkCodexRunsHooks(config, project);
  const text = withTrust(config, path, before, after);
  return text === config.text ? rewrites : [...rewrites, { path: configPath, text }];
}

/** Replaces the file in one step. A link stays a link, and the mode and line ends stay as they are. */
export function rewrite({ path, text }: Rewrite): void {
  try {
    const isLink = unlessMissing(() => Deno.lstatSync(path))?.isSymlink;
    if (text === "" && !isLink) return void unlessMissing(() => Deno.removeSync(path));
    const target = isLink ? Deno.realPathSync(path) : path;
    const mode = unlessMissing(() => Deno.statSync(target))?.mode ?? 0o600;
    const lineEnd = unlessMissing(() => Deno.readTextFileSync(target))?.includes("\r\n") ? "\r\n" : "\n";
    const content = text || (path.endsWith(".json") ? "{}\n" : "");
    const temporary = `${target}.${Deno.pid}`;
    Deno.mkdirSync(dirname(target), { recursive: true });
    Deno.writeTextFileSync(temporary, content.replaceAll("\n", lineEnd), { mode: mode & 0o777 });
    Deno.renameSync(temporary, target);
  } catch (error) {
    throw new SettingsError(`cannot write ${path}: ${messageOf(error)}`);
  }
}
