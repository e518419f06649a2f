import { callsToForget, deleteBareLogs } from "../store/gateway.ts";
import type { Store } from "../store/store.ts";
import { letOthersRun } from "../support/pace.ts";

const BATCH = 100;

/** Deletes the calls that have been kept for long enough, with their logs. Their audit entries stay. */
export async function forgetOldCalls(store: Store, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const due = await store.read((db) => callsToForget(db, store.database.now(), BATCH));
    const bare = due.filter(({ isBare }) => isBare).map(({ id }) => id);
    if (bare.length > 0) await store.write((db) => deleteBareLogs(db, bare), { topics: () => [] });
    for (const { id, isBare } of due) if (!isBare) await store.commit({ id }, (change) => change.delete());
    if (due.length < BATCH) return;
    await letOthersRun();
  }
}
