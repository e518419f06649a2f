/** What an agent's files must hold once our hooks are in or out. */
import { dirname, join } from "node:path";
import { readSettingsFile, SettingsError } from "../../config/file.ts";
import type { Environment } from "../../config/providers.ts";
import { unlessMissing } from "../../support/files.ts";
import { messageOf } from "../../support/log.ts";
import type { Agent } from "./agents.ts";
import { withTrust } from "./codex-trust.ts";
import { type Handlers, type Settings, withHandlers } from "./entries.ts";
import { codexHome, hooksPath, readSettings } from "./locations.ts";
import { whyCodexSkipsProject, whyHooksAreOff } from "./switches.ts";

/** A file's new text. With null, the file is deleted. */
export interface Rewrite {
  path: string;
  text: string | null;
}

/** With the indentation and the ending of `original`. */
function formatSettings(settings: Settings, original: string): string {
  const ending = original.endsWith("}") ? "" : "\n";
  return JSON.stringify(settings, null, /^[ \t]+(?=")/m.exec(original)?.[0] ?? "  ") + ending;
}

/** Throws if the agent would skip the hook, since it would then run tools unasked and say nothing. */
function refuseIfSkipped(agent: Agent, env: Environment, project?: string): void {
  const cause = whyHooksAreOff(agent, env, project ?? Deno.cwd()) ??
    (project && agent.id === "codex" ? whyCodexSkipsProject(env, project) : null);
  if (cause) throw new SettingsError(cause);
}

/** The files to write so that the agent has just `handlers` of ours. Nothing is written yet. */
export function planRewrites(agent: Agent, handlers: Handlers, env: Environment, project?: string): Rewrite[] {
  const path = hooksPath(agent, env, project);
  const original = readSettingsFile(path) ?? "";
  const before = readSettings(path, original);
  const after = withHandlers(path, before, handlers);
  if (Object.keys(handlers).length > 0) refuseIfSkipped(agent, env, project);
  const unchanged = JSON.stringify(before) === JSON.stringify(after);
  const rewrites = unchanged ? [] : [{ path, text: formatSettings(after, original) }];
  if (agent.id === "claude-code") return rewrites;
  const configPath = join(codexHome(env), "config.toml");
  const config = { path: configPath, text: readSettingsFile(configPath) ?? "" };
  const text = withTrust(config, path, before, after);
  return text === config.text ? rewrites : [...rewrites, { path: configPath, text }];
}

/** Replaces the file in one step. A link stays a link, and the mode and line ends stay as they are. */
export function rewrite({ path, text }: Rewrite): void {
  try {
    if (text === null) return void unlessMissing(() => Deno.removeSync(path));
    const isLink = unlessMissing(() => Deno.lstatSync(path))?.isSymlink;
    const target = isLink ? Deno.realPathSync(path) : path;
    const mode = unlessMissing(() => Deno.statSync(target))?.mode ?? 0o600;
    const lineEnd = unlessMissing(() => Deno.readTextFileSync(target))?.includes("\r\n") ? "\r\n" : "\n";
    const temporary = `${target}.${Deno.pid}`;
    Deno.mkdirSync(dirname(target), { recursive: true });
    Deno.writeTextFileSync(temporary, text.replace(/\r?\n/g, lineEnd), { mode: mode & 0o777 });
    Deno.renameSync(temporary, target);
  } catch (error) {
    throw new SettingsError(`cannot write ${path}: ${messageOf(error)}`);
  }
}
