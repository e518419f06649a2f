import { sql } from "kysely";
import { notFound, type Page, type PageQuery } from "../contract/mod.ts";
import { bytesOf } from "./blob-format.ts";
import { loadBlobs } from "./blob-reader.ts";
import { compiled } from "./compiled.ts";
import { paged } from "./paging.ts";
import type { StoredTurn, TurnRow } from "./rows.ts";
import type { Db } from "./schema.ts";

const TURN_BYTES = bytesOf("prompt", "reply", "error", "output", "output_schema");

const turnById = compiled((db, id: string) => db.selectFrom("turns").selectAll().where("id", "=", id));

/** Without its large content. */
export async function getStoredTurn(db: Db, sessionId: string, id: string): Promise<StoredTurn> {
  const [turn] = await turnById(db, id);
  if (turn?.session_id !== sessionId) throw notFound("turn", id);
  return turn;
}

export async function getTurn(db: Db, sessionId: string, id: string): Promise<TurnRow> {
  return await loadBlobs(db, await getStoredTurn(db, sessionId, id));
}

const statusById = compiled((db, id: string) =>
  db.selectFrom("turns").select(["session_id", "status"]).where("id", "=", id)
);

/** Reads none of its content. */
export async function findTurnStatus(db: Db, sessionId: string, id: string): Promise<TurnRow["status"] | undefined> {
  const [turn] = await statusById(db, id);
  return turn?.session_id === sessionId ? turn.status : undefined;
}

export function pageTurns(db: Db, sessionId: string, page: PageQuery, among?: string[]): Promise<Page<StoredTurn>> {
  if (among?.length === 0) return Promise.resolve({ items: [], next_cursor: null });
  const all = db.selectFrom("turns").selectAll().where("session_id", "=", sessionId);
  const query = among ? all.where("id", "in", among) : all;
  return paged(query, "turns.position", page, "asc", TURN_BYTES);
}

// The status is a literal, so that the partial index applies.
const queuedIn = compiled((db, sessionId: string) =>
  db.selectFrom("turns").select(["id", "position"]).where("session_id", "=", sessionId)
    .where("status", "=", sql.lit("queued")).orderBy("position")
);

export function queuedTurns(db: Db, sessionId: string): Promise<Pick<TurnRow, "id" | "position">[]> {
  return queuedIn(db, sessionId);
}

export async function queuedPromptBytes(db: Db, sessionId: string): Promise<number> {
  const rows = await db.selectFrom("turns").select(TURN_BYTES.as("bytes")).where("session_id", "=", sessionId)
    .where("status", "=", sql.lit("queued")).execute();
  return rows.reduce((sum, { bytes }) => sum + Number(bytes), 0);
}

const unansweredIn = compiled((db, sessionId: string) =>
  db.selectFrom("turns").select(["id", "stop_reason", "error"]).where("session_id", "=", sessionId)
    .where((eb) => eb.or([eb("status", "=", sql.lit("failed")), eb("stop_reason", "=", sql.lit("refusal"))]))
);

/** How each turn ended that failed or was refused. */
export function unansweredTurns(db: Db, sessionId: string): Promise<Pick<TurnRow, "id" | "stop_reason" | "error">[]> {
  return unansweredIn(db, sessionId);
}

export async function revertedTurnIds(db: Db, sessionId: string): Promise<string[]> {
  const turns = db.selectFrom("turns").select("id").where("session_id", "=", sessionId);
  return (await turns.where("reverted_at", "is not", null).execute()).map(({ id }) => id);
}

const prompterOf = compiled((db, id: string) => db.selectFrom("turns").select("prompted_by").where("id", "=", id));

export async function promptedBy(db: Db, turnId: string): Promise<TurnRow["prompted_by"]> {
  return (await prompterOf(db, turnId))[0]?.prompted_by ?? null;
}
