import type { Engine } from "../engine/engine.ts";
import { endExpiredWork, finishDepartures } from "../engine/sessions/departures.ts";
import { forgetOldCalls } from "../gateway/forget.ts";
import { sweepFiles } from "../inbox/files/remove.ts";
import { finishRecounts } from "../inbox/recount.ts";
import { audit } from "../inbox/audit.ts";
import { byRule } from "../inbox/close.ts";
import { deleteOldAudit } from "../store/audit-retention.ts";
import { auditHead } from "../store/audit.ts";
import { idleSessionIds } from "../store/backlog.ts";
import { deleteLooseBlob } from "../store/blob-writer.ts";
import { unfinishedDeletions } from "../store/deletion.ts";
import { deleteOldKeys } from "../store/idempotency.ts";
import { sleep } from "../support/clock.ts";
import { messageOf } from "../support/log.ts";

const DAY_MS = 86_400_000;
const PAUSE_MS = 3_600_000;
const BATCH = 200;
/** Larger, since each batch leaves an entry. */
const AUDIT_BATCH = 1000;

async function sweepSessions(
  { store, scheduler, toolbox }: Engine,
  keepMs: number,
  signal: AbortSignal,
): Promise<void> {
  for (let after: string | undefined = ""; after !== undefined;) {
    const ids: string[] = await store.read((db) => idleSessionIds(db, store.database.now() - keepMs, after!, BATCH));
    for (const id of ids) {
      if (signal.aborted) return;
      const deleted = await scheduler.changeIfFree(id, async (change) => {
        // A prompt may have come since it was listed.
        const { status, updated_at } = change.session;
        if (status !== "idle" || updated_at >= change.now - keepMs) return false;
        audit(change, { type: "session_deleted", actor: byRule("retention_days").by });
        await change.delete();
        return true;
      });
      if (deleted) await toolbox.remove(id);
    }
    after = ids[BATCH - 1];
  }
}

async function sweepAudit({ store, config }: Engine, _keepMs: number, signal: AbortSignal): Promise<void> {
  for (let hasMore = true; hasMore && !signal.aborted;) {
    hasMore = await store.write((db, now) => deleteOldAudit(db, now, config.audit_days, AUDIT_BATCH));
  }
}

/** The server's log is often kept where the database's writers cannot reach. */
async function logAuditHead({ store, log }: Engine): Promise<void> {
  const { seq, hash } = await store.read(auditHead);
  if (seq > 0) log("info", "audit head", { head: `${seq}:${hash}` });
}

async function sweepKeys({ store }: Engine, _keepMs: number, signal: AbortSignal): Promise<void> {
  for (let deleted = BATCH; deleted === BATCH && !signal.aborted;) {
    deleted = await store.write((db, now) => deleteOldKeys(db, now, BATCH), { topics: () => [] });
  }
}

/** A commit comes within moments of the blobs that were stored for it, or never. */
async function sweepLooseBlobs({ store }: Engine, _keepMs: number, signal: AbortSignal): Promise<void> {
  for (let found = true; found && !signal.aborted;) {
    found = await store.write((db, now) => deleteLooseBlob(db, now - DAY_MS), { topics: () => [] });
  }
}

/** A crash or a failed commit can leave the rows and the folder of a large session that was being deleted. */
async function sweepLeftRows({ store, toolbox }: Engine): Promise<void> {
  for (const id of await store.read(unfinishedDeletions)) {
    await toolbox.remove(id);
    await store.finishDeleting(id);
  }
}

/** Finishes what a crash cut short, deletes what is too old and logs the audit head, now and each hour. The result stops it. */
export function startRetention(engine: Engine): () => void {
  const { retention_days, audit_days } = engine.config;
  const byAge = [
    { what: "old sessions", days: retention_days, sweep: sweepSessions },
    { what: "old audit entries", days: audit_days, sweep: sweepAudit },
  ].filter(({ days }) => days > 0);
  const sweeps = [
    { what: "the turns and requests of revoked tokens", days: 0, sweep: finishDepartures },
    { what: "the turns and requests of expired tokens", days: 0, sweep: endExpiredWork },
    {
      what: "the votes of people who have left",
      days: 0,
      sweep: ({ inbox }: Engine, _: number, signal: AbortSignal) => finishRecounts(inbox, signal),
    },
    { what: "the rows of deleted sessions", days: 0, sweep: sweepLeftRows },
    {
      what: "old calls of the gateway",
      days: 0,
      sweep: ({ store }: Engine, _: number, signal: AbortSignal) => forgetOldCalls(store, signal),
    },
    { what: "old idempotency keys", days: 0, sweep: sweepKeys },
    { what: "the blobs of commits that never came", days: 0, sweep: sweepLooseBlobs },
    ...byAge,
    {
      what: "the files that no request names",
      days: 0,
      sweep: ({ store }: Engine, _: number, signal: AbortSignal) => sweepFiles(store, signal),
    },
  ];
  const stopping = new AbortController();
  const { signal } = stopping;
  (async () => {
    while (!signal.aborted) {
      for (const { what, days, sweep } of sweeps) {
        await sweep(engine, Math.ceil(days * DAY_MS), signal).catch((error) => {
          if (!signal.aborted) engine.log("warn", `${what} were not cleared`, { error: messageOf(error) });
        });
      }
      await logAuditHead(engine).catch((error) => {
        if (!signal.aborted) engine.log("warn", "the audit head was not read", { error: messageOf(error) });
      });
      await sleep(PAUSE_MS, signal);
    }
  })();
  return () => stopping.abort();
}
