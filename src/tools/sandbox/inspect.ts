import { join } from "node:path";
import { isShortage } from "../../support/resources.ts";

/**
 * Ways to look at files that a command may have made anything of, where a failure just means "not that". A shortage of
 * descriptors says nothing of the file, and must not leave it unguarded, so that is thrown.
 */

function attempt<T>(look: () => T): T | null {
  try {
    return look();
  } catch (error) {
    if (isShortage(error)) throw error;
    return null;
  }
}

/** What is at `path`, if it gets there through no link. Bubblewrap would follow one, to wherever it led. */
export function realEntry(path: string): Deno.FileInfo | null {
  return attempt(() => Deno.realPathSync(path) === path ? Deno.lstatSync(path) : null);
}

export function realTarget(path: string): string | null {
  return attempt(() => Deno.realPathSync(path));
}

function entriesOf(folder: string, kind: "isDirectory" | "isSymlink"): string[] {
  const entries = attempt(() => [...Deno.readDirSync(folder)]) ?? [];
  return entries.filter((entry) => entry[kind]).map(({ name }) => join(folder, name));
}

export function subfolders(folder: string): string[] {
  return entriesOf(folder, "isDirectory");
}

export function linksIn(folder: string): string[] {
  return entriesOf(folder, "isSymlink");
}

/** The text of a small, regular file; otherwise "". */
export function smallText(path: string): string {
  const info = realEntry(path);
  return (info?.isFile && info.size <= 65_536 && attempt(() => Deno.readTextFileSync(path))) || "";
}

/** The Unix sockets that programs on this machine have open. A read-only mount does not keep anyone from them. */
export function hostSockets(): string[] {
  const table = attempt(() => Deno.readTextFileSync("/proc/net/unix")) ?? "";
  const named = new Set([...table.matchAll(/^\S+(?: +\S+){6} (\/(?!run\/|proc\/).*)$/gm)].map(([, path]) => path!));
  return [...named].flatMap((path) => realTarget(path) ?? []).filter((path) => realEntry(path)?.isSocket);
}
