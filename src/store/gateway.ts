/** The queries of the gateway's calls. None of them reads a call's arguments or result. */
import { compiled } from "./compiled.ts";
import { NOT_DELETED } from "./not-deleted.ts";
import type { CallRow } from "./rows.ts";
import type { Db } from "./schema.ts";

const STATE = ["session_id", "id", "status", "run", "repeats", "lane", "runner", "runner_until", "gateway"] as const;

export type CallState = Pick<CallRow, (typeof STATE)[number]>;

/** Those that a repeat joins, and those that another process has. */
export const openRepeats: (db: Db, hash: string, ownProcess: string) => Promise<CallState[]> = compiled((
  db,
  hash: string,
  ownProcess: string,
) => {
  const same = db.selectFrom("calls").select(STATE).where("repeat_hash", "=", hash).where(NOT_DELETED);
  return same.where("repeats", "=", "join")
    .unionAll(same.where("repeats", "=", "check").where("runner", "<>", ownProcess));
});

/** When the same call was last started, of those that are over and are still kept. */
export async function lastRunOf(db: Db, hash: string): Promise<number | undefined> {
  const last = await db.selectFrom("calls").select("run").where("repeat_hash", "=", hash).where("repeats", "is", null)
    .where("run", "is not", null).orderBy("forget_at", "desc").limit(1).executeTakeFirst();
  return last?.run?.started_at;
}

/** The calls after `afterId` that are ready or running, but for those of `fullLanes`. */
export function callsInLanes(db: Db, fullLanes: string[], afterId: string, limit: number): Promise<CallState[]> {
  const calls = db.selectFrom("calls").select(STATE).where("lane", "is not", null).where(NOT_DELETED);
  // As an expression the id has no index, and so that of the lanes is used.
  return (fullLanes.length > 0 ? calls.where("lane", "not in", fullLanes) : calls)
    .where((eb) => eb(eb("id", "||", ""), ">", afterId)).orderBy((eb) => eb("id", "||", "")).limit(limit).execute();
}

/** Only a lease changes, so the logs' versions stay. */
export async function renewRuns(db: Db, runner: string, until: number): Promise<void> {
  await db.updateTable("calls").set({ runner_until: until }).where("lane", "is not", null).where("runner", "=", runner)
    .execute();
}

export const callsAwaitedBy: (db: Db, waiterHash: string) => Promise<Pick<CallRow, "id">[]> = compiled((
  db,
  hash: string,
) => db.selectFrom("calls").select("id").where("waiter_hash", "=", hash));

/** Their logs. A bare one has its call, and no request, event or blob. */
export async function callsToForget(db: Db, now: number, limit: number): Promise<{ id: string; isBare: boolean }[]> {
  const rows = await db.selectFrom("calls").innerJoin("logs", "logs.id", "calls.session_id")
    .select(["logs.id", "logs.last_seq"]).where("forget_at", "<=", now).orderBy("forget_at").limit(limit).execute();
  const large = rows.length === 0 ? [] : await db.selectFrom("blobs").select("owner").distinct()
    .where("owner", "in", rows.map(({ id }) => id)).execute();
  return rows.map(({ id, last_seq }) => ({ id, isBare: last_seq === 0 && !large.some(({ owner }) => owner === id) }));
}

/** For logs that have one small call, and nothing else. */
export async function deleteBareLogs(db: Db, ids: string[]): Promise<void> {
  await db.deleteFrom("calls").where("session_id", "in", ids).execute();
  await db.deleteFrom("logs").where("id", "in", ids).execute();
}
