/**
 * What a command did in a git workspace. Before a session's first command, every file is hashed into an index of our
 * own, which is then left as it is. From then on, git says quickly which files differ from that index, and a snapshot
 * holds just those. What a file of the index held is fetched from the user's repository once a command has changed it.
 */
import { accessSync, constants, lstatSync, statSync } from "node:fs";
import { join } from "node:path";
import { umask } from "node:process";
import { LIMITS } from "../../contract/mod.ts";
import type { Scope } from "../../policy/scope.ts";
import { isInside } from "../../support/files.ts";
import { inSlices } from "../../support/pace.ts";
import type { Archive, CallRecord, FileStep } from "./archive.ts";
import type { GitWorkspace } from "./coverage.ts";
import { PrivateGit } from "./git.ts";
import { compare, REASONS, type Snapshot, takeSnapshot } from "./snapshot.ts";
import { contentId, fileInfo, type Version } from "./version.ts";

/** Holds the root for which the index was made, once it is whole. */
const INDEXED = "git/indexed";
const REINDEX_MS = 120_000;
const READ_BY_OTHERS = 0o044;

/** Whether git could give the file back as it is. It keeps no permissions, and a private file must stay private. */
function fitsIndex(path: string, usualBits: number): boolean {
  try {
    const info = lstatSync(path);
    if (!info.isFile() || info.size > LIMITS.snapshotFileBytes) return info.isSymbolicLink();
    if (info.uid !== Deno.uid()) accessSync(path, constants.R_OK);
    return (info.mode & (READ_BY_OTHERS | 0o400)) === (usualBits | 0o400);
  } catch {
    return false;
  }
}

export class CommandWatch {
  readonly #git: PrivateGit;
  /** What commands cannot see, such as a state folder inside the workspace, is nobody's change. */
  readonly #hidden: string[];

  constructor(
    private readonly place: GitWorkspace,
    private readonly archive: Archive,
    { closedPaths, credentialPaths, folders }: Scope,
    private readonly signal: AbortSignal,
  ) {
    this.#git = new PrivateGit(place, archive.path("git"), signal);
    this.#hidden = [...closedPaths, ...credentialPaths, ...Object.values(folders)]
      .filter((path) => isInside(path, place.workspace));
  }

  /** `earlier` is any earlier snapshot, which saves reading files again. */
  async before(earlier: Snapshot | undefined): Promise<Snapshot> {
    if (this.archive.read(INDEXED) === this.place.root) await this.#git.copyExcludes();
    else await this.#makeIndex();
    return (await this.#snapshot(earlier, [])).snapshot;
  }

  /** `began` is a file that was written just before the command started. */
  async after(before: Snapshot, began: string): Promise<CallRecord> {
    // The files of `before` are looked at even if the command has had git ignore them.
    const { snapshot, indexed } = await this.#snapshot(before, before.keys());
    const fromIndex: Snapshot = new Map([...indexed].map(([path, state]) => [path, { state }]));
    const { steps, omitted } = compare(new Map([...fromIndex, ...before]), snapshot);
    await this.#fetch(steps.flatMap(({ before }) => before ?? []));

    const beganAt = statSync(began, { bigint: true }).mtimeNs;
    const moved = new Set(steps.map(({ before }) => before?.id));
    const kept: FileStep[] = [];
    for await (const step of inSlices(steps, this.signal)) {
      const { path, before, after } = step;
      if (before && !this.archive.hasContent(before.id)) omitted.push({ path, reason: REASONS.notKept });
      // Deleting a file that has only come into sight, such as a .env that is no longer ignored, would lose it.
      else if (!before && !moved.has(after!.id) && this.#isOlder(path, beganAt)) {
        omitted.push({ path, reason: REASONS.unseen });
      } else kept.push(step);
    }
    return { steps: kept, omitted };
  }

  #isOlder(path: string, time: bigint): boolean {
    const info = fileInfo(join(this.place.workspace, path));
    return info !== null && (info.birthtimeNs || info.ctimeNs) < time;
  }

  #visible(paths: string[]): string[] {
    const { workspace } = this.place;
    if (this.#hidden.length === 0) return paths;
    return paths.filter((path) => !this.#hidden.some((folder) => isInside(`${workspace}/${path}`, folder)));
  }

  async #makeIndex(): Promise<void> {
    const git = this.#git;
    await git.create();
    await git.copyExcludes();
    const [paths, tracked] = await Promise.all([git.unindexed(), git.trackedButIgnored()]);
    // An agent can write the user's index, so its paths may lead anywhere.
    for await (const path of inSlices(tracked, this.signal)) {
      if (!path.split("/").includes("..") && fileInfo(join(this.place.workspace, path))) paths.push(path);
    }
    const usualBits = READ_BY_OTHERS & ~umask();
    const fitting: string[] = [];
    for await (const path of inSlices(this.#visible(paths), this.signal)) {
      if (fitsIndex(`${this.place.workspace}/${path}`, usualBits)) fitting.push(path);
    }
    await git.indexStored(fitting);
    this.archive.write(INDEXED, this.place.root);
  }

  async #snapshot(
    earlier: Snapshot | undefined,
    also: Iterable<string>,
  ): Promise<{ snapshot: Snapshot; indexed: Map<string, Version> }> {
    const [indexed, others] = await Promise.all([this.#git.touched(), this.#git.unindexed()]);
    const paths = new Set([...indexed.keys(), ...this.#visible(others), ...also]);
    if (paths.size > LIMITS.snapshotFiles) {
      // A new index mends this after a commit or a change of branch. It is costly, so it is not made for every command.
      const marker = this.archive.path(INDEXED);
      if (statSync(marker).mtimeMs < Date.now() - REINDEX_MS) Deno.removeSync(marker);
      throw new Error(`more than ${LIMITS.snapshotFiles} files are neither committed nor ignored`);
    }
    return { snapshot: await takeSnapshot(this.place.workspace, paths, this.archive, earlier, this.signal), indexed };
  }

  async #fetch(versions: Version[]): Promise<void> {
    const missing = [...new Set(versions.map(({ id }) => id))].filter((id) => !this.archive.hasContent(id));
    for await (const [id, bytes] of this.#git.contents(missing)) {
      // An agent can write the repository's objects too.
      if (await contentId(bytes) === id) await this.archive.saveContent(id, bytes);
    }
  }
}
