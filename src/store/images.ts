/**
 * The images of prompts. One that is large is kept as large values, in pieces that are each written and read by
 * themselves, and the `data` of its row is the JSON of their references. Base64 never begins with a bracket.
 */
import { sql } from "kysely";
import { declareSize } from "./large-reads.ts";
import { referredBytes } from "./large-values.ts";
import { bytesOf } from "./paging.ts";
import type { ImageRow, LargeRef } from "./rows.ts";
import type { Db } from "./schema.ts";

/** More than the references of the largest image. */
const REFERENCES_BYTES = 32 * 1024;

export function piecesOf(data: string | null): LargeRef[] | null {
  return data?.startsWith("[") ? JSON.parse(data) : null;
}

/** The size of the base64 of each turn that has images. */
export async function imageBytesByTurn(db: Db, sessionId: string): Promise<Map<string, number>> {
  const short = sql<string | null>`case when ${bytesOf("data")} <= ${sql.lit(REFERENCES_BYTES)} then data end`;
  const rows = await db.selectFrom("images").select(["turn_id", bytesOf("data").as("bytes"), short.as("short")])
    .where("session_id", "=", sessionId).execute();
  const sizes = new Map<string, number>();
  for (const { turn_id, bytes, short } of rows) {
    const pieces = piecesOf(short);
    const quotes = 2 * (pieces?.length ?? 0);
    sizes.set(turn_id, (sizes.get(turn_id) ?? 0) + (pieces ? referredBytes(...pieces) - quotes : Number(bytes)));
  }
  return sizes;
}

/** The row, for `loadImage`. One that an earlier release wrote holds its image whole, however large. */
export async function findImage(
  db: Db,
  sessionId: string,
  turnId: string,
  position: number,
): Promise<ImageRow | undefined> {
  const image = db.selectFrom("images").where("session_id", "=", sessionId).where("turn_id", "=", turnId)
    .where("position", "=", position);
  declareSize(db, Number((await image.select(bytesOf("data").as("bytes")).executeTakeFirst())?.bytes ?? 0));
  return await image.selectAll().limit(sql.lit(1)).executeTakeFirst();
}

/** The rows, for `loadImage`. */
export function listImages(db: Db, sessionId: string, turnId: string): Promise<ImageRow[]> {
  return db.selectFrom("images").selectAll().where("session_id", "=", sessionId).where("turn_id", "=", turnId)
    .orderBy("position").execute();
}
