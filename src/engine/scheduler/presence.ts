import { join } from "node:path";
import { unlessMissing } from "../../support/files.ts";
import { newId } from "../../support/ids.ts";

/** This process among the others that share the database. */
export interface Presence {
  readonly id: string;
  /** True only where that is certain. Otherwise the process's leases must run out. */
  isDead(processId: string): boolean;
}

/** Far longer than a lease, so that by then nothing is claimed in the name of a process that was found dead. */
const REMEMBER_MS = 3_600_000;

/**
 * Each process holds a lock on a file named after it. The system drops the lock when the process dies, however it
 * dies, so its turns are taken over at once.
 *
 * With `otherMachines`, there may also be processes that do not use this folder. A missing file then
 * proves nothing, so the file of a dead process is marked and kept for a while.
 */
export function lockPresence(folder: string, otherMachines = false): Presence & Disposable {
  const id = newId("lock");
  Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Locked before it gets its name, so that it is never seen unlocked.
  const lock = Deno.openSync(join(folder, `.${id}`), { createNew: true, write: true });
  lock.lockSync(true);
  Deno.renameSync(join(folder, `.${id}`), join(folder, id));

  const isDead = (processId: string): boolean => {
    if (processId === id || !/^lock_\w+$/.test(processId)) return false;
    const path = join(folder, processId);
    try {
      using file = unlessMissing(() => Deno.openSync(path));
      if (!file) return !otherMachines;
      if (!file.tryLockSync(false)) return false;
      const { size, mtime } = file.statSync();
      if (otherMachines && size === 0) Deno.writeTextFileSync(path, "dead\n");
      else if (!otherMachines || Date.now() - Number(mtime) > REMEMBER_MS) unlessMissing(() => Deno.removeSync(path));
      return true;
    } catch {
      return false;
    }
  };
  for (const { name } of Deno.readDirSync(folder)) isDead(name);

  return {
    id,
    isDead,
    [Symbol.dispose]() {
      lock.close();
      try {
        Deno.removeSync(join(folder, id));
      } catch { /* The next process to start removes it. */ }
    },
  };
}
