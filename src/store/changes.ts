/** How a change comes to be committed: what it starts from, and what is done when another came first. */
import type { Actor } from "../contract/mod.ts";
import type { NewId } from "../support/ids.ts";
import { restAfterLongStep } from "../support/pace.ts";
import type { BlobRef } from "./blob-format.ts";
import { BlobMissing } from "./blob-reader.ts";
import { BlobWriter, storeAhead } from "./blob-writer.ts";
import { Change, type ChangeWork, type Known } from "./change.ts";
import { Conflict, type Database, DatabaseUnavailable } from "./database.ts";
import { lockLog } from "./logs.ts";
import { recordWrites } from "./recording.ts";
import type { Remembered } from "./remembered.ts";
import type { SessionRow } from "./rows.ts";
import type { Db } from "./schema.ts";
import { findSession } from "./sessions.ts";

/** A try under the log's lock can still lose a race for a key, and the next then finds the winner. */
const MOST_TRIES = 4;

/** The log that a change is to. */
export interface Target {
  id: string;
  /** Makes its row, if it is to be stored by this change. */
  create?(now: number): SessionRow;
  /** Whether to give up, and not wait, if another process is changing it. */
  ifFree?: boolean;
  actor?: Actor;
  /** What the caller's own last change left. */
  known?: Known;
}

export interface Committed<T> {
  value: T;
  change: Change;
}

/**
 * The first try takes no lock and reads little: it starts from what this process's last change to the log left, and its
 * commit is guarded by the log's version. Where statements cost round trips, it is also worked out in no transaction,
 * and committed in one round trip. If the guard fails, the work is done again under the lock. A try that has more
 * blobs than one commit should hold is undone too: they are stored in commits of their own, and it is done again.
 */
export class Changes {
  /** How many changes to each log are under way here. */
  readonly #underWay = new Map<string, number>();
  policyHash: string | null = null;

  constructor(
    private readonly database: Database,
    private readonly newId: NewId,
    private readonly remembered: Remembered,
  ) {}

  /** Undefined if there is no such log. */
  async run<T>(target: Target, work: ChangeWork<T>): Promise<Committed<T> | undefined> {
    const { id } = target;
    const others = this.#underWay.get(id) ?? 0;
    this.#underWay.set(id, others + 1);
    try {
      const done = await this.#untilNoConflict(target, work, others === 0);
      done?.change.committed();
      if (done?.change.deleted === false) this.remembered.keep(done.change.known);
      else this.remembered.forget(id);
      return done;
    } finally {
      const left = this.#underWay.get(id)! - 1;
      if (left > 0) this.#underWay.set(id, left);
      else this.#underWay.delete(id);
    }
  }

  async #untilNoConflict<T>(target: Target, work: ChangeWork<T>, isAlone: boolean): Promise<Committed<T> | undefined> {
    const { database } = this;
    // Work that may be given up is about what other processes have done, or have failed to do.
    const known = isAlone && !target.ifFree ? this.remembered.log(target.id) ?? target.known : undefined;
    let ahead: Map<unknown, BlobRef> | undefined;
    for (let tries = 1;;) {
      const isFirst = tries === 1;
      let change: Change | undefined;
      const attempt = async (db: Db, now: number, isLocked: boolean): Promise<Committed<T> | undefined> => {
        const start = isFirst && known || await this.#read(db, now, target, isLocked);
        if (!start) return undefined;
        const context = { db, now, newId: this.newId, actor: target.actor ?? null, isNew: Boolean(target.create) };
        const blobs = new BlobWriter(db, ahead);
        using _attached = blobs.attach();
        change = new Change({ ...context, isRetry: !isFirst, policyHash: this.policyHash }, start);
        try {
          const value = await work(change);
          await change.flush();
          if (blobs.deferred.size > 0) throw new Conflict();
          return { value, change };
        } catch (error) {
          // What it started from is confirmed only by a commit, so the error may be about a state that has passed.
          const isCertain = (isLocked && start !== known) || error instanceof DatabaseUnavailable;
          throw isCertain && !(error instanceof BlobMissing) ? error : new Conflict();
        }
      };
      try {
        if (isFirst && isAlone && database.commit) return await this.#inOneRoundTrip(attempt);
        return await database.write((db, now) => attempt(db, now, true), { topics: (it) => it?.change.topics ?? [] });
      } catch (error) {
        this.remembered.forget(target.id);
        change?.abandon(error);
        if (!(error instanceof Conflict) || tries === MOST_TRIES) throw error;
        if (!change?.blobs.deferred.size) tries++;
        else {
          ahead = new Map();
          for (const value of change.blobs.deferred) ahead.set(value, await storeAhead(database, target.id, value));
          await restAfterLongStep();
        }
      }
    }
  }

  async #inOneRoundTrip<T>(
    attempt: (db: Db, now: number, isLocked: boolean) => Promise<Committed<T> | undefined>,
  ): Promise<Committed<T> | undefined> {
    const { database } = this;
    const { db, statements } = await database.peek((reader) => Promise.resolve(recordWrites(reader)));
    const done = await attempt(db, database.now(), false);
    if (done) await database.commit!(statements, done.change.topics);
    return done;
  }

  async #read(
    db: Db,
    now: number,
    { id, create, ifFree = false }: Target,
    isLocked: boolean,
  ): Promise<Known | undefined> {
    if (create) return { session: create(now) };
    // In a statement of its own, since one that has waited for a lock sees the rows that it joins as they were before.
    if (isLocked && this.database.locksRows && !await lockLog(db, id, ifFree)) return undefined;
    const session = await findSession(db, id);
    return session && { session };
  }
}
