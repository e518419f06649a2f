/**
 * The images of prompts and of tools' results. One that is large is kept as large values, in pieces that are each
 * written and read by themselves, and the `data` of its row is the JSON of their references. Base64 never begins with a
 * bracket.
 */
import { type SelectQueryBuilder, sql } from "kysely";
import type { Image } from "../contract/mod.ts";
import { compiled, insertRows } from "./compiled.ts";
import { NOT_DELETED } from "./deletion.ts";
import { declareSize } from "./large-reads.ts";
import { referredBytes } from "./large-values.ts";
import { bytesOf } from "./paging.ts";
import type { ImageRow, LargeRef } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

/** More than the references of the largest image. */
const REFERENCES_BYTES = 32 * 1024;

export function piecesOf(data: string | null): LargeRef[] | null {
  return data?.startsWith("[") ? JSON.parse(data) : null;
}

/** A group is the images of a prompt, by the id of its turn, or those of a tool, by the id of its notice. */
function imagesOf(db: Db, sessionId: string, group: string): SelectQueryBuilder<Tables, "images", object> {
  return db.selectFrom("images").where("session_id", "=", sessionId)
    .where(({ fn }) => fn.coalesce("message_id", "turn_id"), "=", group);
}

const measureImages = compiled((db, sessionId: string, group: string) => {
  const isShort = sql`${bytesOf("data")} <= ${sql.lit(REFERENCES_BYTES)}`;
  const short = sql<string | null>`case when ${isShort} then data end`;
  return imagesOf(db, sessionId, group).select([bytesOf("data").as("bytes"), short.as("short")]);
});

/** The size of the base64 of a group. */
export async function imageBytes(db: Db, sessionId: string, group: string): Promise<number> {
  let sum = 0;
  for (const { bytes, short } of await measureImages(db, sessionId, group)) {
    const pieces = piecesOf(short);
    const quotes = 2 * (pieces?.length ?? 0);
    sum += pieces ? referredBytes(...pieces) - quotes : Number(bytes);
  }
  return sum;
}

/** The row, for `loadImage`. One that an earlier release wrote holds its image whole, however large. */
export async function findImage(
  db: Db,
  sessionId: string,
  turnId: string,
  position: number,
): Promise<ImageRow | undefined> {
  const image = db.selectFrom("images").where("session_id", "=", sessionId).where("turn_id", "=", turnId)
    .where("position", "=", position).where(NOT_DELETED);
  declareSize(db, Number((await image.select(bytesOf("data").as("bytes")).executeTakeFirst())?.bytes ?? 0));
  return await image.selectAll().limit(sql.lit(1)).executeTakeFirst();
}

/** The rows of a group, for `loadImage`. */
export const listImages: (db: Db, sessionId: string, group: string) => Promise<ImageRow[]> = compiled(
  (db, sessionId: string, group: string) => imagesOf(db, sessionId, group).selectAll().orderBy("position"),
);

/** They are numbered on from the turn's other images. */
export async function insertToolImages(
  db: Db,
  place: Pick<ImageRow, "session_id" | "turn_id" | "message_id">,
  images: Image[],
): Promise<void> {
  const last = await db.selectFrom("images").select("position").where("session_id", "=", place.session_id)
    .where("turn_id", "=", place.turn_id).orderBy("position", "desc").limit(sql.lit(1)).executeTakeFirst();
  const first = (last?.position ?? -1) + 1;
  await insertRows(db, "images", images.map((image, at) => ({ ...place, position: first + at, ...image })));
}

export async function deleteToolImages(db: Db, sessionId: string, messageIds: string[]): Promise<void> {
  await db.deleteFrom("images").where("session_id", "=", sessionId).where("message_id", "in", messageIds).execute();
}
