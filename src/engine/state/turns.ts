import { LIMITS, type NewPrompt, NO_USAGE, Problem, type StopReason, type TurnError } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import { insertMessage } from "../../store/messages.ts";
import { pendingRequests } from "../../store/requests.ts";
import type { Part, TurnRow } from "../../store/rows.ts";
import { insertTurn, queuedTurnIds, updateTurn } from "../../store/turns.ts";
import { endCall, OUTCOME_UNKNOWN } from "./calls.ts";
import { callEnded, nextStep, type TurnState } from "./next-step.ts";
import { closeRequest } from "./requests.ts";

export type Ending =
  | { status: "completed"; reply: string; stop_reason: StopReason }
  | { status: "failed"; error: TurnError }
  | { status: "cancelled" };

const UNCLAIMED = { owner: null, lease_until: null };

/** Makes `turnId` the active turn, at the back of the line for a place to run; or leaves the session idle. */
function activate(change: Change, turnId: string | null): void {
  change.set({
    ...UNCLAIMED,
    active_turn_id: turnId,
    status: turnId ? "running" : "idle",
    ready_at: turnId ? change.now : null,
    cancelling: 0,
  });
}

/** Stores a prompt. The same commit makes it runnable, or queues it behind a turn whose end will. */
export async function queueTurn(change: Change, id: string, { prompt, images }: NewPrompt): Promise<TurnRow> {
  const { session } = change;
  if (session.active_turn_id !== null) {
    const queued = await queuedTurnIds(change.db, session.id);
    if (queued.filter((it) => it !== session.active_turn_id).length >= LIMITS.queuedPrompts) {
      const detail = `The session already has ${LIMITS.queuedPrompts} prompts queued. Wait, or cancel some.`;
      throw new Problem(409, "queue_full", detail);
    }
  }
  change.emit("turn_queued", id, { prompt });
  const turn: TurnRow = {
    id,
    session_id: session.id,
    position: session.last_seq,
    status: "queued",
    steps: 0,
    attempt: 0,
    reply_position: null,
    stop_reason: null,
    usage: NO_USAGE,
    error: null,
    created_at: change.now,
    ended_at: null,
    image_types: images?.map(({ media_type }) => media_type) ?? [],
    prompt,
    reply: null,
  };
  const rows = images?.map((image, position) => ({ ...image, session_id: session.id, turn_id: id, position }));
  await insertTurn(change.db, turn, rows ?? []);
  if (session.active_turn_id === null) activate(change, id);
  return turn;
}

/** The prompt joins the history. */
export async function startTurn(change: Change, turn: TurnRow): Promise<void> {
  const id = change.newId("msg");
  const images = turn.image_types.map((media_type): Part => ({ type: "image", media_type }));
  change.set({ message_count: change.session.message_count + 1 });
  await insertMessage(change.db, {
    session_id: turn.session_id,
    position: change.session.message_count,
    id,
    turn_id: turn.id,
    role: "user",
    model: null,
    usage: null,
    created_at: change.now,
    parts: [{ type: "text", text: turn.prompt }, ...images],
  });
  await updateTurn(change.db, turn, { status: "running" });
  change.emit("turn_started", turn.id, { prompt: turn.prompt, message_id: id });
}

/** Tells clients to forget the deltas of a reply that will not be finished. */
export function discardDraft(change: Change): void {
  const { draft_id, active_turn_id } = change.session;
  if (draft_id === null) return;
  change.emit("message_discarded", active_turn_id!, { message_id: draft_id });
  change.set({ draft_id: null, draft_after: null });
}

async function closeLooseEnds(change: Change, why: string): Promise<void> {
  discardDraft(change);
  const open = (await change.calls()).filter((call) => !callEnded(call));
  if (open.length === 0) return;
  for (const request of await pendingRequests(change.db, change.session)) {
    await closeRequest(change, request, "cancelled");
  }
  for (const call of open) {
    // A call that has a run was started once, even if it is now waiting to be run again.
    if (call.run) await endCall(change, call, { status: "unknown", result: OUTCOME_UNKNOWN });
    else await endCall(change, call, { status: "cancelled", result: `Not run: ${why}.` });
  }
}

/** The only way in which a turn ends: each call has a result, no request is pending, and the next turn is ready. */
export async function endTurn(change: Change, turn: TurnRow, ending: Ending): Promise<void> {
  const active = change.session.active_turn_id === turn.id;
  if (active) await closeLooseEnds(change, ending.status === "failed" ? "the turn failed" : "the turn was cancelled");
  await updateTurn(change.db, turn, { ...ending, ended_at: change.now });
  if (ending.status === "completed") change.emit("turn_completed", turn.id, { reply: ending.reply });
  else if (ending.status === "failed") change.emit("turn_failed", turn.id, { error: ending.error });
  else change.emit("turn_cancelled", turn.id, {});
  if (active) activate(change, (await queuedTurnIds(change.db, turn.session_id))[0] ?? null);
}

/**
 * Ends every change to an active turn: takes the steps that need no work outside the database, and makes the
 * statuses agree with what comes next. So a waiting turn never has an owner, and an answered one is always ready.
 */
export async function settle(change: Change): Promise<TurnState | null> {
  const turn = await change.turn();
  if (!turn) return null;
  const state: TurnState = { session: change.session, turn, calls: await change.calls() };
  const { kind } = nextStep(state);
  if (kind === "cancel") {
    await endTurn(change, turn, { status: "cancelled" });
  } else if (kind === "out_of_steps") {
    const message = `The turn reached its limit of ${LIMITS.stepsPerTurn} model calls. Send a prompt to go on.`;
    await endTurn(change, turn, { status: "failed", error: { code: "max_steps", message } });
  } else if (kind === "wait" && turn.status !== "waiting") {
    await updateTurn(change.db, turn, { status: "waiting" });
    change.set({ ...UNCLAIMED, status: "waiting", ready_at: null });
  } else if (kind !== "wait" && turn.status === "waiting") {
    await updateTurn(change.db, turn, { status: "running" });
    change.set({ status: "running", ready_at: change.now });
  }
  return state;
}

/** Gives up the claim, and goes to the back of the line. */
export function yieldTurn(change: Change): void {
  change.set({ ...UNCLAIMED, ready_at: change.now });
}
