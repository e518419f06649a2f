/**
 * What, in the files and variables that can be read without the agent, keeps it from running hooks. This names the
 * cause before anything is written. Only the agent's own list shows that a hook is on.
 */
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readSettingsFile } from "../../config/file.ts";
import type { Environment } from "../../config/providers.ts";
import { isInside, namesIn } from "../../support/files.ts";
import type { Agent } from "./agents.ts";
import { type CodexConfig, parseCodexConfig } from "./codex-trust.ts";
import { isObject } from "./input.ts";
import { codexHome, hooksPath, readSettings } from "./locations.ts";

const CLAUDE_VARIABLES = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_RESTRICTED"];
const PROFILE_ENDING = ".config.toml";

/** The one of `variables` under which Claude Code runs no hooks. */
export function variableAgainstHooks(variables: unknown): string | undefined {
  return CLAUDE_VARIABLES.find((name) => isObject(variables) && /^\s*(1|true|yes|on)\s*$/i.test(`${variables[name]}`));
}

function whyClaudeSkips(agent: Agent, env: Environment, folder: string): string | null {
  const variable = variableAgainstHooks(env);
  if (variable) return `${variable} turns hooks off. Unset it.`;
  const strongestFirst = [hooksPath(agent, env, folder), join(folder, ".claude/settings.json"), hooksPath(agent, env)];
  const files = strongestFirst.map((path) => ({ path, settings: readSettings(path) }));
  const deciding = files.find(({ settings }) => settings.disableAllHooks !== undefined);
  if (deciding?.settings.disableAllHooks) return `${deciding.path} turns hooks off. Take out disableAllHooks.`;
  for (const { path, settings } of files) {
    const name = variableAgainstHooks(settings.env);
    if (name) return `${path} turns hooks off. Take out env.${name}.`;
  }
  return null;
}

function readCodexConfig(path: string): CodexConfig {
  return parseCodexConfig(path, readSettingsFile(path) ?? "");
}

/** `codex_hooks` is the older name, which Codex still obeys. */
function featureAgainstHooks({ features = {} }: CodexConfig): string | undefined {
  const name = features.hooks === undefined ? "codex_hooks" : "hooks";
  return features[name] === false ? name : undefined;
}

function whyCodexSkips(env: Environment, folder: string): string | null {
  for (const path of [join(codexHome(env), "config.toml"), join(folder, ".codex", "config.toml")]) {
    const name = featureAgainstHooks(readCodexConfig(path));
    if (name) return `${path} turns hooks off. Take out features.${name} = false.`;
  }
  return null;
}

/** Why the agent runs none of the user's hooks in `folder`, and how to mend that; or null. */
export function whyHooksAreOff(agent: Agent, env: Environment, folder: string): string | null {
  return agent.id === "codex" ? whyCodexSkips(env, folder) : whyClaudeSkips(agent, env, folder);
}

/** Null unless `folder` is in a linked worktree. */
function mainCheckoutOf(folder: string): string | null {
  const git = join(folder, ".git");
  if (!existsSync(git)) return folder === dirname(folder) ? null : mainCheckoutOf(dirname(folder));
  const common = Deno.statSync(git).isFile && /^gitdir: (.+)\/worktrees\/[^/]+$/m.exec(readSettingsFile(git)!)?.[1];
  return common && basename(common) === ".git" ? dirname(resolve(folder, common)) : null;
}

/** Why Codex would not read the hooks of `project` itself; or null. */
export function whyCodexSkipsProject(env: Environment, project: string): string | null {
  const main = mainCheckoutOf(project);
  if (main) {
    return `${project} is in a linked worktree, where Codex reads only the hooks of ${main}. ` +
      "Connect without --project, which holds in every worktree.";
  }
  const { projects = {} } = readCodexConfig(join(codexHome(env), "config.toml"));
  const nearest = Object.keys(projects).filter((folder) => isInside(project, folder)).sort().at(-1);
  if (nearest && projects[nearest]!.trust_level === "trusted") return null;
  return `Codex runs no hooks of ${project} until it trusts it. Start Codex there once, and agree.`;
}

/** The names of Codex's profiles that turn hooks off. */
export function profilesWithoutHooks(env: Environment): string[] {
  const home = codexHome(env);
  return namesIn(home)
    .filter((name) => name.endsWith(PROFILE_ENDING) && featureAgainstHooks(readCodexConfig(join(home, name))))
    .map((name) => basename(name, PROFILE_ENDING));
}
