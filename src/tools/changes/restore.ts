import { lstatSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { LIMITS, Problem } from "../../contract/mod.ts";
import { isInside } from "../../support/files.ts";
import { inSlices } from "../../support/pace.ts";
import { holdFolder, withEntry } from "../exact-paths.ts";
import { draftOf } from "../files/file-content.ts";
import type { Archive, FileStep } from "./archive.ts";
import type { NetChange } from "./net-changes.ts";
import {
  fileInfo,
  holds,
  isRealFolder,
  readVersion,
  sameVersion,
  signatureOf,
  TOO_LARGE,
  type Version,
} from "./version.ts";

/** Names the drafts. It is always the same, so that those which a crash left are found. */
const DRAFT = "revert";

export function changedSince(paths: string[]): Problem {
  const others = paths.length > 1 ? ` (and ${paths.length - 1} more)` : "";
  const detail = `${paths[0]}${others} has changed since the turn wrote it, so nothing was reverted. ` +
    "Revert later turns first, or undo that change by hand.";
  return new Problem(409, "changed_since", detail, { path: paths[0], paths: paths.slice(0, LIMITS.omittedChanges) });
}

/** Whether a file can be made at `path`, once `removed` are gone, without going through a link or replacing anything. */
function hasRoom(path: string, workspace: string, removed: Set<string>): boolean {
  let nearest = path;
  while (!isRealFolder(dirname(nearest))) nearest = dirname(nearest);
  if (nearest === workspace || !isInside(nearest, workspace)) return false;
  const info = lstatSync(nearest, { throwIfNoEntry: false });
  if (!info || removed.has(nearest)) return true;
  // A folder goes with the last of its files. If it has others, the revert finds that out and is undone.
  return nearest === path && info.isDirectory() && [...removed].some((it) => isInside(it, path));
}

/** The steps that are to be undone. Throws if that would lose anything. Changes nothing. */
export async function planRevert(workspace: string, files: NetChange[], archive: Archive): Promise<FileStep[]> {
  const removed = new Set(files.filter(({ status }) => status === "added").map(({ path }) => join(workspace, path)));
  const plan: FileStep[] = [];
  const conflicts: string[] = [];
  for await (const { path, steps } of inSlices(files)) {
    const [step, full] = [steps[0]!, join(workspace, path)];
    const read = await readVersion(full);
    const now = read === TOO_LARGE ? read : read?.version ?? null;
    if (now !== TOO_LARGE && sameVersion(now, step.before)) continue;
    // With several steps, what someone else wrote between them is in the file.
    const untouched = now !== TOO_LARGE && steps.length === 1 && sameVersion(now, step.after);
    if (!untouched || (now === null && !hasRoom(full, workspace, removed))) conflicts.push(path);
    else plan.push(step);
  }
  if (conflicts.length > 0) throw changedSince(conflicts);
  for (const { path, before, after } of plan) {
    for (const { id } of [before ?? [], after ?? []].flat()) {
      if (await archive.content(id)) continue;
      throw new Problem(409, "snapshot_lost", `The snapshot of ${path} is damaged, so nothing was reverted.`, { path });
    }
  }
  return plan;
}

/** Makes the missing folders of `path` one by one. False if a link or a file is in the way. */
function makeFolders(folder: string, workspace: string): boolean {
  if (isRealFolder(folder)) return true;
  if (folder === workspace || !makeFolders(dirname(folder), workspace)) return false;
  if (lstatSync(folder, { throwIfNoEntry: false })) return false;
  withEntry(folder, Deno.mkdirSync);
  return true;
}

function removeEmptyFolders(folder: string, workspace: string): void {
  try {
    for (; folder !== workspace && isRealFolder(folder); folder = dirname(folder)) withEntry(folder, Deno.removeSync);
  } catch { /* It has other files. */ }
}

function removeDraft(path: string): void {
  const draft = draftOf(path, DRAFT);
  if (fileInfo(draft)) withEntry(draft, Deno.removeSync);
}

/** A file that stays of its kind keeps the permissions that it has now, and any file its owner. */
async function writeDraft(path: string, { kind, permissions }: Version, bytes: Uint8Array): Promise<void> {
  using folder = holdFolder(dirname(path));
  const draft = draftOf(join(folder.path, basename(path)), DRAFT);
  if (kind === "link") return Deno.symlinkSync(new TextDecoder().decode(bytes), draft);
  const old = fileInfo(path);
  const sameKind = old?.isFile() && Boolean(old.mode & 0o100n) === (kind === "executable");
  const exact = sameKind ? Number(old!.mode) & 0o777 : permissions;
  const mode = exact ?? (kind === "executable" ? 0o777 : 0o666);
  const file = await open(draft, "wx", mode);
  try {
    await file.writeFile(bytes);
    if (exact !== undefined) await file.chmod(exact);
    if (old) await file.chown(Number(old.uid), Number(old.gid)).catch(() => {}); // Only root may give a file away.
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Replaces one file in one step. False, with nothing done, unless it holds `from`. */
async function replace(
  workspace: string,
  name: string,
  from: Version | null,
  to: Version | null,
  archive: Archive,
): Promise<boolean> {
  const path = join(workspace, name);
  removeDraft(path);
  const seen = fileInfo(path);
  if (!await holds(path, from)) return false;
  const untouched = (): boolean => {
    const now = fileInfo(path);
    return (now && signatureOf(now)) === (seen && signatureOf(seen)) && isRealFolder(dirname(path));
  };
  if (to === null) {
    if (!untouched()) return false;
    withEntry(path, Deno.removeSync);
    removeEmptyFolders(dirname(path), workspace);
    return true;
  }
  const bytes = await archive.content(to.id);
  if (!bytes) throw new Error(`The snapshot of ${name} is damaged.`);
  if (!makeFolders(dirname(path), workspace)) return false;
  try {
    await writeDraft(path, to, bytes);
    if (!untouched() || (!seen && lstatSync(path, { throwIfNoEntry: false }))) return false;
    withEntry(path, (held) => Deno.renameSync(draftOf(held, DRAFT), held));
    return true;
  } finally {
    removeDraft(path);
  }
}

/** Removals come first, since a file may stand where a folder is to be, or the reverse. */
function removalsFirst(steps: FileStep[], goal: "before" | "after"): FileStep[] {
  return [...steps.filter((step) => step[goal] === null), ...steps.filter((step) => step[goal] !== null)];
}

/** Puts back what the files held before the steps. If it throws, some may have been: call `redo`. */
export async function undo(workspace: string, steps: FileStep[], archive: Archive): Promise<void> {
  for await (const { path, before, after } of inSlices(removalsFirst(steps, "before"))) {
    if (!await replace(workspace, path, after, before, archive)) throw changedSince([path]);
  }
}

/** Takes back as much of `undo` as was done. A file that someone has changed meanwhile is left. Safe to repeat. */
export async function redo(workspace: string, steps: FileStep[], archive: Archive): Promise<void> {
  const errors: unknown[] = [];
  for await (const { path, before, after } of inSlices(removalsFirst(steps, "after"))) {
    await replace(workspace, path, before, after, archive).catch((error) => errors.push(error));
  }
  if (errors.length > 0) throw errors[0];
}
