/** The inboxes whose waiting requests are yet to be counted again, since who reads them has changed. */
import { insertRows } from "./compiled.ts";
import type { Db, Tables } from "./schema.ts";

export async function noteRecount(db: Db, id: string, inboxes: string[]): Promise<void> {
  await insertRows(db, "recounts", inboxes.map((inbox) => ({ id, inbox })));
}

export function listRecounts(db: Db): Promise<Tables["recounts"][]> {
  return db.selectFrom("recounts").selectAll().orderBy("id").execute();
}

export async function deleteRecount(db: Db, { id, inbox }: Tables["recounts"]): Promise<void> {
  await db.deleteFrom("recounts").where("id", "=", id).where("inbox", "=", inbox).execute();
}
