import { compiled } from "./compiled.ts";
import type { TimerKind, TimerRow } from "./rows.ts";
import type { Db } from "./schema.ts";

/** Replaces the timer of the same kind and subject, if there is one. */
export async function saveTimer(db: Db, timer: TimerRow): Promise<void> {
  await db.insertInto("timers").values(timer)
    .onConflict((it) => it.columns(["session_id", "kind", "subject_id"]).doUpdateSet({ due_at: timer.due_at }))
    .execute();
}

/** Deletes a subject's timers, of every kind. */
export async function deleteTimers(db: Db, sessionId: string, subjectId: string): Promise<void> {
  await db.deleteFrom("timers").where("session_id", "=", sessionId).where("subject_id", "=", subjectId).execute();
}

export const soonestTimers: (db: Db, limit: number) => Promise<TimerRow[]> = compiled((db, limit: number) =>
  db.selectFrom("timers").selectAll().orderBy("due_at").limit(limit)
);

/** Deletes the session's soonest timer and gives it, if it is due. */
export async function takeDueTimer(db: Db, sessionId: string, now: number): Promise<TimerRow | undefined> {
  const timer = await db.selectFrom("timers").selectAll().where("session_id", "=", sessionId).where("due_at", "<=", now)
    .orderBy("due_at").orderBy("subject_id").limit(1).executeTakeFirst();
  if (!timer) return undefined;
  await db.deleteFrom("timers").where("session_id", "=", sessionId).where("kind", "=", timer.kind)
    .where("subject_id", "=", timer.subject_id).execute();
  return timer;
}

export async function countTimers(db: Db, kinds: TimerKind[]): Promise<number> {
  const query = db.selectFrom("timers").select(db.fn.countAll<number>().as("count")).where("kind", "in", kinds);
  return (await query.executeTakeFirstOrThrow()).count;
}

export async function makeTimersDue(db: Db, kind: TimerKind, now: number): Promise<void> {
  await db.updateTable("timers").set({ due_at: now }).where("kind", "=", kind).where("due_at", ">", now).execute();
}
