import { basename, dirname, join, resolve } from "node:path";
import { LIMITS } from "../../contract/mod.ts";
import { isInside } from "../../support/files.ts";
import { realEntry, realTarget, smallText, subfolders } from "./inspect.ts";
import type { Mount } from "./mounts.ts";

/** The files of a git folder that make git run something, or look for its config elsewhere. */
const GUARDED = ["hooks", "config", "config.worktree", "commondir", "gitdir"];
/** Those of them that git obeys as soon as they appear, and that most git folders lack. */
const REDIRECTS = ["config.worktree", "commondir"];
const FOLDERS_SEARCHED = 500;
const SUBMODULE_DEPTH = 6;

function isGitFolder(folder: string): boolean {
  return Boolean(realEntry(join(folder, "HEAD")) && realEntry(join(folder, "objects")));
}

/** The `.git` of `root`, and of the folders up to two levels below it. */
function dotGitsIn(root: string): string[] {
  const below = (folder: string): string[] =>
    subfolders(folder).filter((it) => !/^\.|^node_modules$/.test(basename(it)));
  const children = below(root).slice(0, FOLDERS_SEARCHED);
  const folders = [root, ...children];
  for (const child of children) {
    if (folders.length < FOLDERS_SEARCHED) folders.push(...below(child).slice(0, FOLDERS_SEARCHED));
  }
  return folders.flatMap((folder) => realTarget(join(folder, ".git")) ?? []);
}

function submodulesIn(folder: string, depth = SUBMODULE_DEPTH): string[] {
  if (depth === 0) return [];
  return subfolders(folder).flatMap((it) =>
    isGitFolder(it) ? [it, ...submodulesIn(join(it, "modules"), depth - 1)] : submodulesIn(it, depth - 1)
  );
}

function guardsOf(gitPath: string): Mount[] {
  if (!realEntry(gitPath)?.isDirectory) return [{ path: gitPath, view: "guarded" }];
  try {
    // Only what exists can be guarded.
    if (isGitFolder(gitPath)) Deno.mkdirSync(join(gitPath, "hooks"));
  } catch { /* It is there already. */ }
  const guarded = GUARDED.flatMap((name) => realTarget(join(gitPath, name)) ?? []);
  return [{ path: gitPath, view: "pinned" }, ...guarded.map((path): Mount => ({ path, view: "guarded" }))];
}

/**
 * The git folder of a linked worktree, which lies in its main repository. A command can write a `.git` file that names
 * any folder, so that folder must name the worktree in return, from where no command could have written it.
 */
function linkedGitFolder(root: string, untrusted: string[]): string | null {
  const [, named] = /^gitdir: (.+)/.exec(smallText(join(root, ".git"))) ?? [];
  const own = named && realTarget(resolve(root, named));
  if (!own || basename(dirname(own)) !== "worktrees" || untrusted.some((it) => isInside(own, it))) return null;
  const namesUs = realTarget(resolve(own, smallText(join(own, "gitdir")).trim())) === join(root, ".git");
  return namesUs && isGitFolder(dirname(dirname(own))) ? own : null;
}

/** Lets git work in the writable `roots`, while keeping commands from planting what git would later run outside. */
export function repositoryMounts(roots: string[], closedPaths: string[]): Mount[] {
  const linked = roots.flatMap((root) => linkedGitFolder(root, [...roots, ...closedPaths]) ?? []);
  const shared = linked.map((own) => dirname(dirname(own)));
  const tops = [...roots.filter(isGitFolder), ...roots.flatMap((root) => realTarget(join(root, ".git")) ?? [])];
  const found = [...shared, ...linked, ...tops, ...roots.flatMap(dotGitsIn)];
  const writable = (path: string): boolean => [...roots, ...shared].some((root) => isInside(path, root));
  const all = [...new Set([...found, ...found.flatMap((it) => submodulesIn(join(it, "modules")))])].filter(writable);
  return [
    ...shared.map((path): Mount => ({ path, view: "writable" })),
    ...all.slice(0, LIMITS.guardedRepositories).flatMap(guardsOf),
  ];
}

/** The files that the guarded git folders among `mounts` do not have, and must not gain. */
export function absentRedirects(mounts: Mount[]): string[] {
  return mounts.filter(({ view }) => view === "pinned")
    .flatMap(({ path }) => REDIRECTS.map((name) => join(path, name))).filter((path) => !realTarget(path));
}
