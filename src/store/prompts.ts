import { listPendingMessages } from "./pending-messages.ts";
import type { Db } from "./schema.ts";
import { textOf } from "./views.ts";

/**
 * What the user has said in a session, oldest first. Steering counts from the moment that it is stored, since it may
 * forbid the very call that is being judged. A prompt that is still queued does not.
 */
export async function userMessages(db: Db, sessionId: string): Promise<string[]> {
  const rows = await db.selectFrom("messages").select(["parts", "source"]).where("session_id", "=", sessionId)
    .where("role", "=", "user").orderBy("position").execute();
  const joined = rows.map(({ parts, source }) => ({ source, text: textOf(parts) }));
  const all = [...joined, ...await listPendingMessages(db, sessionId)];
  return all.filter(({ source }) => source !== "notice").map(({ text }) => text);
}

/** The steering that a turn's history has up to position `through`, oldest first. */
export async function steeringOf(db: Db, sessionId: string, turnId: string, through: number): Promise<string[]> {
  const rows = await db.selectFrom("messages").select("parts").where("session_id", "=", sessionId)
    .where("position", "<=", through).where("turn_id", "=", turnId).where("source", "=", "steering")
    .orderBy("position").execute();
  return rows.map(({ parts }) => textOf(parts));
}
