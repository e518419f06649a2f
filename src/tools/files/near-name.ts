import { basename, dirname, join, parse } from "node:path";
import { decideRead } from "../../policy/decide.ts";
import type { Scope } from "../../policy/scope.ts";
import { editDistance } from "../../support/text.ts";
import { entriesAt } from "../exact-paths.ts";

/** How many entries of a folder are looked at, and the longest name that is compared letter by letter. */
const ENTRIES = 2000;
const NAME_CHARS = 64;

/** Without the differences that cannot be seen, or that a model does not reproduce. */
function plain(name: string): string {
  return name.normalize("NFKC").toLowerCase().replace(/[‘’]/g, "'");
}

/** How far `name` is from `wanted`, or Infinity if it is too far to be what was meant. */
function distance(wanted: string, name: string): number {
  if (wanted === name) return 0;
  const tolerance = wanted.length < 8 ? 1 : 2;
  const comparable = wanted.length <= NAME_CHARS && Math.abs(wanted.length - name.length) <= tolerance;
  const edits = comparable ? editDistance(wanted, name) : Infinity;
  if (edits <= tolerance) return edits;
  return parse(wanted).name === parse(name).name ? tolerance + 1 : Infinity;
}

function isReadable(path: string, scope: Scope): boolean {
  return ["list_files", "read_file"].every((tool) => decideRead(tool, path, scope).kind === "run");
}

/** The path that exists and is nearly `path`. It names nothing that the session could not list and read unasked. */
async function nearPath(path: string, scope: Scope): Promise<string | null> {
  const info = await Deno.lstat(path).catch(() => null);
  if (info) return info.isSymlink ? null : path;
  const folder = await nearPath(dirname(path), scope);
  if (!folder || !isReadable(folder, scope)) return null;
  const wanted = plain(basename(path));
  let best: { path: string | null; distance: number } = { path: null, distance: Infinity };
  for (const { name, isSymlink } of await entriesAt(folder, ENTRIES)) {
    const candidate = { path: join(folder, name), distance: distance(wanted, plain(name)) };
    if (candidate.distance < best.distance && !isSymlink && isReadable(candidate.path, scope)) best = candidate;
  }
  return best.path;
}

/** The error for a path with nothing at it, which offers a near name if there is one. */
export async function missingFile(what: string, path: string, scope: Scope, advice = ""): Promise<Error> {
  const near = await nearPath(path, scope).catch(() => null);
  const offer = near && near !== path ? ` Did you mean ${near}?` : "";
  return new Error(`There is no ${what} ${path}.${offer}${advice && ` ${advice}`}`);
}
