import { parsePatch, type StructuredPatchHunk } from "diff";
import type { Arguments } from "../../contract/mod.ts";

/** What a call does to one file. */
export interface FileChange {
  path: string;
  created: boolean;
  /** The changed parts, with some lines around them. */
  pieces: { before: string; after: string; line?: number }[];
  /** In Git's format. Null where the line numbers are not known. */
  patch: string | null;
}

function side({ lines }: StructuredPatchHunk, mark: "-" | "+"): string {
  const kept = (line: string, at: number): string => line.slice(1) + (lines[at + 1]?.startsWith("\\") ? "" : "\n");
  return lines.map((line, at) => line[0] === " " || line[0] === mark ? kept(line, at) : "").join("");
}

function gitQuoted(path: string): string {
  const escape = (char: string): string =>
    /["\\]/.test(char) ? `\\${char}` : `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const escaped = path.replace(/["\\]|[^ -~\u0080-\uffff]/g, escape);
  return escaped === path ? path : `"${escaped}"`;
}

function gitPatch(path: string, created: boolean, hunks: string): string {
  const name = gitQuoted(path);
  const from = created ? "new file mode 100644\n--- /dev/null" : `--- ${name}`;
  return `diff --git ${name} ${name}\n${from}\n+++ ${name}\n${hunks}`;
}

/** From a request's diff. Null if that was cut short, or has nothing to show. */
export function changeOfDiff(path: string, diff: string): FileChange | null {
  let hunks: StructuredPatchHunk[];
  try {
    hunks = parsePatch(diff)[0]?.hunks ?? [];
  } catch {
    return null;
  }
  if (hunks.length === 0 || hunks.some(({ oldStart }) => Number.isNaN(oldStart))) return null;
  const created = diff.startsWith("--- /dev/null");
  const pieces = hunks.map((hunk) => ({ before: side(hunk, "-"), after: side(hunk, "+"), line: hunk.newStart }));
  return { path, created, pieces, patch: gitPatch(path, created, diff.slice(diff.indexOf("\n@@") + 1)) };
}

/** For a call that nobody was asked about. The text that `write_file` replaced is not kept. */
export function changeOfArguments(path: string, args: Arguments, created: boolean): FileChange | null {
  const [before, after] = "content" in args ? ["", args.content] : [args.old_text, args.new_text];
  if (typeof before !== "string" || typeof after !== "string") return null;
  const lines = after.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const end = after.endsWith("\n") ? "" : "\n\\ No newline at end of file\n";
  const hunk = `@@ -0,0 +1,${lines.length} @@\n${lines.map((line) => `+${line}`).join("")}${end}`;
  return { path, created, pieces: [{ before, after }], patch: created && after ? gitPatch(path, true, hunk) : null };
}
