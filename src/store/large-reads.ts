/**
 * A read of many megabytes holds the event loop, and takes several times that in memory. So such reads wait in a queue and run one
 * at a time, with other requests served in between. A read does not know its size until it has begun: it declares it,
 * and if it is large it is abandoned and run again from the queue.
 */
import { LIMITS } from "../contract/mod.ts";
import { encodingsDone } from "../support/long-json.ts";
import { letOthersRun } from "../support/pace.ts";
import type { Database } from "./database.ts";
import type { Db } from "./schema.ts";

class MustQueue extends Error {}

/** The connections that are running a read which has not waited in the queue. */
const unqueued = new WeakSet<Db>();

/** Called before reading `bytes`. It may throw, and that must reach the store. Inside a write it does nothing. */
export function declareSize(db: Db, bytes: number): void {
  if (bytes > LIMITS.streamPageBytes && unqueued.has(db)) throw new MustQueue();
}

export class ReadQueue {
  #last: Promise<unknown> = Promise.resolve();

  constructor(private readonly database: Database) {}

  async read<T>(work: (db: Db) => Promise<T>): Promise<T> {
    try {
      return await this.database.read(async (db) => {
        unqueued.add(db);
        try {
          return await work(db);
        } finally {
          unqueued.delete(db);
        }
      });
    } catch (error) {
      if (!(error instanceof MustQueue)) throw error;
    }
    const result = this.#last.then(makeRoom).then(() => this.database.read(work));
    this.#last = result.then(() => {}, () => {});
    return await result;
  }
}

/** Waits until the reply of the read before has been encoded, so that results do not pile up in memory. */
async function makeRoom(): Promise<void> {
  await letOthersRun();
  await encodingsDone();
  await letOthersRun();
}
