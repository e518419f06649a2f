import { join } from "node:path";

/** Ways to look at files that a command may have made anything of, where any failure just means "not that". */

function attempt<T>(look: () => T): T | null {
  try {
    return look();
  } catch {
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

export function subfolders(folder: string): string[] {
  const entries = attempt(() => [...Deno.readDirSync(folder)]) ?? [];
  return entries.filter(({ isDirectory }) => isDirectory).map(({ name }) => join(folder, name));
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
