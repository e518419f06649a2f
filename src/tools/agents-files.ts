/** The files in which a project tells agents how to work: AGENTS.md, or CLAUDE.md in a folder that has none. */
import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { LIMITS } from "../contract/mod.ts";
import { decideRead } from "../policy/decide.ts";
import type { Scope } from "../policy/scope.ts";
import { isInside } from "../support/files.ts";
import { messageOf } from "../support/log.ts";
import { headAndTail } from "../support/text.ts";
import { readBytes } from "./files/file-content.ts";
import { realPath } from "./paths.ts";

export interface AgentsFile {
  /** Relative to the workspace. */
  name: string;
  text: string;
}

const NAMES = ["AGENTS.md", "CLAUDE.md"];
const LINK_NEEDS_APPROVAL = "(It is a link to a file that only the user can let you read. To ask, call read_file.)";

/** A link must not carry into the prompt a file that the agent could not read unasked. */
async function textOf(named: string, scope: Scope): Promise<string | null> {
  try {
    const path = realPath("/", named);
    const verdict = decideRead("read_file", path, scope);
    if (verdict.kind === "refuse") return null;
    if (verdict.kind === "ask" && path !== named) return LINK_NEEDS_APPROVAL;
    const bytes = await readBytes(path);
    if (bytes === null) return null;
    const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
    const text = legacyHookDecode(bytes, isUtf8(bytes) ? "utf-8" : "windows-1252");
    return headAndTail(text.trim(), LIMITS.agentsFileChars).replace(/\r\n?/g, "\n");
  } catch (error) {
    return `(It could not be read: ${messageOf(error)})`;
  }
}

/** Above the workspace, only the files of these names are opened, and so a link there can lead only to one of them. */
function scopeFor(folder: string, scope: Scope): Scope {
  if (isInside(folder, scope.workspace)) return scope;
  const opened = NAMES.map((name) => ({ kind: "folder" as const, path: join(folder, name), writable: false }));
  return { ...scope, grants: [...scope.grants, ...opened] };
}

/** The files of `folders`, outermost first. If there are too many, the innermost are kept. */
async function filesIn(folders: string[], scope: Scope): Promise<AgentsFile[]> {
  const paths = folders.flatMap((folder) => NAMES.map((name) => join(folder, name)).find(existsSync) ?? []);
  const files: AgentsFile[] = [];
  for (const path of paths.slice(-LIMITS.agentsFiles)) {
    const text = await textOf(path, scopeFor(dirname(path), scope));
    if (text) files.push({ name: relative(scope.workspace, path), text });
  }
  return files;
}

/** Each folder from `outer` down to `inner`, which lies in it. */
function foldersBetween(outer: string, inner: string): string[] {
  return inner === outer ? [outer] : [...foldersBetween(outer, dirname(inner)), inner];
}

/** Those from `root`, which is the repository's, down to the workspace. */
export function agentsFilesDownFrom(root: string | null, scope: Scope): Promise<AgentsFile[]> {
  return filesIn(foldersBetween(root ?? scope.workspace, scope.workspace), scope);
}

/** Those between the workspace and the file at `path`. An installed package's are not the project's word. */
export function agentsFilesAbove(path: string, scope: Scope): Promise<AgentsFile[]> {
  const { workspace } = scope;
  const folders = isInside(dirname(path), workspace) ? foldersBetween(workspace, dirname(path)).slice(1) : [];
  const isInstalled = (folder: string): boolean =>
    relative(workspace, folder).split(sep).some((name) => /^(node_modules|site-packages|vendor)$/.test(name));
  return filesIn(folders.filter((folder) => !isInstalled(folder)), scope);
}
