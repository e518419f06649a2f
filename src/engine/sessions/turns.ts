import {
  invalid,
  type NewPrompt,
  type Page,
  type PageQuery,
  Problem,
  type Turn,
  turnEnded,
  type TurnWait,
} from "../../contract/mod.ts";
import { longPoll } from "../../store/subscriptions/long-poll.ts";
import { HOW_TO_SET_A_MODEL } from "../../models/catalogue.ts";
import { endTurn, queueTurn, settle } from "../state/turns.ts";
import type { Change } from "../../store/change.ts";
import { type IdempotencyKey, useKey } from "../../store/idempotency.ts";
import { mapPage } from "../../store/paging.ts";
import { pendingRequests } from "../../store/requests.ts";
import { getSession } from "../../store/sessions.ts";
import { getTurn, pageTurns } from "../../store/turns.ts";
import { turnView } from "../../store/views.ts";
import type { Core } from "./core.ts";

/** Long enough for a dead owner's lease to run out, and its command then to be stopped. */
const CANCEL_SECONDS = 30;

export function listTurns({ store }: Core, sessionId: string, page: PageQuery): Promise<Page<Turn>> {
  return store.read(async (db) => {
    const session = await getSession(db, sessionId);
    const pending = await pendingRequests(db, session);
    return mapPage(await pageTurns(db, sessionId, page), (turn) => turnView(turn, session, pending));
  });
}

export async function showTurn(
  { store, hub }: Core,
  sessionId: string,
  id: string,
  { wait, until }: TurnWait,
): Promise<Turn> {
  using subscription = hub.session(sessionId);
  const look = (): Promise<Turn> =>
    store.read(async (db) => {
      const session = await getSession(db, sessionId);
      return turnView(await getTurn(db, sessionId, id), session, await pendingRequests(db, session));
    });
  const enough = ({ status }: Turn): boolean => turnEnded(status) || (status === "waiting" && until !== "ended");
  return await longPoll(hub, subscription.channel.milestones, wait ?? 0, look, enough);
}

/** A session made before any model was set takes the default once there is one. */
function requireModel({ models, defaults, store }: Core, change: Change): void {
  if (change.session.scripted) return;
  const model = change.session.model ?? defaults.model;
  if (model === null) throw invalid("model", `the session has none. ${HOW_TO_SET_A_MODEL}`, "no_model");
  // Among several machines, another may have the key that this one lacks.
  const lack = store.database.shared ? null : models.lack(model);
  if (lack) throw invalid("model", lack, "model_unavailable");
  if (change.session.model === null) change.set({ model });
}

export async function sendPrompt(
  core: Core,
  sessionId: string,
  prompt: NewPrompt,
  wait: TurnWait,
  key?: IdempotencyKey,
): Promise<Turn> {
  const id = core.store.newId("turn");
  const queued = await core.store.change(sessionId, async (change) => {
    const earlier = await useKey(change.db, key, id, change.now);
    if (earlier) return earlier;
    requireModel(core, change);
    return turnView(await queueTurn(change, id, prompt), change.session, []);
  });
  if (typeof queued === "string") return await showTurn(core, sessionId, queued, wait);
  // The prompt is stored, so a failure to look at it again must not read as a refusal.
  return wait.wait ? await showTurn(core, sessionId, id, wait).catch(() => queued) : queued;
}

/** Ends the turn in this change, unless a started call must be stopped first: its owner then ends it. */
export async function askToCancel(change: Change, id: string): Promise<void> {
  if (change.session.active_turn_id === id) {
    change.set({ cancelling: 1 });
    await settle(change);
    return;
  }
  const turn = await getTurn(change.db, change.session.id, id);
  if (!turnEnded(turn.status)) await endTurn(change, turn, { status: "cancelled" });
}

export async function awaitCancel(core: Core, sessionId: string, id: string): Promise<Turn> {
  const turn = await showTurn(core, sessionId, id, { wait: CANCEL_SECONDS, until: "ended" });
  if (turnEnded(turn.status)) return turn;
  throw new Problem(
    503,
    "cancel_pending",
    "The cancel is stored, but the turn's command has not stopped yet. Try again.",
  );
}

export async function cancelTurn(core: Core, sessionId: string, id: string): Promise<Turn> {
  await core.store.change(sessionId, (change) => askToCancel(change, id));
  return await awaitCancel(core, sessionId, id);
}
