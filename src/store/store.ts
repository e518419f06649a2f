import { type Actor, notFound } from "../contract/mod.ts";
import type { NewId } from "../support/ids.ts";
import { letOthersRun } from "../support/pace.ts";
import { appendAudit } from "./audit.ts";
import { Change, type ChangeWork, type SessionChanges } from "./change.ts";
import type { Database, PeerWatcher, WriteOptions } from "./database.ts";
import { deleteMore } from "./deletion.ts";
import { Health } from "./health.ts";
import { ReadQueue, RunAgain } from "./large-reads.ts";
import type { SessionRow } from "./rows.ts";
import type { Db } from "./schema.ts";
import { findSession, lockSession } from "./sessions.ts";
import { ANYTHING, type News } from "./topics.ts";

/** What a change left behind, told to listeners once it is on disk. */
export type Commit = Pick<
  Change,
  "session" | "events" | "deleted" | "inboxRevised" | "changedInboxes" | "soonestTimer"
>;

/** The way to the tables, and the place to hear that they have changed. */
export class Store implements SessionChanges {
  readonly #beforeCommit: ((change: Change) => Promise<void>)[] = [];
  readonly #afterCommit: ((commit: Commit) => void)[] = [];
  readonly #afterWrite: ((seconds: number, error: unknown) => void)[] = [];
  readonly #elsewhere: ((news: News) => void)[] = [];
  readonly #reads: ReadQueue;
  readonly #queuedReads = new Map<string, Promise<unknown>>();
  readonly #health: Health;

  constructor(readonly database: Database, readonly newId: NewId, private readonly peers?: PeerWatcher) {
    this.#health = new Health(database);
    this.#reads = new ReadQueue(database);
  }

  /** Runs `work` on one view of committed data. It may be run again, so it must change nothing. */
  read<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#reads.read(work);
  }

  /**
   * Like `read`, but callers with the same `key` share one read and its result. A read is joined only until its last
   * run begins, so each caller still sees every commit made before it asked.
   */
  sharedRead<T>(key: string, work: (db: Db) => Promise<T>): Promise<T> {
    const queued = this.#queuedReads.get(key);
    if (queued) return queued as Promise<T>;
    const dequeue = (): void => {
      if (this.#queuedReads.get(key) === read) this.#queuedReads.delete(key);
    };
    const read: Promise<T> = Promise.resolve().then(() =>
      this.read(async (db) => {
        dequeue();
        try {
          return await work(db);
        } catch (error) {
          if (error instanceof RunAgain && !this.#queuedReads.has(key)) this.#queuedReads.set(key, read);
          throw error;
        }
      })
    ).finally(dequeue);
    this.#queuedReads.set(key, read);
    return read;
  }

  /** A write that touches no session's state. */
  async write<T>(work: (db: Db, now: number) => Promise<T>, options?: WriteOptions<T>): Promise<T> {
    const began = performance.now();
    let failure: unknown = null;
    try {
      return await this.database.write(work, options);
    } catch (error) {
      failure = error;
      this.#health.noteFailedWrite(error);
      throw error;
    } finally {
      for (const listener of this.#afterWrite) listener((performance.now() - began) / 1000, failure);
    }
  }

  /** Throws unless the database can be read and written. */
  check(): Promise<void> {
    return this.#health.check();
  }

  async change<T>(sessionId: string, work: ChangeWork<T>, actor?: Actor): Promise<T> {
    const done = await this.#change((db) => this.#lock(db, sessionId, false), work, { actor });
    if (!done) throw notFound("session", sessionId);
    return done.value;
  }

  /** A `patient` change may wait a moment, to share its commit. It must open and close no request, and audit nothing. */
  async changeIfFree<T>(sessionId: string, work: ChangeWork<T>, { patient = false } = {}): Promise<T | undefined> {
    return (await this.#change((db) => this.#lock(db, sessionId, true), work, { patient }))?.value;
  }

  /** Changes the session that `open` finds and locks, or creates. If `work` throws, it is not created either. */
  async openAndChange<T>(
    open: (db: Db, now: number) => Promise<SessionRow>,
    work: ChangeWork<T>,
    actor?: Actor,
  ): Promise<T> {
    return (await this.#change(open, work, { actor }))!.value;
  }

  /** Deletes what is left of a deleted session, a batch in each commit. */
  async finishDeleting(sessionId: string): Promise<void> {
    while (await this.write((db) => deleteMore(db, sessionId), { topics: () => [] })) await letOthersRun();
  }

  /** `hook` adds its own rows to every change that has events. */
  beforeCommit(hook: (change: Change) => Promise<void>): void {
    this.#beforeCommit.push(hook);
  }

  afterCommit(listener: (commit: Commit) => void): void {
    this.#afterCommit.push(listener);
  }

  /** `listener` is told how long each write took, and its error or null. */
  afterWrite(listener: (seconds: number, error: unknown) => void): void {
    this.#afterWrite.push(listener);
  }

  /** `look` is called when another process may have committed. */
  afterCommitElsewhere(look: (news: News) => void): void {
    if (this.#elsewhere.push(look) > 1) return;
    this.database.watch((news = ANYTHING) => this.#elsewhere.forEach((each) => each(news)), this.peers);
  }

  #lock(db: Db, sessionId: string, skipLocked: boolean): Promise<SessionRow | undefined> {
    return this.database.locksRows ? lockSession(db, sessionId, skipLocked) : findSession(db, sessionId);
  }

  async #change<T>(
    lock: (db: Db, now: number) => Promise<SessionRow | undefined>,
    work: ChangeWork<T>,
    { actor, patient }: { actor?: Actor; patient?: boolean },
  ): Promise<{ value: T } | undefined> {
    const done = await this.write(async (db, now) => {
      const session = await lock(db, now);
      if (!session) return undefined;
      const change = new Change(db, now, this.newId, session, actor);
      const value = await work(change);
      await change.flush();
      if (change.events.length > 0) {
        for (const hook of this.#beforeCommit) await hook(change);
      }
      await appendAudit(db, now, change.auditEntries);
      return { value, change };
    }, { patient, topics: (done) => done?.change.topics ?? [] });
    if (!done) return undefined;
    for (const listener of done.change.commitListeners) listener();
    for (const listener of this.#afterCommit) listener(done.change);
    // The session is gone whatever becomes of this, and the next sweep takes it up again.
    if (done.change.leftRows) await this.finishDeleting(done.change.session.id).catch(() => {});
    return done;
  }
}
