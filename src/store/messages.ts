import { sql } from "kysely";
import { LIMITS, type Page, type PageQuery } from "../contract/mod.ts";
import { compiled, insertRows, updateRow } from "./compiled.ts";
import { imageBytesByGroup, listImages } from "./images.ts";
import { declareSize } from "./large-reads.ts";
import { loadIfLarge, referredBytes, storeIfLarge } from "./large-values.ts";
import { bytesOf, paged } from "./paging.ts";
import type { CallRow, ImageRow, MessageRow } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

export interface MessageWithCalls {
  message: MessageRow;
  calls: CallRow[];
}

export interface HistoryEntry extends MessageWithCalls {
  /** `readHistory` gives the rows, which are yet to go through `loadImage`. */
  images: ImageRow[];
}

const callsBetween = compiled((db, sessionId: string, from: number, to: number) =>
  db.selectFrom("calls").selectAll().where("session_id", "=", sessionId)
    .where("message_position", ">=", from).where("message_position", "<=", to)
    .orderBy("message_position").orderBy("position")
);

const messagesAfter = compiled((db, sessionId: string, after: number) =>
  db.selectFrom("messages").selectAll().where("session_id", "=", sessionId).where("position", ">", after)
    .orderBy("position")
);

const callById = compiled((db, sessionId: string, id: string) =>
  db.selectFrom("calls").select("id").where("session_id", "=", sessionId).where("id", "=", id)
);

/** The calls of the messages at positions `from` to `to`, in the order declared. */
export async function listCalls(db: Db, sessionId: string, from: number, to: number = from): Promise<CallRow[]> {
  const calls: CallRow[] = [];
  for (const { large_bytes, large_edit_bytes, ...stored } of await callsBetween(db, sessionId, from, to)) {
    if (large_bytes + large_edit_bytes > 0) {
      stored.arguments = await loadIfLarge(db, sessionId, stored.arguments);
      stored.edited_arguments = await loadIfLarge(db, sessionId, stored.edited_arguments);
    }
    calls.push(stored as CallRow);
  }
  return calls;
}

async function withCalls(db: Db, messages: MessageRow[]): Promise<MessageWithCalls[]> {
  const callers = messages.filter(({ parts }) => parts.some(({ type }) => type === "call"));
  const ends = [callers[0]?.position ?? 0, callers.at(-1)?.position ?? 0];
  const calls = callers[0] ? await listCalls(db, callers[0].session_id, Math.min(...ends), Math.max(...ends)) : [];
  const byMessage = Map.groupBy(calls, (call) => call.message_position);
  return messages.map((message) => ({ message, calls: byMessage.get(message.position) ?? [] }));
}

/** More than a call has on the wire besides its measured columns. */
const CALL_OVERHEAD_BYTES = 256;

const CALL_BYTES = sql<number>`${bytesOf("name", "decisions", "arguments", "edited_arguments", "result")}
  + large_bytes + large_edit_bytes + ${sql.lit(CALL_OVERHEAD_BYTES)}`;

const MESSAGE_BYTES = sql<number>`${bytesOf("parts")} + (
  select coalesce(sum(${CALL_BYTES}), 0) from calls
  where calls.session_id = messages.session_id and calls.message_position = messages.position)`;

export async function pageMessages(db: Db, sessionId: string, page: PageQuery): Promise<Page<MessageWithCalls>> {
  const query = db.selectFrom("messages").selectAll().where("session_id", "=", sessionId)
    .where("source", "is distinct from", "notice");
  const { items, next_cursor } = await paged(query, "messages.position", page, "asc", { db, bytes: MESSAGE_BYTES });
  return { items: await withCalls(db, items), next_cursor };
}

function imageGroupOf({ id, turn_id, source }: MessageRow): string {
  return source === "notice" ? id : turn_id;
}

/** The newest messages whose images together are within the limits, and the newest of all whatever its size. */
async function messagesWhoseImagesFit(db: Db, sessionId: string, messages: MessageRow[]): Promise<Set<string>> {
  const ids = new Set<string>();
  const illustrated = messages.filter(({ parts }) => parts.some(({ type }) => type === "image"));
  if (illustrated.length === 0) return ids;
  const sizes = await imageBytesByGroup(db, sessionId);
  let total = 0;
  let fromTools = 0;
  for (const message of illustrated.reverse()) {
    if (message.source === "notice" && ++fromTools > LIMITS.historyImageMessages) continue;
    const bytes = sizes.get(imageGroupOf(message)) ?? 0;
    if (ids.size > 0 && total + bytes > LIMITS.historyImageBytes) break;
    ids.add(message.id);
    total += bytes;
  }
  declareSize(db, total);
  return ids;
}

/** Everything after position `after`, as a model call needs it. Older messages may be without their images. */
export async function readHistory(db: Db, sessionId: string, after: number): Promise<HistoryEntry[]> {
  const messages = await messagesAfter(db, sessionId, after);
  const withImages = await messagesWhoseImagesFit(db, sessionId, messages);
  const history: HistoryEntry[] = [];
  for (const { message, calls } of await withCalls(db, messages)) {
    const images = withImages.has(message.id) ? await listImages(db, sessionId, imageGroupOf(message)) : [];
    history.push({ message, calls, images });
  }
  return history;
}

export function getMessage(db: Db, sessionId: string, position: number): Promise<MessageRow> {
  return db.selectFrom("messages").selectAll().where("session_id", "=", sessionId).where("position", "=", position)
    .executeTakeFirstOrThrow();
}

export async function insertMessage(db: Db, message: MessageRow, calls: CallRow[] = []): Promise<void> {
  await insertRows(db, "messages", [message]);
  const rows: Tables["calls"][] = [];
  for (const call of calls) {
    const stored = await storeIfLarge(db, call.session_id, call.arguments);
    rows.push({ ...call, arguments: stored, large_bytes: referredBytes(stored), large_edit_bytes: 0 });
  }
  await insertRows(db, "calls", rows);
}

export async function updateCall(db: Db, session_id: string, id: string, patch: Partial<CallRow>): Promise<void> {
  if (!patch.edited_arguments) return await updateRow(db, "calls", { session_id, id }, patch);
  const edited_arguments = await storeIfLarge(db, session_id, patch.edited_arguments);
  const large_edit_bytes = referredBytes(edited_arguments);
  await updateRow(db, "calls", { session_id, id }, { ...patch, edited_arguments, large_edit_bytes });
}

export async function callIdIsUsed(db: Db, sessionId: string, id: string): Promise<boolean> {
  return (await callById(db, sessionId, id)).length > 0;
}
