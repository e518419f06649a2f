import { sql } from "kysely";
import { RequestKind } from "../contract/mod.ts";
import { kindOfTarget, TARGET_KINDS, type TargetKind } from "./outbox.ts";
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
  deliveries: (Queue & { kind: TargetKind })[];
}

async function pendingOfKind(db: Db, kind: RequestKind): Promise<Backlog["pending"][number]> {
  const requests = db.selectFrom("requests").where("kind", "=", kind).where("status", "=", "pending");
  const { count } = await requests.select(db.fn.countAll<number>().as("count")).executeTakeFirstOrThrow();
  const oldest = await requests.select("created_at").orderBy("position").limit(1).executeTakeFirst();
  return { kind, count, since: oldest?.created_at ?? null };
}

async function queuedDeliveries(db: Db): Promise<Backlog["deliveries"]> {
  const targets = await db.selectFrom("outbox").groupBy("target")
    .select(({ fn }) => ["target", fn.countAll<number>().as("count"), fn.min("created_at").as("since")]).execute();
  const queues: Backlog["deliveries"] = TARGET_KINDS.map((kind) => ({ kind, count: 0, since: null }));
  for (const { target, count, since } of targets) {
    const queue = queues.find(({ kind }) => kind === kindOfTarget(target))!;
    queue.count += count;
    queue.since = Math.min(queue.since ?? since, since);
  }
  return queues;
}

/** Each count reads only unfinished work, so it is quick and its cost does not grow with the history. */
export async function readBacklog(db: Db): Promise<Backlog> {
  const sessions = db.selectFrom("sessions").select(db.fn.countAll<number>().as("count"));
  const running = await sessions.where("claimed_by", "is not", null).executeTakeFirstOrThrow();
  // The status is a literal, so that the partial index applies.
  const waiting = await sessions.where("status", "=", sql.lit("waiting")).where("status", "<>", sql.lit("idle"))
    .executeTakeFirstOrThrow();
  const pending: Backlog["pending"] = [];
  for (const kind of RequestKind.options) pending.push(await pendingOfKind(db, kind));
  return {
    ready: await sessions.select(({ fn }) => fn.min("ready_at").as("since"))
      .where("ready_at", "is not", null).where("claimed_by", "is", null).executeTakeFirstOrThrow(),
    running: running.count,
    waiting: waiting.count,
    retrying: await countTimers(db, ["backoff", "retry_after"]),
    pending,
    deliveries: await queuedDeliveries(db),
  };
}

/**
 * The logs with no pending request or unfinished turn that were last used before `before`, in the order of their ids.
 */
export async function idleSessionIds(db: Db, before: number, afterId: string, limit: number): Promise<string[]> {
  const rows = await db.selectFrom("logs").leftJoin("sessions", "sessions.id", "logs.id").select("logs.id")
    .where("logs.id", ">", afterId).where("pending", "=", 0).where("active_turn_id", "is", null)
    .where("updated_at", "<", before).orderBy("logs.id").limit(limit).execute();
  return rows.map(({ id }) => id);
}
