import { existsSync, lstatSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Act, Intent } from "../policy/intent.ts";
import { RUNS_LATER } from "../policy/protected.ts";
import { readingsOf } from "../policy/readings.ts";
import type { Scope } from "../policy/scope.ts";
import { readLine } from "../support/commands/read-line.ts";
import { isInside } from "../support/files.ts";
import { paced } from "../support/pace.ts";
import { gitFolders } from "./files/git-repository.ts";
import { realPathOrSame } from "./real-paths.ts";
import { namedByConfig } from "./sandbox/git-config.ts";
import { linksIn } from "./sandbox/inspect.ts";

/** The protected names at the top of the workspace that lead to `path`, directly or through a link. */
function protectedNamesOf(path: string, workspace: string): string[] {
  const isPresent = (name: string): boolean =>
    lstatSync(join(workspace, name.split("/")[0]!), { throwIfNoEntry: false }) !== undefined;
  return RUNS_LATER.filter((name) => isPresent(name) && isInside(path, realPathOrSame(join(workspace, name))));
}

/** The git hooks that are links to `path`, in the repositories of the workspace that hold it. */
async function hooksLinkedTo(path: string, workspace: string): Promise<string[]> {
  const found: string[] = [];
  for (let inner = path; inner !== workspace && isInside(inner, workspace); inner = dirname(inner)) {
    const hooks = join(dirname(inner), ".git", "hooks");
    if (!existsSync(hooks)) continue;
    await paced(await linksIn(hooks), (hook) => realPathOrSame(hook) === path && found.push(hook));
  }
  return found.map((hook) => relative(workspace, hook));
}

/** The hook folders and included files that hold `path`, as the workspace's repositories name them. */
async function namedByGitConfig(path: string, workspace: string): Promise<string[]> {
  const found: string[] = [];
  for (let inner = path; inner !== workspace && isInside(inner, workspace); inner = dirname(inner)) {
    const root = dirname(inner);
    if (!existsSync(join(root, ".git"))) continue;
    const { includes, hookFolders } = namedByConfig((await gitFolders(root)).own, root);
    found.push(...[...includes, ...hookFolders].filter((named) => isInside(path, realPathOrSame(named))));
  }
  return found.map((named) => relative(workspace, named) || ".");
}

/** Reading a line loads a parser, so it is left out where the mode alone lets the command run. */
function needsLine({ sandboxed }: Intent & { effect: "command" }, { mode, hasRules }: Scope): boolean {
  return hasRules || (mode !== "bypass-approvals" && !(mode === "sandboxed" && sandboxed));
}

/** Adds what the policy needs to know and, being pure, cannot find out. */
export async function enrichIntent({ tool, args, intent }: Act, scope: Scope): Promise<Intent> {
  const { workspace } = scope;
  if (intent.effect === "connector") {
    return { ...intent, readings: [...intent.readings ?? [], ...await readingsOf(tool, args, {}, workspace)] };
  }
  if (intent.effect === "command" && needsLine(intent, scope)) {
    return { ...intent, line: await readLine(intent.command) };
  }
  if (intent.effect !== "write") return intent;
  const { path } = intent;
  const byGit = [...await hooksLinkedTo(path, workspace), ...await namedByGitConfig(path, workspace)];
  return { ...intent, linkedFrom: [...protectedNamesOf(path, workspace), ...byGit] };
}
