/** The files that a call of Claude Code or Codex names. */
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { expandHome } from "../../support/files.ts";
import { textOrNone, type ToolCall } from "./input.ts";

/** As many as Linux follows. */
const MOST_LINKS = 40;

/** Where an absolute path leads. A write through a link to nothing makes that file, so such a link is followed too. */
export function followLinks(path: string, linksLeft = MOST_LINKS): string {
  const missing: string[] = [];
  try {
    for (let part = path; part !== dirname(part); part = dirname(part)) {
      if (existsSync(part)) return join(Deno.realPathSync(part), ...missing);
      const target = linksLeft > 0 && targetOf(part);
      if (target) return followLinks(resolve(Deno.realPathSync(dirname(part)), target, ...missing), linksLeft - 1);
      missing.unshift(basename(part));
    }
  } catch { /* It leads to no file, as /dev/stderr does when that is a pipe. */ }
  return path;
}

function targetOf(path: string): string | null {
  try {
    return Deno.readLinkSync(path);
  } catch {
    return null;
  }
}

/** A line of Codex's patch that names a file: how it begins, and the file. */
const PATCHED_FILE = /^([ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): )(.+)$/gm;

/** The patch, with the real path of each file that it names through a link. */
export function withRealPaths(patch: string, cwd = "."): string {
  return patch.replace(PATCHED_FILE, (line, start: string, file: string) => {
    const path = resolve(cwd, expandHome(file.trim()));
    const real = followLinks(path);
    return real === path ? line : start + real;
  });
}

/** The files that a call of one of the agents' editing tools would change. */
export function editedFiles({ tool, input }: ToolCall, cwd = "."): string[] {
  const patch = tool === "apply_patch" ? textOrNone(input.command) ?? "" : "";
  const patched = patch.matchAll(PATCHED_FILE).map(([, , file]) => file!.trim());
  const isEdit = ["Write", "Edit", "MultiEdit", "NotebookEdit"].includes(tool);
  const edited = isEdit ? textOrNone(input.file_path ?? input.notebook_path) ?? [] : [];
  return [...patched].concat(edited).map((path) => resolve(cwd, expandHome(path)));
}

/** The real path of what one of Claude Code's reading tools would read, where the call spells it otherwise. */
export function realPathRead({ tool, input }: ToolCall, cwd = "."): string | undefined {
  if (!["Read", "Grep", "Glob"].includes(tool)) return undefined;
  const given = textOrNone(input.file_path ?? input.path) ?? ".";
  const real = followLinks(resolve(cwd, expandHome(given)));
  return real === resolve(cwd, given) ? undefined : real;
}
