import type { Engine } from "../engine/engine.ts";
import { idleSessionIds } from "../store/backlog.ts";
import { sleep } from "../support/clock.ts";
import { messageOf } from "../support/log.ts";

const DAY_MS = 86_400_000;
const PAUSE_MS = 3_600_000;
const BATCH = 200;

async function sweep({ store, scheduler, toolbox }: Engine, keepMs: number, signal: AbortSignal): Promise<void> {
  for (let after: string | undefined = ""; after !== undefined;) {
    const ids: string[] = await store.read((db) => idleSessionIds(db, store.database.now() - keepMs, after!, BATCH));
    for (const id of ids) {
      if (signal.aborted) return;
      const deleted = await scheduler.changeIfFree(id, async (change) => {
        // A prompt may have come since it was listed.
        const { status, updated_at } = change.session;
        if (status === "idle" && updated_at < change.now - keepMs) await change.delete();
        return change.deleted;
      });
      if (deleted) await toolbox.remove(id);
    }
    after = ids[BATCH - 1];
  }
}

/** Deletes the sessions that have been idle for `days`, now and each hour. The result stops it. */
export function startRetention(engine: Engine, days: number): () => void {
  const keepMs = Math.ceil(days * DAY_MS);
  const stopping = new AbortController();
  const { signal } = stopping;
  (async () => {
    while (days > 0 && !signal.aborted) {
      await sweep(engine, keepMs, signal).catch((error) => {
        if (!signal.aborted) engine.log("warn", "old sessions were not deleted", { error: messageOf(error) });
      });
      await sleep(PAUSE_MS, signal);
    }
  })();
  return () => stopping.abort();
}
