import { idleSessionIds } from "../store/backlog.ts";
import type { Store } from "../store/store.ts";
import { sleep } from "../support/clock.ts";
import { type Log, messageOf } from "../support/log.ts";
import type { Toolbox } from "../tools/tool.ts";

const DAY_MS = 86_400_000;
const PAUSE_MS = 3_600_000;
const BATCH = 200;

interface Parts {
  store: Store;
  toolbox: Toolbox;
  log: Log;
}

async function sweep({ store, toolbox }: Parts, keepMs: number, signal: AbortSignal): Promise<void> {
  for (let after: string | undefined = ""; after !== undefined;) {
    const ids: string[] = await store.read((db) => idleSessionIds(db, store.database.now() - keepMs, after!, BATCH));
    for (const id of ids) {
      if (signal.aborted) return;
      const deleted = await store.changeIfFree(id, async (change) => {
        // A prompt may have come since it was listed.
        const { status, updated_at } = change.session;
        if (status === "idle" && updated_at < change.now - keepMs) await change.delete();
        return change.deleted;
      });
      if (!deleted) continue;
      await toolbox.release(id);
      await toolbox.host.removeFolders(id);
    }
    after = ids[BATCH - 1];
  }
}

/** Deletes the sessions that have been idle for `days`, now and each hour. The result stops it. */
export function startRetention(parts: Parts, days: number): () => void {
  const keepMs = Math.ceil(days * DAY_MS);
  const stopping = new AbortController();
  const { signal } = stopping;
  (async () => {
    while (days > 0 && !signal.aborted) {
      await sweep(parts, keepMs, signal).catch((error) => {
        if (!signal.aborted) parts.log("warn", "old sessions were not deleted", { error: messageOf(error) });
      });
      await sleep(PAUSE_MS, signal);
    }
  })();
  return () => stopping.abort();
}
