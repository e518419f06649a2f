import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Store } from "../../store/store.ts";
import { revertedTurnIds } from "../../store/turns.ts";
import { sleep } from "../../support/clock.ts";
import { namesIn, readJsonFile, unlessMissing, writeJsonFile } from "../../support/files.ts";
import { type Log, messageOf } from "../../support/log.ts";
import type { Host } from "../host.ts";
import { Archive, type FileStep } from "./archive.ts";

const LOCK_RETRY_MS = 25;

/** A revert that is under way. It is on disk before the first file is touched. */
interface Journal {
  turn_id: string;
  workspace: string;
  steps: FileStep[];
}

/**
 * The snapshots of all sessions, and the reverts that are under way. A revert has happened once the commit that marks
 * its turn has. Whoever finds a journal with no such mark, and no holder of the session's lock, puts the files back as
 * the turn left them. So a revert is whole or not at all, whenever its server dies.
 */
export class Snapshots {
  readonly #journals: string;

  constructor(private readonly host: Host, private readonly store: Store, private readonly log: Log) {
    this.#journals = join(host.registryFolder, "reverts");
  }

  archiveOf(sessionId: string): Archive {
    return new Archive(join(this.host.folders(sessionId).spool, "snapshots"));
  }

  /** Settles the reverts that a crash interrupted. */
  async start(): Promise<void> {
    try {
      for (const name of namesIn(this.#journals)) if (!name.includes(".")) await this.settle(name);
    } catch (error) {
      this.log("warn", "interrupted reverts not looked for", { error: messageOf(error) });
    }
  }

  /** Returns once no revert of the session is half done. One that cannot be settled now is tried again next time. */
  async settle(sessionId: string): Promise<void> {
    if (!existsSync(this.#journalOf(sessionId))) return;
    try {
      if (!existsSync(this.archiveOf(sessionId).folder)) return this.#forget(sessionId);
      using _lock = await this.lock(sessionId);
    } catch (error) {
      this.log("warn", "interrupted revert not settled", { session_id: sessionId, error: messageOf(error) });
    }
  }

  /** Keeps out other reverts of the session, by any server on this machine. A half-done one is settled first. */
  async lock(sessionId: string): Promise<Disposable> {
    const archive = this.archiveOf(sessionId);
    Deno.mkdirSync(archive.folder, { recursive: true, mode: 0o700 });
    using held = new DisposableStack();
    const file = held.use(Deno.openSync(archive.path("lock"), { create: true, write: true }));
    while (!file.tryLockSync(true)) await sleep(LOCK_RETRY_MS);
    await this.#settleLocked(sessionId);
    return held.move();
  }

  /** Undoes the journal's steps, and then calls `commit`, which must mark the turn. Only for the lock's holder. */
  async revert(sessionId: string, journal: Journal, commit: () => Promise<void>): Promise<void> {
    const { undo } = await import("./restore.ts");
    Deno.mkdirSync(this.#journals, { recursive: true, mode: 0o700 });
    writeJsonFile(this.#journalOf(sessionId), journal, { flush: true });
    try {
      await undo(journal.workspace, journal.steps, this.archiveOf(sessionId));
    } catch (error) {
      await this.#rollBack(sessionId, journal);
      throw error;
    }
    try {
      await commit();
    } catch (error) {
      // A commit that reports a failure may have been stored all the same, so the database is asked.
      await this.#settleLocked(sessionId);
      throw error;
    }
    this.#forget(sessionId);
  }

  async #settleLocked(sessionId: string): Promise<void> {
    const journal = readJsonFile<Journal>(this.#journalOf(sessionId));
    if (!journal) return;
    const reverted = await this.store.read((db) => revertedTurnIds(db, sessionId));
    if (reverted.includes(journal.turn_id)) this.#forget(sessionId);
    else await this.#rollBack(sessionId, journal);
  }

  async #rollBack(sessionId: string, { workspace, steps }: Journal): Promise<void> {
    await (await import("./restore.ts")).redo(workspace, steps, this.archiveOf(sessionId));
    this.#forget(sessionId);
  }

  #forget(sessionId: string): void {
    unlessMissing(() => Deno.removeSync(this.#journalOf(sessionId)));
  }

  #journalOf(sessionId: string): string {
    return join(this.#journals, sessionId);
  }
}
