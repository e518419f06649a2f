import { Buffer } from "node:buffer";
import { basename, dirname, join } from "node:path";
import { isInside } from "../../support/files.ts";
import { readBytes } from "./file-content.ts";
import { readRepository, type Repository, repositoryRootOf } from "./git-repository.ts";
import { type IgnorePattern, readIgnorePatterns } from "./gitignore.ts";

/** What git would leave out of one folder. */
export interface Ignores {
  repository: Repository | null;
  /** The way to the folder from the repository's root, or from where the search for .gitignore files began. */
  names: string[];
  /** The patterns of each file that applies, outermost first, with how many of `names` lead to that file. */
  files: { depth: number; patterns: IgnorePattern[] }[];
  /** The folder is itself ignored, so only what git tracks in it counts. */
  ignored: boolean;
}

const NONE: Ignores = { repository: null, names: [], files: [], ignored: false };

function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

function folded(text: string, repository: Repository | null): string {
  return repository?.ignoresCase ? text.toLowerCase() : text;
}

function entryAt(path: string): Promise<Deno.FileInfo | null> {
  return Deno.lstat(path).catch(() => null);
}

function matchesPatterns({ repository, names, files, ignored }: Ignores, name: string, isFolder: boolean): boolean {
  if (ignored) return true;
  const path = [...names, asBytes(name)].map((it) => folded(it, repository));
  for (const { depth, patterns } of files.toReversed()) {
    const below = path.slice(depth);
    const deciding = patterns.findLast((pattern) => pattern.matches(below, isFolder));
    if (deciding) return !deciding.negated;
  }
  return false;
}

/** Whether git leaves out the entry `name` of the folder. What it tracks counts, whatever the patterns say. */
export function isIgnored(ignores: Ignores, name: string, isFolder: boolean): boolean {
  const tracked = ignores.repository?.tracked.has([...ignores.names, asBytes(name)].join("/"));
  return !tracked && matchesPatterns(ignores, name, isFolder);
}

/** Adds what the folder itself holds: a repository, which starts afresh, and a .gitignore that is not a link. */
async function withOwnFiles(folder: string, ignores: Ignores): Promise<Ignores> {
  const path = join(folder, ".gitignore");
  const [git, gitignore] = await Promise.all([entryAt(join(folder, ".git")), entryAt(path)]);
  if (git) {
    const repository = await readRepository(folder);
    const patterns = readIgnorePatterns(folded(repository.excludes, repository));
    ignores = { ...NONE, repository, files: [{ depth: 0, patterns }] };
  }
  const bytes = gitignore?.isFile && await readBytes(path).catch(() => null);
  if (!bytes) return ignores;
  const patterns = readIgnorePatterns(folded(Buffer.from(bytes).toString("latin1"), ignores.repository));
  return { ...ignores, files: [...ignores.files, { depth: ignores.names.length, patterns }] };
}

/** The ignores of `folder`, given those of its parent. */
export function ignoresWithin(folder: string, outer: Ignores): Promise<Ignores> {
  const name = basename(folder);
  const names = [...outer.names, asBytes(name)];
  return withOwnFiles(folder, { ...outer, names, ignored: matchesPatterns(outer, name, true) });
}

/** The root of the repository that `folder` is in. Failing that the workspace, or a folder outside it itself. */
function topOf(folder: string, workspace: string): string {
  return repositoryRootOf(folder) ?? (isInside(folder, workspace) ? workspace : folder);
}

/** The ignores of the folder where a walk begins. One that is ignored was asked for all the same, so it starts afresh. */
export async function ignoresAt(root: string, workspace: string): Promise<Ignores> {
  const top = topOf(root, workspace);
  const descend = async (folder: string): Promise<Ignores> => {
    if (folder === top) return await withOwnFiles(folder, NONE);
    const ignores = await ignoresWithin(folder, await descend(dirname(folder)));
    return ignores.ignored ? await withOwnFiles(folder, NONE) : ignores;
  };
  return await descend(root);
}
