import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { whyClosed } from "../../policy/folders.ts";
import type { Scope } from "../../policy/scope.ts";
import { realPathOrSame } from "../real-paths.ts";
import { readBytes } from "./file-content.ts";

/**
 * What a repository's own files say about which files count. Git is not run to find out, since a repository's config
 * can make it run any program. Text has one character for each byte, as in gitignore.ts.
 */
export interface Repository {
  root: string;
  ignoresCase: boolean;
  /** The text of .git/info/exclude. */
  excludes: string;
  /** The paths in the index, and the folders above them. */
  tracked: Set<string>;
}

async function readOrEmpty(path: string): Promise<Buffer> {
  const bytes = await Deno.realPath(path).then(readBytes).catch(() => null) ?? new Uint8Array();
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

const HEADER_BYTES = 12;
const STAT_BYTES = 40;
const HAS_MORE_FLAGS = 0x4000;

/** The paths in an index of version 2, 3 or 4 (see gitformat-index). Of a damaged one, those before the damage. */
function* indexPaths(index: Buffer, hashBytes: number): Generator<string> {
  if (index.length < HEADER_BYTES || index.toString("latin1", 0, 4) !== "DIRC") return;
  const compressed = index.readUInt32BE(4) === 4;
  let path = "";
  let entry = HEADER_BYTES;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    const flagsAt = entry + STAT_BYTES + hashBytes;
    if (flagsAt + 2 > index.length) return;
    let at = flagsAt + (index.readUInt16BE(flagsAt) & HAS_MORE_FLAGS ? 4 : 2);
    // Version 4 says how much to drop from the end of the previous path, in seven bits to a byte.
    let dropped = path.length;
    if (compressed) {
      dropped = index[at]! & 0x7f;
      while (index[at++]! & 0x80) dropped = (dropped + 1) * 128 + (index[at]! & 0x7f);
    }
    const end = index.indexOf(0, at);
    if (end < 0) return;
    path = path.slice(0, path.length - dropped) + index.toString("latin1", at, end);
    yield path;
    entry = compressed ? end + 1 : entry + Math.ceil((end + 1 - entry) / 8) * 8;
  }
}

function withFolders(paths: Iterable<string>): Set<string> {
  const all = new Set<string>();
  for (let path of paths) {
    while (path !== "" && !all.has(path)) {
      all.add(path);
      path = path.slice(0, Math.max(0, path.lastIndexOf("/")));
    }
  }
  return all;
}

/** Where the .git in `root` leads. In a submodule or a linked worktree, it is a file that names a folder. */
export async function gitFolders(root: string): Promise<{ own: string; common: string }> {
  const named = /^gitdir: (.+)/.exec((await readOrEmpty(join(root, ".git"))).toString())?.[1];
  const own = resolve(root, named ?? ".git");
  return { own, common: resolve(own, (await readOrEmpty(join(own, "commondir"))).toString().trim()) };
}

/** The nearest folder at or above `folder` that has a .git. */
export function repositoryRootOf(folder: string): string | null {
  if (existsSync(join(folder, ".git"))) return folder;
  return folder === dirname(folder) ? null : repositoryRootOf(dirname(folder));
}

/** What is checked out, as in "on branch main". Null if HEAD does not say, as in a repository that uses reftable. */
export async function describeHead(root: string, scope: Scope): Promise<string | null> {
  const path = realPathOrSame(join((await gitFolders(root)).own, "HEAD"));
  if (whyClosed(path, scope)) return null;
  const head = (await readOrEmpty(path)).toString("utf8", 0, 300).trim();
  if (/^[0-9a-f]{40,64}$/.test(head)) return `detached at ${head.slice(0, 12)}`;
  const branch = /^ref: refs\/heads\/([^\s.]\S*)$/.exec(head)?.[1];
  return branch ? `on branch ${branch}` : null;
}

/** The repository whose .git is in `root`. */
export async function readRepository(root: string): Promise<Repository> {
  const { own, common } = await gitFolders(root);
  const config = (await readOrEmpty(join(common, "config"))).toString();
  const hashBytes = /^[ \t]*objectformat *= *sha256/im.test(config) ? 32 : 20;
  return {
    root,
    ignoresCase: /^[ \t]*ignorecase *= *true/im.test(config),
    excludes: (await readOrEmpty(join(common, "info/exclude"))).toString("latin1"),
    tracked: withFolders(indexPaths(await readOrEmpty(join(own, "index")), hashBytes)),
  };
}
