import { basename, join, relative, sep } from "node:path";
import { decideRead } from "../../policy/decide.ts";
import type { Scope } from "../../policy/scope.ts";
import { loadConditions } from "../../support/conditions/mod.ts";
import { isInside } from "../../support/files.ts";
import { entriesAt } from "../exact-paths.ts";
import { type Ignores, ignoresAt, ignoresWithin, isIgnored } from "./ignores.ts";
import { missingFile } from "./near-name.ts";

export interface Found {
  path: string;
  /** From the folder that is being walked, with `/` between. */
  name: string;
  isFile: boolean;
}

function slashed(from: string, path: string): string {
  return relative(from, path).replaceAll(sep, "/");
}

/**
 * The files under `root`, a level at a time, that `tools` could each be given unasked. Skips .git and what git
 * ignores, unless `root` itself is ignored. Follows no links. Nothing bounds its cost, so it is for jobs only.
 */
export async function* walk(root: string, tools: string[], scope: Scope): AsyncGenerator<Found> {
  const info = await Deno.stat(root).catch(() => null);
  if (info === null) throw await missingFile("file or folder", root, scope);
  if (scope.hasConditions) await loadConditions();
  const verdicts = (path: string): string[] => tools.map((tool) => decideRead(tool, path, scope).kind);
  // What the root needed a person for, that person has just allowed.
  const atRoot = verdicts(root);
  const open = (path: string): boolean =>
    verdicts(path).every((kind, at) => kind === "run" || (kind === "ask" && at === 0 && atRoot[0] === "ask"));
  if (!info.isDirectory) {
    if (!open(root)) throw new Error(`A rule keeps ${root} from being read this way.`);
    return yield { path: root, name: basename(root), isFile: info.isFile };
  }
  const queue: { folder: string; outer: Ignores | null }[] = [{ folder: root, outer: null }];
  for (const { folder, outer } of queue) {
    const ignores = await (outer ? ignoresWithin(folder, outer) : ignoresAt(folder, scope.workspace));
    const entries = await entriesAt(folder, Infinity).catch(() => []);
    for (const entry of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
      const path = join(folder, entry.name);
      if (entry.name === ".git" || isIgnored(ignores, entry.name, entry.isDirectory) || !open(path)) continue;
      if (entry.isDirectory) queue.push({ folder: path, outer: ignores });
      else yield { path, name: slashed(root, path), isFile: entry.isFile };
    }
  }
}

/** How a path is shown to the model: so that it can be handed straight to another tool. */
export function shown(path: string, { workspace }: Scope): string {
  return isInside(path, workspace) ? slashed(workspace, path) : path;
}
