import { dirname, join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { LIMITS } from "../../contract/mod.ts";
import { decide } from "../../policy/decide.ts";
import { ifThere, isInside } from "../../support/files.ts";
import { readBytes } from "./file-content.ts";
import { type RunContext } from "../tool.ts";

export interface Found {
  path: string;
  /** From the folder that is being walked, with `/` between. */
  name: string;
  isFile: boolean;
}

type Ignores = { folder: string; rules: Ignore }[];

async function withIgnoresOf(folder: string, outer: Ignores): Promise<Ignores> {
  const bytes = await readBytes(join(folder, ".gitignore")).catch(() => null);
  const rules = bytes && ignore({ allowRelativePaths: true }).add(new TextDecoder().decode(bytes));
  return rules ? [...outer, { folder, rules }] : outer;
}

function slashed(from: string, path: string): string {
  return relative(from, path).replaceAll(sep, "/");
}

function isIgnored(ignores: Ignores, path: string, isFolder: boolean): boolean {
  for (const { folder, rules } of ignores.toReversed()) {
    const { ignored, unignored } = rules.test(slashed(folder, path) + (isFolder ? "/" : ""));
    if (ignored || unignored) return ignored;
  }
  return false;
}

async function ignoresAbove(root: string, workspace: string): Promise<Ignores> {
  if (root === workspace || !isInside(root, workspace)) return [];
  return await withIgnoresOf(dirname(root), await ignoresAbove(dirname(root), workspace));
}

/**
 * The files under `root`, a level at a time, that `tools` could each be given unasked. Skips .git and what
 * .gitignore names, unless `root` itself is ignored. Follows no links.
 */
export async function* walk(root: string, tools: string[], context: RunContext): AsyncGenerator<Found> {
  const info = ifThere(() => Deno.statSync(root));
  if (info === null) throw new Error(`There is no file or folder ${root}.`);
  const verdicts = (path: string): string[] =>
    tools.map((tool) => decide(tool, { effect: "read", path }, context).kind);
  // What the root needed a person for, that person has just allowed.
  const atRoot = verdicts(root);
  const open = (path: string): boolean =>
    verdicts(path).every((kind, at) => kind === "run" || (kind === "ask" && at === 0 && atRoot[0] === "ask"));
  if (!info.isDirectory) {
    if (!open(root)) throw new Error(`A rule keeps ${root} from being read this way.`);
    return yield { path: root, name: slashed(dirname(root), root), isFile: info.isFile };
  }
  const above = await ignoresAbove(root, context.workspace);
  const deadline = Date.now() + LIMITS.searchSeconds * 1000;
  const queue: [string, Ignores][] = [[root, isIgnored(above, root, true) ? [] : above]];
  for (const [folder, outer] of queue) {
    context.signal.throwIfAborted();
    if (Date.now() > deadline) throw new Error(`Gave up after ${LIMITS.searchSeconds} s. Name a smaller folder.`);
    const ignores = await withIgnoresOf(folder, outer);
    const entries = await Array.fromAsync(Deno.readDir(folder)).catch(() => []);
    for (const entry of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
      const path = join(folder, entry.name);
      if (entry.name === ".git" || isIgnored(ignores, path, entry.isDirectory) || !open(path)) continue;
      if (entry.isDirectory) queue.push([path, ignores]);
      else yield { path, name: slashed(root, path), isFile: entry.isFile };
    }
  }
}

/** How a path is shown to the model: so that it can be handed straight to another tool. */
export function shown(path: string, { workspace }: RunContext): string {
  return isInside(path, workspace) ? slashed(workspace, path) : path;
}
