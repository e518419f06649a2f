import { isDeepStrictEqual } from "node:util";
import {
  type Actor,
  invalid,
  LIMITS,
  type NewPrompt,
  type Page,
  Problem,
  type Turn,
  turnEnded,
  type TurnsQuery,
  type TurnWait,
} from "../../contract/mod.ts";
import { audit } from "../../inbox/audit.ts";
import { refuseThread } from "../../inbox/outside/thread.ts";
import { HOW_TO_SET_A_MODEL } from "../../models/catalogue.ts";
import { withBlobs } from "../../store/blob-reader.ts";
import type { Change } from "../../store/change.ts";
import { earlierUse, type IdempotencyKey, useKey } from "../../store/idempotency.ts";
import { withoutLineEnds } from "../../store/images.ts";
import type { Later } from "../../store/later.ts";
import { readSelection, selectPending, truncatedField } from "../../store/open-requests.ts";
import { isWhole } from "../../store/requests.ts";
import type { SessionRow, StoredTurn, TurnRow } from "../../store/rows.ts";
import type { Db } from "../../store/schema.ts";
import { naming } from "../../store/session-list.ts";
import { getSession } from "../../store/sessions.ts";
import type { Commit } from "../../store/store.ts";
import { longPoll, type Watch } from "../../store/subscriptions/long-poll.ts";
import { findTurnStatus, getStoredTurn, pageTurns } from "../../store/turns.ts";
import { turnView } from "../../store/views.ts";
import { fitsIn, jsonBytes } from "../../support/long-json.ts";
import { taskOf } from "../context.ts";
import type { Engine } from "../engine.ts";
import { requireUsableSchema } from "../output-schema.ts";
import { steerTurn } from "../state/pending-messages.ts";
import { endTurn, queueTurn } from "../state/turns.ts";
import { checkUsersPrompt } from "./backends.ts";

/** Long enough for a dead process's lease to run out, and its command then to be stopped. */
const CANCEL_SECONDS = 30;

/** Only the active turn can have open requests. */
async function turnViews(db: Db, session: SessionRow, stored: StoredTurn[]): Promise<Later<Turn[]>> {
  const isActive = ({ id }: StoredTurn): boolean => id === session.active_turn_id;
  const selection = await selectPending(db, stored.some(isActive) ? [session] : [], stored);
  return withBlobs(stored).and(readSelection(selection)).map(([turns, pending]) =>
    turns.map((turn) => ({
      ...turnView(turn, session, pending),
      ...truncatedField(isActive(turn) && selection.truncated.size > 0),
    }))
  );
}

export async function listTurns(engine: Engine, sessionId: string, page: TurnsQuery): Promise<Page<Turn>> {
  const among = page.with && await (await import("./changes.ts")).changingTurnIds(engine, sessionId);
  return await engine.store.read(async (db) => {
    const session = await getSession(db, sessionId);
    const { items, next_cursor } = await pageTurns(db, sessionId, page, among);
    return (await turnViews(db, session, items)).map((items) => ({ items, next_cursor }));
  });
}

async function readTurn(db: Db, sessionId: string, id: string): Promise<Later<Turn>> {
  const views = await turnViews(db, await getSession(db, sessionId), [await getStoredTurn(db, sessionId, id)]);
  return views.map(([turn]) => turn!);
}

function turnFrom(commit: Commit, id: string): Turn | undefined {
  const turn = commit.knownTurn(id);
  const pending = commit.session.active_turn_id === id ? commit.requests.pendingIfKnown : [];
  if (!turn || !pending?.every(isWhole) || !fitsIn([turn, pending], LIMITS.streamPageBytes)) return undefined;
  return turnView(turn, commit.session, pending);
}

/** A turn, which is ready once it has ended or, unless `until` says otherwise, waits for a person. */
export function watchTurn({ hub }: Engine, sessionId: string, id: string, until?: TurnWait["until"]): Watch<Turn> {
  const isReady = (status: Turn["status"]): boolean => turnEnded(status) || (status === "waiting" && until !== "ended");
  return {
    key: ["turn", sessionId, id, until],
    subscribe: () => hub.session(sessionId),
    notifier: ({ channel }) => channel.milestones,
    fromCommit: (commit) => turnFrom(commit, id),
    async mayBeReady(db) {
      const status = await findTurnStatus(db, sessionId, id);
      return status === undefined || isReady(status);
    },
    read: (db) => readTurn(db, sessionId, id),
    isReady: ({ status }) => isReady(status),
  };
}

/** A session made before any model was set takes the default once there is one. */
function requireModel({ models, defaults, store }: Engine, change: Change): void {
  if (change.session.scripted) return;
  const model = change.session.model ?? defaults.model;
  if (model === null) throw invalid("model", `the session has none. ${HOW_TO_SET_A_MODEL}`, "no_model");
  // Among several machines, another may have the key that this one lacks.
  const fault = store.database.shared ? null : models.whyUnavailable(model);
  if (fault) throw invalid("model", fault, "model_unavailable");
  if (change.session.model === null) change.updateSession({ model });
}

function checkSteering({ prompt, images, output_schema }: NewPrompt, turn: Readonly<TurnRow>): void {
  const remedy = "Send it without steer, to be a turn of its own";
  if (images?.length) throw invalid("images", `cannot join a turn that is under way. ${remedy}`);
  if (output_schema && !isDeepStrictEqual(output_schema, turn.output_schema)) {
    throw invalid("output_schema", `is not that of the turn that is under way. ${remedy}`);
  }
  if (JSON.stringify(prompt).length - 2 <= LIMITS.steeringChars) return;
  const detail = `prompt: is over the limit of ${LIMITS.steeringChars} characters, as JSON, for steering. ${remedy}`;
  throw new Problem(413, "too_large", detail, { field: "prompt" });
}

/** The audit log keeps who sent a prompt, but not its words, which go when the session is deleted. */
function notePrompter(change: Change, turn_id: string): void {
  audit(change, { type: "prompt_sent", arguments: { turn_id } });
  const person = change.actor?.person_id;
  const { prompters } = change.session;
  if (person && !prompters.includes(person)) change.updateSession({ prompters: [...prompters, person] });
}

function checkSize(prompt: string): void {
  if (6 * prompt.length <= LIMITS.textBytes || jsonBytes(prompt) + '""'.length <= LIMITS.textBytes) return;
  const detail = `prompt: is over the limit of ${LIMITS.textBytes} bytes, as JSON`;
  throw new Problem(413, "too_large", detail, { field: "prompt" });
}

/** Gives the turn that the prompt starts or steers. */
export async function sendPrompt(
  engine: Engine,
  sessionId: string,
  prompt: NewPrompt,
  key?: IdempotencyKey,
  actor?: Actor,
): Promise<Turn> {
  if (prompt.output_schema) await requireUsableSchema(prompt.output_schema);
  checkSize(prompt.prompt);
  const images = await withoutLineEnds(prompt.images ?? []);
  const id = engine.store.newId("turn");
  const queued = await engine.scheduler.change(sessionId, async (change) => {
    refuseThread(change.session, "prompts");
    // A turn that is being cancelled will make no more model calls.
    const steered = prompt.steer && !change.session.cancelling ? change.session.active_turn_id : null;
    const messageId = steered && change.newId("msg");
    const resource = steered ? `${steered}/${messageId}` : id;
    // A key is unique in the database, so the first try of a repeat fails.
    const earlier = key && change.isRetry && await earlierUse(change.db, key);
    if (earlier) return earlier;
    if (actor?.end_user) {
      // A repeat must not be refused for a limit that its first try has filled.
      const repeated = key && await earlierUse(change.db, key);
      if (repeated) return repeated;
      await checkUsersPrompt(change, prompt);
    }
    await useKey(change.db, key, resource, change.now);
    notePrompter(change, steered ?? id);
    if (messageId) {
      checkSteering(prompt, await change.activeTurn());
      await steerTurn(change, messageId, prompt.prompt);
      return resource;
    }
    requireModel(engine, change);
    const { title, task } = change.session;
    if (task === null) change.updateSession(naming(title, taskOf(engine.redactor, prompt.prompt)));
    return turnView(await queueTurn(change, id, { ...prompt, images }), change.session, []);
  }, actor);
  if (typeof queued !== "string") return queued;
  const [turnId, steering_id] = queued.split("/");
  return { ...await engine.store.read((db) => readTurn(db, sessionId, turnId!)), ...steering_id && { steering_id } };
}

/** Ends the turn in this change, unless a started call must be stopped first: the claim's holder then ends it. */
export async function askToCancel(change: Change, id: string): Promise<void> {
  if (change.session.active_turn_id === id) {
    // Stopping a started call never waits in the queue for a slot or a key.
    change.updateSession({ cancelling: 1, queue: "step" });
    return;
  }
  const turn = await change.getTurn(id);
  if (!turnEnded(turn.status)) await endTurn(change, id, { status: "cancelled" });
}

export async function awaitCancel(engine: Engine, sessionId: string, id: string): Promise<Turn> {
  const turn = await longPoll(engine.hub, watchTurn(engine, sessionId, id, "ended"), { seconds: CANCEL_SECONDS });
  if (turnEnded(turn.status)) return turn;
  throw new Problem(
    503,
    "cancel_pending",
    "The cancel is stored, but the turn's command has not stopped yet. Try again.",
  );
}

export async function cancelTurn(engine: Engine, sessionId: string, id: string, actor?: Actor): Promise<Turn> {
  await engine.scheduler.change(sessionId, (change) => askToCancel(change, id), actor);
  return await awaitCancel(engine, sessionId, id);
}
