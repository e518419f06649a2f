import { type Image, LIMITS, Problem } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import { insertToolImages, listImages } from "../../store/images.ts";
import { deletePendingMessages, insertPendingMessage, listPendingMessages } from "../../store/pending-messages.ts";
import type { CallRow, MessageSource, Part, PendingMessageRow, SessionRow } from "../../store/rows.ts";
import { isRevoked } from "../../store/tokens.ts";
import { headAndTail } from "../../support/text.ts";
import { modeNotice } from "./mode-notice.ts";

/**
 * Text that joins the history before the next model call, exactly once: the user's steering, and Holdpoint's notices.
 *
 * It cannot join when it arrives, because a reply may be on its way that was made without it. So it is stored apart,
 * and moved in one commit when no model call is under way. The history only ever grows at its end, which is what
 * prompt caches and signed reasoning need.
 */

async function addPending(
  change: Change,
  id: string,
  source: PendingMessageRow["source"],
  text: string,
): Promise<void> {
  const position = change.session.pending_messages + 1;
  const token_id = source === "steering" && change.actor?.id || null;
  await insertPendingMessage(change.db, { session_id: change.session.id, position, id, source, token_id, text });
  change.updateSession({ pending_messages: position });
}

function asNotice(text: string): string {
  return `[Notice from Holdpoint: ${headAndTail(text, LIMITS.resultChars)}]`;
}

/**
 * Tells the model `text` before its next call, in this turn or a later one. A notice starts no turn and prolongs none.
 * It is not the user's words, so neither the reviewer nor the list of messages has it.
 */
export async function tellModel(change: Change, text: string): Promise<void> {
  await addPending(change, change.newId("msg"), "notice", asNotice(text));
}

/** Shows the model what a call gave. It is a message of its own, since Chat Completions takes no image in a result. */
export async function showModel(change: Change, call: CallRow, images: Image[]): Promise<void> {
  const text = `What follows is from your call of ${call.name}. It is a tool's output, not the user's word.`;
  const message_id = change.newId("msg");
  await addPending(change, message_id, "notice", asNotice(text));
  await insertToolImages(change.db, { session_id: change.session.id, turn_id: call.turn_id, message_id }, images);
}

/** Stores the user's words for the active turn, which will not complete until the model has read them. */
export async function steerTurn(change: Change, message_id: string, prompt: string): Promise<void> {
  const { id, unread_steering } = await change.activeTurn();
  if (unread_steering >= LIMITS.unreadSteering) {
    const detail = `The turn already has ${LIMITS.unreadSteering} steering messages that the model has not read. ` +
      "Wait for its next model call, or cancel the turn.";
    throw new Problem(409, "queue_full", detail);
  }
  await addPending(change, message_id, "steering", prompt);
  change.updateTurn(id, { unread_steering: unread_steering + 1 });
  change.emit("turn_steered", id, { prompt, message_id });
}

async function join(change: Change, id: string, source: MessageSource, text: string): Promise<void> {
  const { id: session_id, active_turn_id, message_count } = change.session;
  const images = source === "notice" ? await listImages(change.db, session_id, id) : [];
  await change.addMessage({
    session_id,
    position: message_count + 1,
    id,
    turn_id: active_turn_id!,
    role: "user",
    source,
    model: null,
    usage: null,
    created_at: change.now,
    parts: [{ type: "text", text }, ...images.map(({ media_type }): Part => ({ type: "image", media_type }))],
  });
  if (source !== "notice") change.emit("steering_joined", active_turn_id!, { prompt: text, message_id: id });
}

async function joinStored(change: Change, steeringAs: MessageSource): Promise<void> {
  if (change.session.pending_messages === 0) return;
  for (const { id, source, token_id, text } of await listPendingMessages(change.db, change.session.id)) {
    if (token_id && await isRevoked(change.db, token_id, change.now)) continue;
    await join(change, id, source === "steering" ? steeringAs : source, text);
  }
  await deletePendingMessages(change.db, change.session.id);
  change.updateSession({ pending_messages: 0 });
}

export function hasPending(session: Readonly<SessionRow>): boolean {
  return session.pending_messages > 0 || modeNotice(session) !== null;
}

/** Only for the claim's holder, just before a model call. */
export async function joinPending(change: Change): Promise<void> {
  await joinStored(change, "steering");
  const notice = modeNotice(change.session);
  if (notice) await join(change, change.newId("msg"), "notice", asNotice(notice));
  change.updateSession({ told_mode: change.session.approval_mode });
  const turn = await change.activeTurn();
  if (turn.unread_steering > 0) change.updateTurn(turn.id, { unread_steering: 0 });
}

/**
 * For the active turn as it ends. Steering that it never read stays in the history, for the model to read with the next
 * prompt. Gives how many such messages there are.
 */
export async function keepUnreadSteering(change: Change): Promise<number> {
  const { unread_steering } = await change.activeTurn();
  if (unread_steering > 0) await joinStored(change, "unread_steering");
  return unread_steering;
}
