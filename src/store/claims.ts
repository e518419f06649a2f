import type { SessionRow } from "./rows.ts";
import type { Db } from "./schema.ts";

/** Sessions with work to do and no live claim, longest waiting first, after `last`. */
export function unclaimedSessions(db: Db, now: number, limit: number, last?: SessionRow): Promise<SessionRow[]> {
  let query = db.selectFrom("sessions").selectAll().where("ready_at", "is not", null)
    .where((eb) => eb("claimed_by", "is", null).or("lease_until", "<=", now));
  if (last) query = query.where((eb) => eb(eb.refTuple("ready_at", "id"), ">", eb.tuple(last.ready_at, last.id)));
  return query.orderBy("ready_at").orderBy("id").limit(limit).execute();
}

export function claimedSessions(db: Db): Promise<SessionRow[]> {
  return db.selectFrom("sessions").selectAll().where("claimed_by", "is not", null).execute();
}

/** Extends the leases that have not run out. One that has stays lapsed, so its holder can commit nothing more. */
export async function renewLeases(db: Db, processId: string, ids: string[], now: number, until: number): Promise<void> {
  await db.updateTable("sessions").set({ lease_until: until })
    .where("claimed_by", "=", processId).where("id", "in", ids).where("lease_until", ">", now).execute();
}

export async function releaseClaims(db: Db, processIds: string[]): Promise<void> {
  await db.updateTable("sessions").set({ claimed_by: null, lease_until: null }).where("claimed_by", "in", processIds)
    .execute();
}
