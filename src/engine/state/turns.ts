import { callEnded } from "../../calls/call.ts";
import { OUTCOME_UNKNOWN } from "../../calls/results.ts";
import { LIMITS, type NewPrompt, NO_USAGE, Problem, type StopReason, type TurnError } from "../../contract/mod.ts";
import { closeRequest } from "../../inbox/close.ts";
import type { Change } from "../../store/change.ts";
import { insertImages } from "../../store/images.ts";
import type { Part, TurnRow } from "../../store/rows.ts";
import { turnCalls } from "./calls.ts";
import { UNCLAIMED } from "./delays.ts";
import { joinPending, keepUnreadSteering } from "./pending-messages.ts";

export type TurnEnding =
  | { status: "completed"; reply: string; stop_reason: StopReason; stop_message?: string; output?: unknown }
  | { status: "failed"; error: TurnError }
  | { status: "cancelled" };

/** Makes `turn` the active one, at the back of the queue for a slot. With none, leaves the session idle. */
function activate(change: Change, turn: Pick<TurnRow, "id" | "position"> | undefined): void {
  change.updateSession({
    ...UNCLAIMED,
    active_turn_id: turn?.id ?? null,
    status: turn ? "running" : "idle",
    ready_at: turn ? change.now : null,
    queue: "step",
    waiting_for: null,
    takeovers: null,
    ...change.session.restored && (!turn || turn.position > change.session.restored.through) && { restored: null },
    cancelling: turn && turn.position <= (change.session.cancel_through ?? 0) ? 1 : 0,
  });
}

/** Stores a prompt. The same commit makes it ready, or queues it behind a turn whose end will. */
export async function queueTurn(change: Change, id: string, given: NewPrompt): Promise<TurnRow> {
  const { prompt, images, output_schema = null } = given;
  if (change.session.blocked_turns >= LIMITS.queuedPrompts) {
    const detail = `The session already has ${LIMITS.queuedPrompts} prompts queued. Wait, or cancel some.`;
    throw new Problem(409, "queue_full", detail);
  }
  change.emit("turn_queued", id, { prompt });
  const { session } = change;
  const turn: TurnRow = {
    id,
    session_id: session.id,
    position: session.last_seq,
    status: "queued",
    steps: 0,
    attempt: 0,
    reply_position: null,
    unread_steering: 0,
    request_id: null,
    prompted_by: change.actor,
    context: null,
    output_schema,
    output: null,
    corrections: 0,
    calls_succeeded: 0,
    calls_failed: 0,
    calls_denied: 0,
    stop_reason: null,
    stop_message: null,
    usage: NO_USAGE,
    error: null,
    created_at: change.now,
    ended_at: null,
    reverted_at: null,
    image_types: images?.map(({ media_type }) => media_type) ?? [],
    prompt,
    reply: null,
  };
  change.addTurn(turn);
  await insertImages(change.db, { session_id: session.id, turn_id: id, message_id: null }, images ?? []);
  if (session.active_turn_id === null) activate(change, turn);
  else change.updateSession({ blocked_turns: session.blocked_turns + 1 });
  return turn;
}

/** The active turn's prompt joins the history, after the notices of what happened before it. */
export async function startTurn(change: Change): Promise<void> {
  const turn = await change.activeTurn();
  // Steering must follow the prompt, so it is left for the model call, and the notices among it too.
  if (turn.unread_steering === 0) await joinPending(change);
  const id = change.newId("msg");
  const images = turn.image_types.map((media_type): Part => ({ type: "image", media_type }));
  await change.addMessage({
    session_id: turn.session_id,
    position: change.session.message_count + 1,
    id,
    turn_id: turn.id,
    role: "user",
    source: null,
    model: null,
    usage: null,
    created_at: change.now,
    parts: [{ type: "text", text: turn.prompt }, ...images],
  });
  change.updateTurn(turn.id, { status: "running" });
  change.emit("turn_started", turn.id, { prompt: turn.prompt, message_id: id });
}

/** Tells clients to forget the deltas of a reply that will not be finished. */
export function discardDraft(change: Change): void {
  const { draft_id, active_turn_id } = change.session;
  if (draft_id === null) return;
  change.emit("message_discarded", active_turn_id!, { message_id: draft_id });
  change.updateSession({ draft_id: null, draft_after: null });
}

/** Cancels the active turn's requests, and gives each of its unfinished calls a result. */
async function abandonCalls(change: Change, why: string): Promise<void> {
  const unfinished = (await change.calls()).filter((call) => !callEnded(call));
  if (unfinished.length === 0 && (await change.activeTurn()).request_id === null) return;
  for (const request of await change.requests.pending()) {
    await closeRequest(change, request, { status: "cancelled" });
  }
  for (const { id, run } of unfinished) {
    // A call that has a run was started once, even if it is now waiting to be run again.
    if (run) await turnCalls.end(change, id, { status: "unknown", result: OUTCOME_UNKNOWN });
    else await turnCalls.end(change, id, { status: "cancelled", result: `Not run: ${why}.` });
  }
}

/** The only way in which a turn ends: each call has a result, no request is pending, and the next turn is ready. */
export async function endTurn(change: Change, id: string, ending: TurnEnding): Promise<void> {
  const wasActive = change.session.active_turn_id === id;
  if (wasActive) {
    discardDraft(change);
    if (change.session.waiting_for?.kind === "retry") await change.clearTimers(id);
    await abandonCalls(change, ending.status === "failed" ? "the turn failed" : "the turn was cancelled");
  }
  const unread_steering = wasActive ? await keepUnreadSteering(change) : 0;
  const unread = unread_steering > 0 && { unread_steering };
  change.updateTurn(id, { ...ending, request_id: null, ended_at: change.now });
  if (ending.status === "completed") {
    const { reply, stop_reason, stop_message, output } = ending;
    change.emit("turn_completed", id, {
      reply,
      output,
      ...stop_reason !== "end" && { stop_reason, stop_message },
      ...unread,
    });
  } else if (ending.status === "failed") change.emit("turn_failed", id, { error: ending.error, ...unread });
  else change.emit("turn_cancelled", id, { ...unread });
  const next = wasActive ? (await change.blockedTurns())[0] : undefined;
  const { blocked_turns, unanswered_turns } = change.session;
  if (next || !wasActive) change.updateSession({ blocked_turns: blocked_turns - 1 });
  if (ending.status === "failed" || (ending.status === "completed" && ending.stop_reason === "refusal")) {
    change.updateSession({ unanswered_turns: unanswered_turns + 1 });
  }
  if (wasActive) activate(change, next);
}

/** Ends the active turn with `error`. */
export function failTurn(change: Change, error: TurnError): Promise<void> {
  return endTurn(change, change.session.active_turn_id!, { status: "failed", error });
}

/** Counts a reply that the model must make anew. False if it was one too many, and the turn has failed with `error`. */
export async function mayCorrect(change: Change, error: TurnError): Promise<boolean> {
  const { id, corrections } = await change.activeTurn();
  if (corrections < LIMITS.outputCorrections) change.updateTurn(id, { corrections: corrections + 1 });
  else await failTurn(change, error);
  return corrections < LIMITS.outputCorrections;
}
