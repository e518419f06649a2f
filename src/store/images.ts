/**
 * The images of prompts. One that is large is kept as large values, in pieces that are each written and read by
 * themselves, and the `data` of its row is the JSON of their references. Base64 never begins with a bracket.
 */
import { sql } from "kysely";
import { type Image, LIMITS } from "../contract/mod.ts";
import { paced, slicesOf } from "../support/pace.ts";
import { declareSize } from "./large-reads.ts";
import { type LargeValue, readLargeJson, referredBytes, saveLargeValue } from "./large-values.ts";
import { bytesOf } from "./paging.ts";
import type { ImageRow, LargeRef } from "./rows.ts";
import type { Db } from "./schema.ts";
import type { Store } from "./store.ts";

/** A piece and its quotes make a read that need not wait among the large ones. */
const PIECE_CHARS = LIMITS.streamPageBytes - 4;
const PIECES_PER_COMMIT = 4;
/** More than the references of the largest image. */
const REFERENCES_BYTES = 32 * 1024;

function piecesOf(data: string | null): LargeRef[] | null {
  return data?.startsWith("[") ? JSON.parse(data) : null;
}

/** `base64` on the command line wraps its output. */
function unwrapped(data: string): string {
  return data.replace(/\s+/g, "");
}

async function asValue(piece: string): Promise<LargeValue> {
  const json = `"${piece}"`;
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(json));
  return { ref: [new Uint8Array(digest).toHex(), json.length], json };
}

async function storeData(store: Store, sessionId: string, data: string): Promise<string> {
  if (data.length <= LIMITS.inlineChars) return unwrapped(data);
  const refs: LargeRef[] = [];
  await paced(slicesOf(data, PIECES_PER_COMMIT * PIECE_CHARS), async (part) => {
    const values = await Promise.all([...slicesOf(unwrapped(part), PIECE_CHARS)].map(asValue));
    await store.change(sessionId, async ({ db }) => {
      for (const value of values) await saveLargeValue(db, sessionId, value);
    });
    refs.push(...values.map(({ ref }) => ref));
  });
  return JSON.stringify(refs);
}

/**
 * Stores what is large of `images`, ahead of the commit of their prompt, and gives them as their rows will hold them.
 * If that commit never comes, the pieces stay until the session is deleted, and a second try reuses them.
 */
export async function storeImages(store: Store, sessionId: string, images: Image[]): Promise<Image[]> {
  const stored: Image[] = [];
  for (const image of images) stored.push({ ...image, data: await storeData(store, sessionId, image.data) });
  return stored;
}

/** The image of a row, with its base64 as `data`. */
export async function loadImage(store: Store, image: ImageRow): Promise<ImageRow> {
  const pieces = piecesOf(image.data);
  if (!pieces) return image;
  let data = "";
  await paced(pieces, async (ref) => {
    data += (await store.read((db) => readLargeJson(db, image.session_id, ref))).slice(1, -1);
  });
  return { ...image, data };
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
