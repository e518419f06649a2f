import type { RequestKind } from "../contract/mod.ts";
import type { Db } from "./schema.ts";
import { countTimers } from "./timers.ts";

interface Queue {
  count: number;
  /** When the oldest joined it. */
  since: number | null;
}

/** The unfinished work of all sessions. */
export interface Backlog {
  /** Turns that have work to do and no claim. */
  ready: Queue;
  running: number;
  waiting: number;
  retrying: number;
  pending: (Queue & { kind: RequestKind })[];
}

/** Each count goes through an index of unfinished work, so its cost does not grow with the history. */
export async function readBacklog(db: Db): Promise<Backlog> {
  const count = db.fn.countAll<number>().as("count");
  const sessions = db.selectFrom("sessions").select(count);
  const requests = db.selectFrom("requests").where("status", "=", "pending");
  const running = await sessions.where("claimed_by", "is not", null).executeTakeFirstOrThrow();
  const waiting = await sessions.where("id", "in", requests.select("session_id")).where("status", "=", "waiting")
    .where("active_turn_id", "is not", null)
    .executeTakeFirstOrThrow();
  return {
    ready: await sessions.select(({ fn }) => fn.min("ready_at").as("since"))
      .where("ready_at", "is not", null).where("claimed_by", "is", null).executeTakeFirstOrThrow(),
    running: running.count,
    waiting: waiting.count,
    retrying: await countTimers(db, ["backoff", "retry_after"]),
    pending: await requests.select(({ fn }) => ["kind", count, fn.min("created_at").as("since")]).groupBy("kind")
      .execute(),
  };
}

/** Sessions with no unfinished turn that were last used before `before`, in the order of their ids. */
export async function idleSessionIds(db: Db, before: number, afterId: string, limit: number): Promise<string[]> {
  const rows = await db.selectFrom("sessions").select("id").where("id", ">", afterId).where("status", "=", "idle")
    .where("updated_at", "<", before).orderBy("id").limit(limit).execute();
  return rows.map(({ id }) => id);
}
