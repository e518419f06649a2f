import type { Actor, EventData, EventOf, EventType, RequestEventType, UpdateCause } from "../contract/mod.ts";
import { timestamp } from "../support/clock.ts";
import type { NewId } from "../support/ids.ts";
import type { NewAuditEntry } from "./audit.ts";
import { insertRows, updateRow } from "./compiled.ts";
import { deleteSessionRows } from "./deletion.ts";
import { encodeEvent, gapBytes } from "./event-body.ts";
import { addToInboxes, inboxesWithSession, readersOf, reviseInboxes } from "./inboxes.ts";
import { type LargeValue, saveLargeValue } from "./large-values.ts";
import { insertMessage, listCalls, updateCall } from "./messages.ts";
import { reviseInbox } from "./requests.ts";
import type {
  CallRow,
  EventRow,
  MessageRow,
  RequestRow,
  SessionRow,
  StoredRequest,
  TimerKind,
  TurnRow,
} from "./rows.ts";
import type { Db } from "./schema.ts";
import { deleteTimers, saveTimer } from "./timers.ts";
import { schedulingTopics, sessionTopic, type Topic } from "./topics.ts";
import { getTurn } from "./turns.ts";
import { requestView } from "./views.ts";

/**
 * One atomic change to one session, whose row is locked meanwhile. The session's row and its new events are written
 * together at the end, so no state is ever committed without its events.
 *
 * A row that it hands out is a snapshot, and is never modified. After an update, ask for the row again: `session`,
 * `turn` and `calls` answer from memory.
 */
export class Change {
  readonly events: EventRow[] = [];
  readonly auditEntries: NewAuditEntry[] = [];
  readonly commitListeners: (() => void)[] = [];
  deleted = false;
  /** Whether it deleted the session, and left some of its rows to later commits. */
  leftRows = false;
  /** Whether requests changed in a way that no event reports. */
  inboxRevised = false;
  /** The request of each event that tells of one, by the event's seq. */
  readonly requests = new Map<number, StoredRequest>();
  /** The people and groups whose inboxes it has changed. */
  readonly changedInboxes = new Set<string>();
  readonly #largeValues: LargeValue[] = [];
  /** When the soonest of the timers that this change has set is due. */
  soonestTimer = Infinity;
  readonly #topics = new Set<Topic>();
  readonly #sessionBefore: Readonly<SessionRow>;
  #session: Readonly<SessionRow>;
  readonly #sessionPatch: Partial<SessionRow> = {};
  #turn: Readonly<TurnRow> | null = null;
  #calls: { messagePosition: number; rows: readonly CallRow[] } | null = null;

  /** `actor` is who asked for the change; null where the server acts by itself, as a turn or a timer does. */
  constructor(
    readonly db: Db,
    readonly now: number,
    readonly newId: NewId,
    session: SessionRow,
    readonly actor: Actor | null = null,
  ) {
    this.#session = this.#sessionBefore = session;
  }

  get session(): Readonly<SessionRow> {
    return this.#session;
  }

  updateSession(patch: Partial<SessionRow>): void {
    this.#session = { ...this.#session, ...patch };
    Object.assign(this.#sessionPatch, patch);
  }

  emit<T extends EventType>(
    type: T,
    turnId: EventOf<T>["turn_id"],
    data: EventData<T>,
    inboxSeq: number | null = null,
  ): void {
    const { id: session_id, last_seq } = this.session;
    const seq = last_seq + 1;
    const { body, gaps, values } = encodeEvent({
      seq,
      type,
      session_id,
      turn_id: turnId,
      at: timestamp(this.now),
      data,
    });
    this.#largeValues.push(...values);
    const log_bytes = this.session.log_bytes + body.length + gapBytes(gaps);
    this.events.push({ session_id, seq, log_bytes, inbox_seq: inboxSeq, type, body, gaps });
    this.updateSession({ last_seq: seq, log_bytes, updated_at: this.now });
  }

  /** An event for both the session's log and the inbox's, where its place is the request's `version`. */
  emitForRequest(type: RequestEventType, request: StoredRequest, cause?: UpdateCause): void {
    // A view passes references through untouched, and the event keeps them.
    const view = requestView(request as RequestRow, this.session);
    this.emit(type, view.turn_id, { request: view, ...cause && { cause } }, request.version);
    this.requests.set(this.session.last_seq, request);
  }

  /** The active turn, if there is one. */
  async turn(): Promise<Readonly<TurnRow> | null> {
    const id = this.session.active_turn_id;
    if (id === null) return null;
    if (this.#turn?.id !== id) this.#turn = await getTurn(this.db, this.session.id, id);
    return this.#turn;
  }

  /** For a caller that knows that there is an active turn. */
  async activeTurn(): Promise<Readonly<TurnRow>> {
    const turn = await this.turn();
    if (!turn) throw new Error(`The session ${this.session.id} has no active turn.`);
    return turn;
  }

  async updateTurn(id: string, patch: Partial<TurnRow>): Promise<void> {
    await updateRow(this.db, "turns", { id }, patch);
    if (this.#turn?.id === id) this.#turn = { ...this.#turn, ...patch };
  }

  /** The calls of the active turn's latest reply. */
  async calls(): Promise<readonly CallRow[]> {
    const messagePosition = (await this.turn())?.reply_position ?? null;
    if (messagePosition === null) return [];
    if (this.#calls?.messagePosition !== messagePosition) {
      this.#calls = { messagePosition, rows: await listCalls(this.db, this.session.id, messagePosition) };
    }
    return this.#calls.rows;
  }

  async call(id: string): Promise<Readonly<CallRow>> {
    const call = (await this.calls()).find((it) => it.id === id);
    if (!call) throw new Error(`The call ${id} is not one of the latest reply.`);
    return call;
  }

  async updateCall(id: string, patch: Partial<CallRow>): Promise<void> {
    await updateCall(this.db, this.session.id, id, patch);
    if (!this.#calls) return;
    const rows = this.#calls.rows.map((call) => call.id === id ? { ...call, ...patch } : call);
    this.#calls = { ...this.#calls, rows };
  }

  /** Appends a message to the history, with its calls if it is a reply. */
  async addMessage(message: MessageRow, calls: CallRow[] = []): Promise<void> {
    await insertMessage(this.db, message, calls);
    this.updateSession({ message_count: message.position });
    this.#calls = { messagePosition: message.position, rows: calls };
  }

  /** Saves `turn` and `calls` from reading rows that the caller knows to be current. */
  preload(turn: Readonly<TurnRow>, calls: readonly CallRow[]): void {
    this.#turn = turn;
    if (turn.reply_position !== null) this.#calls = { messagePosition: turn.reply_position, rows: calls };
  }

  /** Has the handler of `kind` called for `subjectId` at `dueAt`, by whichever process is running then. */
  async setTimer(kind: TimerKind, subjectId: string, dueAt: number): Promise<void> {
    await saveTimer(this.db, { session_id: this.session.id, kind, subject_id: subjectId, due_at: dueAt });
    this.soonestTimer = Math.min(this.soonestTimer, dueAt);
  }

  clearTimers(subjectId: string): Promise<void> {
    return deleteTimers(this.db, this.session.id, subjectId);
  }

  async reviseInbox(): Promise<void> {
    this.inboxRevised = await reviseInbox(this.db, this.session.id);
    const names = this.inboxRevised ? await inboxesWithSession(this.db, this.session.id) : [];
    await reviseInboxes(this.db, names);
    for (const name of names) this.changedInboxes.add(name);
  }

  /** Tells other processes of something that the session's row and events do not show. */
  announce(topic: Topic): void {
    this.#topics.add(topic);
  }

  /** What other processes are told of this change. */
  get topics(): Topic[] {
    const { session } = this;
    const topics = [...this.#topics, sessionTopic(session.id), ...schedulingTopics(this.#sessionBefore, session)];
    if (this.requests.size > 0 || this.inboxRevised) topics.push("inbox");
    if (this.soonestTimer < Infinity) topics.push("timers");
    if (this.events.some(({ type }) => type === "tool_dispatched")) topics.push("offers");
    return topics;
  }

  /** Calls `listener` once this change is on disk, and never if it is rolled back. */
  afterCommit(listener: () => void): void {
    this.commitListeners.push(listener);
  }

  async delete(): Promise<void> {
    await this.reviseInbox();
    this.leftRows = await deleteSessionRows(this.db, this.session);
    this.deleted = true;
  }

  /** Writes the session's row and its events. The store calls this, last. */
  async flush(): Promise<void> {
    if (this.deleted || Object.keys(this.#sessionPatch).length === 0) return;
    await updateRow(this.db, "sessions", { id: this.session.id }, this.#sessionPatch);
    for (const value of this.#largeValues) await saveLargeValue(this.db, this.session.id, value);
    await insertRows(this.db, "events", this.events);
    for (const request of this.requests.values()) {
      const names = readersOf(this.session.owner, request.addressees);
      await addToInboxes(this.db, names, request);
      for (const name of names) this.changedInboxes.add(name);
    }
  }
}

export type ChangeWork<T> = (change: Change) => Promise<T> | T;

/** A way to change sessions. The store is the bare one; the engine's also settles the session's turn. */
export interface SessionChanges {
  /** Changes one session, or throws a 404. If `work` throws, nothing is changed. */
  change<T>(sessionId: string, work: ChangeWork<T>, actor?: Actor): Promise<T>;
  /** Like `change`, but gives undefined for a session that is gone or that another process is changing. */
  changeIfFree<T>(sessionId: string, work: ChangeWork<T>): Promise<T | undefined>;
}
