import { insertRows } from "./compiled.ts";
import type { PendingMessageRow } from "./rows.ts";
import type { Db } from "./schema.ts";

export function insertPendingMessage(db: Db, message: PendingMessageRow): Promise<void> {
  return insertRows(db, "pending_messages", [message]);
}

/** Oldest first. */
export function listPendingMessages(db: Db, sessionId: string): Promise<PendingMessageRow[]> {
  return db.selectFrom("pending_messages").selectAll().where("session_id", "=", sessionId).orderBy("position")
    .execute();
}

export async function deletePendingMessages(db: Db, sessionId: string): Promise<void> {
  await db.deleteFrom("pending_messages").where("session_id", "=", sessionId).execute();
}
