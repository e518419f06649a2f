import { sql } from "kysely";
import { notFound, type Page, type PageQuery } from "../contract/mod.ts";
import { compiled, insertRows } from "./compiled.ts";
import { declareSize } from "./large-reads.ts";
import { bytesOf, paged } from "./paging.ts";
import type { ImageRow, TurnRow } from "./rows.ts";
import type { Db } from "./schema.ts";

const turnById = compiled((db, id: string) => db.selectFrom("turns").selectAll().where("id", "=", id));

export async function getTurn(db: Db, sessionId: string, id: string): Promise<TurnRow> {
  const [turn] = await turnById(db, id);
  if (turn?.session_id !== sessionId) throw notFound("turn", id);
  return turn;
}

export function pageTurns(db: Db, sessionId: string, page: PageQuery): Promise<Page<TurnRow>> {
  const query = db.selectFrom("turns").selectAll().where("session_id", "=", sessionId);
  return paged(query, "turns.position", page, "asc", { db, bytes: bytesOf("prompt", "reply", "error") });
}

// The status is a literal, so that the partial index applies.
const queuedIn = compiled((db, sessionId: string) =>
  db.selectFrom("turns").select("id").where("session_id", "=", sessionId).where("status", "=", sql.lit("queued"))
    .orderBy("position")
);

export async function queuedTurnIds(db: Db, sessionId: string): Promise<string[]> {
  return (await queuedIn(db, sessionId)).map(({ id }) => id);
}

const unansweredIn = compiled((db, sessionId: string) =>
  db.selectFrom("turns").select(["id", "stop_reason", "error"]).where("session_id", "=", sessionId)
    .where((eb) => eb.or([eb("status", "=", sql.lit("failed")), eb("stop_reason", "=", sql.lit("refusal"))]))
);

/** How each turn ended that failed or was refused. */
export function unansweredTurns(db: Db, sessionId: string): Promise<Pick<TurnRow, "id" | "stop_reason" | "error">[]> {
  return unansweredIn(db, sessionId);
}

export async function insertTurn(db: Db, turn: TurnRow, images: ImageRow[]): Promise<void> {
  await insertRows(db, "turns", [turn]);
  await insertRows(db, "images", images);
}

/** The size of the images of each turn that has any. */
export async function imageBytesByTurn(db: Db, sessionId: string): Promise<Map<string, number>> {
  const rows = await db.selectFrom("images").select(({ fn }) => ["turn_id", fn.sum(bytesOf("data")).as("bytes")])
    .where("session_id", "=", sessionId).groupBy("turn_id").execute();
  return new Map(rows.map(({ turn_id, bytes }) => [turn_id, Number(bytes)]));
}

export async function findImage(
  db: Db,
  sessionId: string,
  turnId: string,
  position: number,
): Promise<ImageRow | undefined> {
  const image = db.selectFrom("images").where("session_id", "=", sessionId).where("turn_id", "=", turnId)
    .where("position", "=", position);
  declareSize(db, Number((await image.select(bytesOf("data").as("bytes")).executeTakeFirst())?.bytes ?? 0));
  return await image.selectAll().executeTakeFirst();
}

export function listImages(db: Db, sessionId: string, turnId: string): Promise<ImageRow[]> {
  return db.selectFrom("images").selectAll().where("session_id", "=", sessionId).where("turn_id", "=", turnId)
    .orderBy("position").execute();
}
