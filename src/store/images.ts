/**
 * The images of prompts and of tools' results. One that is large is kept as large values, in pieces that are each written and read by
 * themselves, and the `data` of its row is the JSON of their references. Base64 never begins with a bracket.
 */
import { sql } from "kysely";
import type { Image } from "../contract/mod.ts";
import { insertRows } from "./compiled.ts";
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

/** The size of the base64 of each group of images: a prompt's by the id of its turn, a tool's by that of its notice. */
export async function imageBytesByGroup(db: Db, sessionId: string): Promise<Map<string, number>> {
  const short = sql<string | null>`case when ${bytesOf("data")} <= ${sql.lit(REFERENCES_BYTES)} then data end`;
  const rows = await db.selectFrom("images").select([
    "turn_id",
    "message_id",
    bytesOf("data").as("bytes"),
    short.as("short"),
  ])
    .where("session_id", "=", sessionId).execute();
  const sizes = new Map<string, number>();
  for (const { turn_id, message_id, bytes, short } of rows) {
    const pieces = piecesOf(short);
    const quotes = 2 * (pieces?.length ?? 0);
    const group = message_id ?? turn_id;
    sizes.set(group, (sizes.get(group) ?? 0) + (pieces ? referredBytes(...pieces) - quotes : Number(bytes)));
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

/** The rows of a group, for `loadImage`. */
export function listImages(db: Db, sessionId: string, group: string): Promise<ImageRow[]> {
  return db.selectFrom("images").selectAll().where("session_id", "=", sessionId)
    .where(({ fn }) => fn.coalesce("message_id", "turn_id"), "=", group).orderBy("position").execute();
}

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
