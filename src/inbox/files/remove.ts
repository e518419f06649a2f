import { LIMITS } from "../../contract/mod.ts";
import { condemnFile, deleteMoreOfFile, type Stale, staleFileIds } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { QUIET } from "../../store/topics.ts";
import { letOthersRun } from "../../support/pace.ts";

const HOUR_MS = 3_600_000;
const BATCH = 200;

/** Deletes a file in short commits. With `stale`, only if it still is. */
export async function removeFile(store: Store, id: string, stale?: Stale): Promise<void> {
  if (!await store.write((db) => condemnFile(db, id, stale), QUIET)) return;
  while (await store.write((db) => deleteMoreOfFile(db, id), QUIET)) await letOthersRun();
}

/** Removes the files that no request names, and the uploads that a crash cut short. */
export async function sweepFiles(store: Store, signal: AbortSignal, now = store.database.now()): Promise<void> {
  const stale = { unnamed: now - LIMITS.unnamedFileHours * HOUR_MS, unfinished: now - HOUR_MS };
  for (let found = BATCH; found === BATCH && !signal.aborted;) {
    const ids = await store.peek((db) => staleFileIds(db, stale, BATCH));
    for (const id of ids) if (!signal.aborted) await removeFile(store, id, stale);
    found = ids.length;
  }
}
