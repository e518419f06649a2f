/** Writes that share one transaction, each in a savepoint of its own. */
import { DatabaseUnavailable } from "../database.ts";
import type { Db } from "../schema.ts";

export interface QueuedWrite {
  work(db: Db, now: number): Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

export interface GroupTransaction {
  db: Db;
  exec(sql: string): Promise<unknown>;
  now(): number;
}

/**
 * Runs writes of `group` for up to `ms`, and one at least. Gives a function for each that settles its promise, to be
 * called after the commit: even an error may depend on an earlier write of the group.
 */
export async function runGroup(
  { db, exec, now }: GroupTransaction,
  group: readonly QueuedWrite[],
  ms: number,
): Promise<(() => void)[]> {
  const settlers: (() => void)[] = [];
  const closesAt = now() + ms;
  for (const { work, resolve, reject } of group) {
    await exec(settlers.length ? "RELEASE one; SAVEPOINT one" : "SAVEPOINT one");
    try {
      const value = await work(db, now());
      settlers.push(() => resolve(value));
    } catch (error) {
      if (error instanceof DatabaseUnavailable) throw error;
      await exec("ROLLBACK TO one");
      settlers.push(() => reject(error));
    }
    if (now() >= closesAt) break;
  }
  return settlers;
}
