import { sql } from "kysely";
import type { Page, PageQuery } from "../contract/mod.ts";
import { compiled, insertRows } from "./compiled.ts";
import { bytesOf, paged } from "./paging.ts";
import type { CallRow, ImageRow, MessageRow } from "./rows.ts";
import type { Db } from "./schema.ts";
import { listImages } from "./turns.ts";

export interface MessageWithCalls {
  message: MessageRow;
  calls: CallRow[];
}

export interface HistoryEntry extends MessageWithCalls {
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
export function listCalls(db: Db, sessionId: string, from: number, to: number = from): Promise<CallRow[]> {
  return callsBetween(db, sessionId, from, to);
}

async function withCalls(db: Db, messages: MessageRow[]): Promise<MessageWithCalls[]> {
  const callers = messages.filter(({ parts }) => parts.some(({ type }) => type === "call"));
  const ends = [callers[0]?.position ?? 0, callers.at(-1)?.position ?? 0];
  const calls = callers[0] ? await listCalls(db, callers[0].session_id, Math.min(...ends), Math.max(...ends)) : [];
  const byMessage = Map.groupBy(calls, (call) => call.message_position);
  return messages.map((message) => ({ message, calls: byMessage.get(message.position) ?? [] }));
}

const MESSAGE_BYTES = sql<number>`${bytesOf("parts")} + (
  select coalesce(sum(${bytesOf("arguments", "edited_arguments", "result")}), 0) from calls
  where calls.session_id = messages.session_id and calls.message_position = messages.position)`;

export async function pageMessages(db: Db, sessionId: string, page: PageQuery): Promise<Page<MessageWithCalls>> {
  const query = db.selectFrom("messages").selectAll().where("session_id", "=", sessionId);
  const { items, next_cursor } = await paged(query, "messages.position", page, "asc", MESSAGE_BYTES);
  return { items: await withCalls(db, items), next_cursor };
}

/** Everything after position `after`, as a model call needs it. */
export async function readHistory(db: Db, sessionId: string, after: number): Promise<HistoryEntry[]> {
  const messages = await messagesAfter(db, sessionId, after);
  const history: HistoryEntry[] = [];
  for (const { message, calls } of await withCalls(db, messages)) {
    const hasImages = message.parts.some(({ type }) => type === "image");
    history.push({ message, calls, images: hasImages ? await listImages(db, sessionId, message.turn_id) : [] });
  }
  return history;
}

export async function insertMessage(db: Db, message: MessageRow, calls: CallRow[] = []): Promise<void> {
  await insertRows(db, "messages", [message]);
  await insertRows(db, "calls", calls);
}

export async function callIdIsUsed(db: Db, sessionId: string, id: string): Promise<boolean> {
  return (await callById(db, sessionId, id)).length > 0;
}
