import { LIMITS } from "../contract/mod.ts";
import { compiled } from "./compiled.ts";
import type { EventRow } from "./rows.ts";
import type { Db } from "./schema.ts";

export type LoggedEvent = Pick<EventRow, "seq" | "type" | "body">;

const eventsBetween = compiled((db, sessionId: string, first: number, last: number) => {
  const log = db.selectFrom("events").where("session_id", "=", sessionId);
  const pageEnd = log.select((eb) => eb("log_bytes", "+", LIMITS.streamPageBytes).as("end")).where("seq", "=", first);
  return log.select(["seq", "type", "body"]).where("seq", ">=", first).where("seq", "<=", last)
    .where("log_bytes", "<=", pageEnd).orderBy("seq");
});

/** The events after `after`, up to `through`: at least one if there are any, and about a page's bytes at most. */
export function readEvents(db: Db, sessionId: string, after: number, through: number): Promise<LoggedEvent[]> {
  return eventsBetween(db, sessionId, after + 1, Math.min(through, after + LIMITS.pageItems));
}

/** The events before `before`, newest first. */
export function readEventsBack(db: Db, sessionId: string, before: number, limit: number): Promise<LoggedEvent[]> {
  const log = db.selectFrom("events").where("session_id", "=", sessionId);
  const pageStart = log.select((eb) => eb("log_bytes", "-", LIMITS.streamPageBytes).as("start"))
    .where("seq", "=", before - 1);
  return log.select(["seq", "type", "body"]).where("seq", "<", before).where("seq", ">=", before - limit)
    .where("log_bytes", ">=", pageStart).orderBy("seq", "desc").execute();
}

const INBOX_PAGE = 50;

/** The events of requests in all sessions, with `seq` their place in the inbox's own order. */
export function readInboxEvents(db: Db, after: number): Promise<LoggedEvent[]> {
  return db.selectFrom("events").select(["inbox_seq as seq", "type", "body"]).where("inbox_seq", ">", after)
    .orderBy("inbox_seq").limit(INBOX_PAGE).$castTo<LoggedEvent>().execute();
}

const IDS_PER_QUERY = 500;

/** The last seq of each session that still exists. */
export async function logHeads(db: Db, sessionIds: string[]): Promise<Map<string, number>> {
  const heads = new Map<string, number>();
  for (let at = 0; at < sessionIds.length; at += IDS_PER_QUERY) {
    const rows = await db.selectFrom("sessions").select(["id", "last_seq"])
      .where("id", "in", sessionIds.slice(at, at + IDS_PER_QUERY)).execute();
    for (const { id, last_seq } of rows) heads.set(id, last_seq);
  }
  return heads;
}
