/** Stores and loads the data of images, a few pieces at a time. */
import { type Image, LIMITS } from "../contract/mod.ts";
import { paced, slicesOf } from "../support/pace.ts";
import { piecesOf } from "./images.ts";
import { type LargeValue, readLargeJson, saveLargeValue } from "./large-values.ts";
import type { ImageRow, LargeRef } from "./rows.ts";
import type { Store } from "./store.ts";

/** A piece and its quotes make a read that need not wait among the large ones. */
const PIECE_CHARS = LIMITS.streamPageBytes - 4;
const PIECES_PER_COMMIT = 4;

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
