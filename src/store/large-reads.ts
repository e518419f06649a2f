/**
 * A read of many megabytes holds the event loop, and takes several times that in memory. So such reads wait in a queue
 * and run one at a time, with other requests served in between. A read does not know its size until it has begun: it
 * declares it, and if it is large it is abandoned and run again from the queue.
 *
 * Even there it is abandoned after each few megabytes of large values. Those never change, so the next run has them.
 */
import { LIMITS } from "../contract/mod.ts";
import { encodingsDone } from "../support/long-json.ts";
import { letOthersRun, restAfterLongStep } from "../support/pace.ts";
import type { Database } from "./database.ts";
import type { Db } from "./schema.ts";

const BYTES_PER_RUN = 2 * 1024 * 1024;

export class RunAgain extends Error {}

/** One run of a read. */
interface Run {
  /** What this run and the earlier ones have loaded. Null until the read has waited in the queue. */
  loaded: Map<string, unknown> | null;
  bytes: number;
}

const runs = new WeakMap<Db, Run>();

/** Called before reading `bytes`. It may throw, and that must reach the store. Inside a write it does nothing. */
export function declareSize(db: Db, bytes: number): void {
  if (bytes > LIMITS.streamPageBytes && runs.get(db)?.loaded === null) throw new RunAgain();
}

/** Names a value that never changes, and gives its size. */
export interface Sized {
  key: string;
  bytes: number;
}

/**
 * Loads the values of `items`, except those that this read has already. `load` gives one for each item that it is
 * passed, in order. It may throw as `declareSize` does.
 */
export async function loadEachOnce<Item extends Sized, T>(
  db: Db,
  items: Item[],
  load: (items: Item[]) => Promise<T[]>,
): Promise<T[]> {
  declareSize(db, items.reduce((sum, { bytes }) => sum + bytes, 0));
  const run = runs.get(db);
  if (!run?.loaded) return await load(items);
  const { loaded } = run;
  const missing = items.filter(({ key }) => !loaded.has(key));
  const taken: Item[] = [];
  for (const item of missing) {
    if (run.bytes >= BYTES_PER_RUN) break;
    run.bytes += item.bytes;
    taken.push(item);
  }
  if (taken.length > 0) (await load(taken)).forEach((value, at) => loaded.set(taken[at]!.key, value));
  if (taken.length < missing.length) throw new RunAgain();
  return items.map(({ key }) => loaded.get(key) as T);
}

/** `loadEachOnce` for one value. */
export async function loadOnce<T>(db: Db, key: string, bytes: number, load: () => Promise<T>): Promise<T> {
  return (await loadEachOnce(db, [{ key, bytes }], async () => [await load()]))[0]!;
}

export class ReadQueue {
  #last: Promise<unknown> = Promise.resolve();

  constructor(private readonly database: Database) {}

  async read<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const done = await this.#run(work, null);
    if (done) return done.value;
    const result = this.#last.then(() => this.#readLarge(work));
    this.#last = result.then(() => {}, () => {});
    return await result;
  }

  async #readLarge<T>(work: (db: Db) => Promise<T>): Promise<T> {
    // The reply of the read before is encoded first, so that results do not pile up in memory.
    await letOthersRun();
    await encodingsDone();
    const loaded = new Map<string, unknown>();
    while (true) {
      await restAfterLongStep();
      const done = await this.#run(work, loaded);
      if (done) return done.value;
    }
  }

  /** Null if the run was abandoned. */
  #run<T>(work: (db: Db) => Promise<T>, loaded: Run["loaded"]): Promise<{ value: T } | null> {
    return this.database.read(async (db) => {
      runs.set(db, { loaded, bytes: 0 });
      try {
        return { value: await work(db) };
      } catch (error) {
        if (error instanceof RunAgain) return null;
        throw error;
      } finally {
        runs.delete(db);
      }
    });
  }
}
