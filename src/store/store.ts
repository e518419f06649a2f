import { type Actor, notFound } from "../contract/mod.ts";
import type { NewId } from "../support/ids.ts";
import { letOthersRun } from "../support/pace.ts";
import { BlobMissing } from "./blob-reader.ts";
import type { Change, ChangeWork, SessionChanges } from "./change.ts";
import { Changes, type Committed, type Target } from "./changes.ts";
import { Conflict, type Database, DatabaseUnavailable, type WriteOptions } from "./database.ts";
import { deleteMore } from "./deletion.ts";
import { undersideOf } from "./drivers/driver.ts";
import { Health } from "./health.ts";
import { LaterReads } from "./later-reads.ts";
import { Later, type ReadWork } from "./later.ts";
import { Remembered } from "./remembered.ts";
import type { Db } from "./schema.ts";
import { ANYTHING, type News, sessionTopic } from "./topics.ts";

const MOST_READ_TRIES = 5;

/** What a change left behind, told to listeners once it is on disk. */
export type Commit = Pick<Change, "session" | "events" | "requests" | "deleted" | "soonestTimer" | "knownTurn">;

/** The way to the tables, and the place to hear that they have changed. */
export class Store implements SessionChanges {
  /** Only a guess at the present, which a change confirms by its commit. */
  readonly remembered = new Remembered();
  readonly #beforeCommit: ((change: Change) => Promise<void>)[] = [];
  readonly #afterCommit: ((commit: Commit) => void)[] = [];
  readonly #afterWrite: ((seconds: number, error: unknown) => void)[] = [];
  readonly #elsewhere: ((news: News) => void)[] = [];
  #later: LaterReads | undefined;
  readonly #queuedReads = new Map<string, Promise<unknown>>();
  readonly #finishingReads = new Map<string, Promise<unknown>>();
  readonly #health: Health;
  readonly #changes: Changes;

  constructor(readonly database: Database, readonly newId: NewId) {
    this.#health = new Health(database);
    this.#changes = new Changes(database, newId, this.remembered);
  }

  /** Runs `work` on one view of committed data, and then what it leaves for later. It may be run again. */
  read<T>(work: ReadWork<T>): Promise<T> {
    return this.#read("read", work);
  }

  /** Like `read`, for work of one statement, or none. It saves the round trips of a transaction. */
  peek<T>(work: ReadWork<T>): Promise<T> {
    return this.#read("peek", work);
  }

  async #read<T>(how: "read" | "peek", work: ReadWork<T>, tries = 1): Promise<T> {
    try {
      const found = await this.database[how]((db) => {
        this.#later ??= new LaterReads(this.database, undersideOf(db).dialect);
        return work(db);
      });
      return found instanceof Later ? await this.#later!.finish(found) : found;
    } catch (error) {
      // A session has been deleted meanwhile, and the next read will not find it.
      if (error instanceof BlobMissing && tries < MOST_READ_TRIES) return await this.#read(how, work, tries + 1);
      throw error;
    }
  }

  /**
   * Like `read`, but callers with the same `key` share one read and its result. A read is joined only until it begins,
   * so each caller still sees every commit made before it asked. It waits for one of that key that is being finished.
   */
  sharedRead<T>(key: string, work: ReadWork<T>, how: "read" | "peek" = "read"): Promise<T> {
    const queued = this.#queuedReads.get(key);
    if (queued) return queued as Promise<T>;
    const dequeue = (reads: Map<string, Promise<unknown>>): void => void (reads.get(key) === read && reads.delete(key));
    const begin = (): Promise<T> =>
      this.#read(how, async (db) => {
        dequeue(this.#queuedReads);
        const found = await work(db);
        if (found instanceof Later) this.#finishingReads.set(key, read);
        return found;
      });
    const read: Promise<T> = Promise.resolve(this.#finishingReads.get(key)).then(begin, begin)
      .finally(() => [this.#queuedReads, this.#finishingReads].forEach(dequeue));
    this.#queuedReads.set(key, read);
    return read;
  }

  /** A write that touches no session's state. */
  write<T>(work: (db: Db, now: number) => Promise<T>, options?: WriteOptions<T>): Promise<T> {
    return this.#watched(() => this.database.write(work, options)).catch((error) => {
      throw error instanceof Conflict
        ? new DatabaseUnavailable("Another write came first. Try again.", { cause: error })
        : error;
    });
  }

  /** Throws unless the database can be read and written. */
  check(): Promise<void> {
    return this.#health.check();
  }

  async change<T>(id: string, work: ChangeWork<T>, actor?: Actor): Promise<T> {
    const done = await this.commit({ id, actor }, work);
    if (!done) throw notFound("session", id);
    return done.value;
  }

  async changeIfFree<T>(id: string, work: ChangeWork<T>): Promise<T | undefined> {
    return (await this.commit({ id, ifFree: true }, work))?.value;
  }

  /** The general form of those two. Undefined if the log is gone. */
  async commit<T>(target: Target, work: ChangeWork<T>): Promise<Committed<T> | undefined> {
    const withHooks = async (change: Change): Promise<T> => {
      const value = await work(change);
      if (change.events.length > 0 && !change.deleted) { for (const hook of this.#beforeCommit) await hook(change); }
      return value;
    };
    const done = await this.#watched(() => this.#changes.run(target, withHooks));
    if (!done) return undefined;
    for (const listener of this.#afterCommit) listener(done.change);
    // The log is gone whatever becomes of this, and the next sweep takes it up again.
    if (done.change.leftRows) await this.finishDeleting(target.id).catch(() => {});
    return done;
  }

  /** Deletes what is left of a deleted session, a batch in each commit. */
  async finishDeleting(sessionId: string): Promise<void> {
    while (await this.write((db) => deleteMore(db, sessionId), { topics: () => [] })) await letOthersRun();
  }

  /** Names the policy under which the changes from now on are made. */
  set policyHash(hash: string) {
    this.#changes.policyHash = hash;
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
    this.database.watch((news = ANYTHING) => {
      // This only saves the first tries that would fail.
      if (news !== ANYTHING) {
        for (const id of this.remembered.ids) if (news.has(sessionTopic(id))) this.remembered.forget(id);
      }
      for (const each of this.#elsewhere) each(news);
    });
  }

  async #watched<T>(write: () => Promise<T>): Promise<T> {
    const began = performance.now();
    let failure: unknown = null;
    try {
      return await write();
    } catch (error) {
      failure = error;
      this.#health.noteFailedWrite(error);
      throw error;
    } finally {
      for (const listener of this.#afterWrite) listener((performance.now() - began) / 1000, failure);
    }
  }
}
