import { sql } from "kysely";
import { LIMITS } from "../contract/mod.ts";
import { bytesOf } from "./blob-format.ts";
import { deleteBlobsOf } from "./blob-writer.ts";
import { insertRows, updateRow } from "./compiled.ts";
import { readEvents } from "./events.ts";
import type { Later } from "./later.ts";
import { locksRows } from "./logs.ts";
import { fitting } from "./paging.ts";
import type { DeliveryRow } from "./rows.ts";
import type { Db } from "./schema.ts";

/** How the id of a webhook begins. */
export const WEBHOOK_PREFIX = "hook_";
/** With a token's id after it, the target of that token's callbacks. */
export const CALLBACK_PREFIX = "callback_";

export const TARGET_KINDS = ["webhook", "callback", "push", "slack", "telegram", "ntfy", "email"] as const;
export type TargetKind = typeof TARGET_KINDS[number];

export function kindOfTarget(id: string): TargetKind {
  if (id.startsWith(WEBHOOK_PREFIX)) return "webhook";
  if (id.startsWith(CALLBACK_PREFIX)) return "callback";
  return TARGET_KINDS.find((kind) => id === `chat_${kind}`) ?? "push";
}

export function insertDeliveries(db: Db, rows: DeliveryRow[]): Promise<void> {
  return insertRows(db, "outbox", rows);
}

/** When the oldest delivery was queued; undefined if the outbox is empty. */
export async function oldestDelivery(db: Db): Promise<number | undefined> {
  const query = db.selectFrom("outbox").select("created_at").orderBy("created_at").limit(1);
  return (await query.executeTakeFirst())?.created_at;
}

/**
 * The targets that have deliveries, each with the time of its next, soonest first. It takes one step in the index for
 * each, however many they have.
 */
export async function queuedTargets(db: Db): Promise<Map<string, number>> {
  // The `with` is nested, since the libSQL driver takes only a statement that begins with `select` for a read.
  const { rows } = await sql<{ id: string; due_at: number }>`select id,
      (select min(due_at) from outbox where target = queued.id) as due_at
    from (
      with recursive targets (id) as (
        select min(target) from outbox
        union all
        select (select min(target) from outbox where target > targets.id) from targets where targets.id is not null
      )
      select id from targets where id is not null
    ) as queued order by due_at`.execute(db);
  return new Map(rows.map(({ id, due_at }) => [id, due_at]));
}

/** The deliveries of one lane are sent one at a time: those of one session to one address. */
export function laneOf({ session_id, url }: DeliveryRow): string {
  return session_id + (url ?? "");
}

/** What can take no further delivery for now. */
export interface Busy {
  lanes: string[];
  urls: string[];
}

function freeDeliveries(db: Db, target: string, busy: Busy) {
  let query = db.selectFrom("outbox")
    .select(["id", "target", "url", "session_id", "seq", "attempts", "due_at", "created_at"])
    .where("target", "=", target);
  if (busy.lanes.length > 0) query = query.where(sql`session_id || coalesce(url, '')`, "not in", busy.lanes);
  if (busy.urls.length > 0) query = query.where("url", "not in", busy.urls);
  return query;
}

/** A target's deliveries, soonest first, other than those that are `busy`. */
export function nextDeliveries(db: Db, target: string, busy: Busy, limit: number): Promise<DeliveryRow[]> {
  return freeDeliveries(db, target, busy).orderBy("due_at").orderBy("id").limit(limit).execute();
}

/** Of the deliveries that are due, the one that has been tried least (`asc`) or most. If none is due, the soonest. */
export async function probeDelivery(
  db: Db,
  target: string,
  busy: Busy,
  now: number,
  order: "asc" | "desc",
): Promise<DeliveryRow[]> {
  const due = await freeDeliveries(db, target, busy).where("due_at", "<=", now)
    .orderBy("attempts", order).orderBy("due_at").orderBy("id").limit(1).execute();
  return due.length > 0 ? due : await nextDeliveries(db, target, busy, 1);
}

/** Leases the next attempt. False if another process was first. */
export async function claimDelivery(db: Db, row: DeliveryRow, until: number): Promise<boolean> {
  const claimed = await db.updateTable("outbox").set({ attempts: row.attempts + 1, due_at: until })
    .where("id", "=", row.id).where("attempts", "=", row.attempts).where("due_at", "=", row.due_at)
    .returning("id").execute();
  return claimed.length > 0;
}

/** Its event as JSON; or undefined, if the delivery has been dropped. */
export async function eventOfDelivery(
  db: Db,
  { id, session_id, seq }: DeliveryRow,
): Promise<Later<string> | string | undefined> {
  const row = await db.selectFrom("outbox").select("event").where("id", "=", id).executeTakeFirst();
  if (!row || row.event) return row?.event ?? undefined;
  return (await readEvents(db, session_id, seq - 1, seq)).map(([event]) => event!.body);
}

/**
 * For a session that is being deleted: gives a batch of its webhooks and callbacks their own copies of their events,
 * and drops its pushes and chat messages, which ask about what is gone. Says whether more may be left.
 */
export async function detachDeliveries(db: Db, sessionId: string): Promise<boolean> {
  const batch = db.selectFrom("outbox").select(["id", "target", "seq"]).where("session_id", "=", sessionId)
    .where("event", "is", null).limit(LIMITS.batchRequests);
  // A delivery that ended meanwhile would leave its copy behind.
  const rows = await (locksRows(db) ? batch.forUpdate() : batch).execute();
  let bytes = 0;
  for (const { id, target, seq } of rows) {
    if (bytes >= LIMITS.batchBytes) return true;
    const [event] = target.startsWith(WEBHOOK_PREFIX) || target.startsWith(CALLBACK_PREFIX)
      ? await (await readEvents(db, sessionId, seq - 1, seq)).finish(db)
      : [];
    if (event) await updateRow(db, "outbox", { id }, { event: event.body });
    else await deleteDelivery(db, id);
    bytes += event?.body.length ?? 0;
  }
  return rows.length === LIMITS.batchRequests;
}

/** Does nothing if the lease of `attempt` ran out and another attempt has begun. */
export async function postponeDelivery(db: Db, id: string, attempt: number, due_at: number): Promise<void> {
  await db.updateTable("outbox").set({ due_at }).where("id", "=", id).where("attempts", "=", attempt).execute();
}

export async function deleteDelivery(db: Db, id: string): Promise<void> {
  await db.deleteFrom("outbox").where("id", "=", id).execute();
  await deleteBlobsOf(db, id);
}

/** Deletes a batch of them at most, and gives how many. */
export async function deleteDeliveriesUpTo(db: Db, createdAt: number): Promise<number> {
  const old = await db.selectFrom("outbox").select(["id", bytesOf("event").as("bytes")])
    .where("created_at", "<=", createdAt).limit(LIMITS.pageItems).execute();
  const ids = old.slice(0, fitting(old, LIMITS.batchBytes)).map(({ id }) => id);
  if (ids.length === 0) return 0;
  await db.deleteFrom("outbox").where("id", "in", ids).execute();
  await deleteBlobsOf(db, ...ids);
  return ids.length;
}
