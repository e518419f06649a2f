import { existsSync } from "node:fs";
import { join } from "node:path";
import { LIMITS, type Omission } from "../../contract/mod.ts";
import { namesIn, readJsonFile, writeJsonFile } from "../../support/files.ts";
import { freeBytes } from "../../support/resources.ts";
import { contentId, type Version } from "./version.ts";

/** What a file or an entry of a record is taken to cost at least. */
const BLOCK_BYTES = 4096;

export interface FileStep {
  path: string;
  before: Version | null;
  after: Version | null;
}

/** What one run of a call did to the workspace. */
export interface CallRecord {
  steps: FileStep[];
  omitted: Omission[];
}

export class NoRoom extends Error {
  override readonly name = "NoRoom";
}

/**
 * The folder in which a session's snapshots are kept: `contents/ID` for each version of a file, and `turns/TURN/RUN`
 * for each call that changed something. It is made when first written to.
 */
export class Archive {
  #usedBytes: number | undefined;

  constructor(readonly folder: string) {}

  path(name: string): string {
    return join(this.folder, name);
  }

  read<T>(name: string): T | null {
    return readJsonFile<T>(this.path(name));
  }

  write(name: string, value: unknown): void {
    Deno.mkdirSync(join(this.path(name), ".."), { recursive: true, mode: 0o700 });
    writeJsonFile(this.path(name), value);
  }

  hasContent(id: string): boolean {
    return existsSync(this.path(`contents/${id}`));
  }

  async saveContent(id: string, bytes: Uint8Array): Promise<void> {
    if (this.hasContent(id)) return;
    Deno.mkdirSync(this.path("contents"), { recursive: true, mode: 0o700 });
    this.#spend(Math.max(BLOCK_BYTES, bytes.length));
    const path = this.path(`contents/${id}`);
    await Deno.writeFile(`${path}.new`, bytes, { mode: 0o600 });
    Deno.renameSync(`${path}.new`, path);
  }

  /** Null if it is gone or damaged. Snapshots are not synced, so a power cut can do that. */
  async content(id: string): Promise<Uint8Array | null> {
    const bytes = this.hasContent(id) ? await Deno.readFile(this.path(`contents/${id}`)) : null;
    return bytes && await contentId(bytes) === id ? bytes : null;
  }

  /** Call after saving contents. */
  saveUsage(): void {
    if (this.#usedBytes !== undefined) this.write("used", this.#usedBytes);
  }

  hasRecord(turnId: string, runId: string): boolean {
    return existsSync(this.path(`turns/${turnId}/${runId}`));
  }

  saveRecord(turnId: string, runId: string, { steps, omitted }: CallRecord): void {
    if (steps.length === 0 && omitted.length === 0) return;
    if (steps.length > 0) this.#spend(steps.length * BLOCK_BYTES);
    this.write(`turns/${turnId}/${runId}`, { steps, omitted: omitted.slice(0, LIMITS.omittedChanges) });
  }

  /** The records of some turns, in the order in which the calls ran. */
  async *records(wanted: (turnId: string) => boolean): AsyncGenerator<CallRecord> {
    const runs = namesIn(this.path("turns")).filter(wanted).flatMap((turnId) =>
      namesIn(this.path(`turns/${turnId}`)).filter((name) => !name.includes(".")).map((runId) => ({ turnId, runId }))
    );
    for (const { turnId, runId } of runs.sort((a, b) => a.runId < b.runId ? -1 : 1)) {
      const text = await Deno.readTextFile(this.path(`turns/${turnId}/${runId}`));
      yield text ? JSON.parse(text) : { steps: [], omitted: [{ path: null, reason: "A snapshot is damaged." }] };
    }
  }

  #spend(bytes: number): void {
    this.#usedBytes ??= this.read<number>("used") ?? 0;
    if (this.#usedBytes + bytes > LIMITS.snapshotBytes) {
      throw new NoRoom(`the session's snapshots have reached their limit of ${LIMITS.snapshotBytes >> 20} MB`);
    }
    if (freeBytes(this.folder) - bytes < LIMITS.databaseReserveBytes) {
      throw new NoRoom("the disk that holds Holdpoint's state folder is nearly full");
    }
    this.#usedBytes += bytes;
  }
}
