import type { Actor, Event, EventData, EventOf, EventType, RequestEventType, UpdateCause } from "../contract/mod.ts";
import { timestamp } from "../support/clock.ts";
import type { NewId } from "../support/ids.ts";
import { type NewAuditEntry, prepareAudit } from "./audit.ts";
import { BlobWriter } from "./blob-writer.ts";
import { insertRows, updateRow } from "./compiled.ts";
import { deleteSessionRows } from "./deletion.ts";
import { packEvent } from "./event-body.ts";
import { advanceHead } from "./head.ts";
import { inboxesWithSession } from "./inboxes.ts";
import { updateLog } from "./logs.ts";
import { findCall, listCalls } from "./messages.ts";
import { REQUEST_CONTENT } from "./packing.ts";
import { RequestChanges, type RequestPatch } from "./request-changes.ts";
import { hasRequests } from "./requests.ts";
import type {
  CallRow,
  EventRow,
  LogRow,
  MessageRow,
  RequestRow,
  SessionRow,
  StoredRequest,
  TimerKind,
  TurnRow,
} from "./rows.ts";
import type { Db } from "./schema.ts";
import { isThread, splitColumns } from "./sessions.ts";
import { deleteTimers, saveTimer } from "./timers.ts";
import { schedulingTopics, sessionTopic, type Topic } from "./topics.ts";
import { Tracked } from "./tracked.ts";
import { getTurn, queuedTurns } from "./turns.ts";
import { requestView } from "./views.ts";

/** The rows of a log as of one of its versions, which a change can start from in place of reading them. */
export interface Known {
  session: Readonly<SessionRow>;
  turn?: TurnRow;
  /** The calls of the reply at this position. */
  reply?: { position: number; calls: readonly CallRow[] };
  /** The one call of a log that has no turns. */
  call?: CallRow;
  requests?: readonly StoredRequest[];
}

/** The row of an event, with the event. A request in it may have references in the place of its large content. */
export type NewEvent = EventRow & { event: Event };

export interface ChangeContext {
  db: Db;
  now: number;
  newId: NewId;
  /** Who asked for the change; null where the server acts by itself, as a turn or a timer does. */
  actor: Actor | null;
  /** The hash of the policy that is in force. */
  policyHash: string | null;
  /** Whether the log has yet to be stored. */
  isNew: boolean;
  /** Whether an earlier try of the same work met a Conflict. */
  isRetry: boolean;
}

/**
 * One atomic change to one log: a unit of work. It reads each row once, keeps what is changed in memory, and at the end
 * writes each changed row once, with the events and audit entries that tell of it. So no state is committed without
 * them.
 *
 * The work may be done again from the start, if another change to the log came first. So it must act on nothing but its
 * change, and leave all else to `afterCommit`. A row that it is handed is never modified: after an update, ask again.
 */
export class Change {
  readonly db: Db;
  readonly now: number;
  readonly newId: NewId;
  readonly actor: Actor | null;
  readonly isRetry: boolean;
  readonly policyHash: string | null;
  readonly events: NewEvent[] = [];
  readonly auditEntries: NewAuditEntry[] = [];
  readonly requests: RequestChanges;
  readonly blobs: BlobWriter;
  /** What is written after all else, and so under the head's lock if the change takes that. */
  readonly lastWrites: (() => Promise<void>)[] = [];
  deleted = false;
  /** Whether it deleted the log, and left some of its rows to later commits. */
  leftRows = false;
  /** When the soonest of the timers that this change has set is due. */
  soonestTimer = Infinity;
  readonly #isNew: boolean;
  readonly #topics = new Set<Topic>();
  readonly #onCommit: (() => void)[] = [];
  readonly #onFailure: ((error: unknown) => void)[] = [];
  readonly #before: Readonly<SessionRow>;
  #session: Readonly<SessionRow>;
  readonly #patch: Partial<SessionRow> = {};
  readonly #turns: Tracked<TurnRow>;
  readonly #calls: Tracked<CallRow>;
  #reply: { position: number; callIds: string[] } | undefined;
  #queued: Pick<TurnRow, "id" | "position">[] | undefined;

  constructor(context: ChangeContext, { session, turn, reply, call, requests }: Known) {
    const { db, now, newId, actor, isNew, isRetry } = context;
    this.policyHash = context.policyHash;
    [this.db, this.now, this.newId, this.actor, this.isRetry, this.#isNew] = [db, now, newId, actor, isRetry, isNew];
    this.#session = this.#before = session;
    this.blobs = BlobWriter.of(db);
    this.requests = new RequestChanges(db, () => this.#session, requests);
    this.#turns = new Tracked(turn && [turn]);
    this.#calls = new Tracked(reply?.calls ?? (call && [call]));
    this.#reply = reply && { position: reply.position, callIds: reply.calls.map(({ id }) => id) };
  }

  get log(): Readonly<LogRow> {
    return this.#session;
  }

  /** The log with its session. For a thread, that is one which has never had a turn. */
  get session(): Readonly<SessionRow> {
    return this.#session;
  }

  updateSession(patch: Partial<SessionRow>): void {
    this.#session = { ...this.#session, ...patch };
    Object.assign(this.#patch, patch);
  }

  emit<T extends EventType>(type: T, turnId: EventOf<T>["turn_id"], data: EventData<T>): void {
    const { id: session_id, last_seq } = this.log;
    const seq = last_seq + 1;
    const event = { seq, type, session_id, turn_id: turnId, at: timestamp(this.now), data } as Event;
    const { body, bytes } = packEvent(this.blobs, event);
    const log_bytes = this.log.log_bytes + bytes;
    this.events.push({ session_id, seq, log_bytes, inbox_seq: null, type, body, event });
    this.updateSession({ last_seq: seq, log_bytes, updated_at: this.now });
  }

  /** Stores a request, and tells of it in both the log and the inbox's. */
  addRequest(request: Omit<StoredRequest, "position" | "version">): StoredRequest {
    const stored = this.blobs.withRefs(this.log.id, request, REQUEST_CONTENT);
    return this.#tell(
      request.status === "pending" ? "request_opened" : "request_closed",
      this.requests.add(stored),
      null,
    );
  }

  /** Changes a request, and tells of that. */
  updateRequest(
    type: RequestEventType,
    request: StoredRequest,
    patch: RequestPatch,
    cause?: UpdateCause,
  ): StoredRequest {
    return this.#tell(type, this.requests.update(request, patch), request.status, cause);
  }

  #tell(
    type: RequestEventType,
    request: StoredRequest,
    was: RequestRow["status"] | null,
    cause?: UpdateCause,
  ): StoredRequest {
    // A view passes references through untouched, and the event keeps them.
    const view = requestView(request as RequestRow, this.log);
    this.emit(type, view.turn_id, { request: view, ...cause && { cause } });
    const { last_seq, pending, list_versions } = this.log;
    const { kind, status } = request;
    this.requests.byEvent.set(last_seq, request);
    this.updateSession({
      pending: pending + Number(status === "pending") - Number(was === "pending"),
      list_versions: { ...list_versions, [`${was ?? status} ${kind}`]: last_seq, [`${status} ${kind}`]: last_seq },
    });
    return request;
  }

  /** Any turn of the session, or a 404. */
  async getTurn(id: string): Promise<Readonly<TurnRow>> {
    return this.#turns.get(id) ?? this.#turns.loaded(await getTurn(this.db, this.log.id, id));
  }

  /** A turn that this change has in memory. */
  knownTurn(id: string): Readonly<TurnRow> | undefined {
    return this.#turns.get(id);
  }

  /** The active turn, if there is one. */
  async turn(): Promise<Readonly<TurnRow> | null> {
    const id = this.session.active_turn_id;
    return id === null ? null : await this.getTurn(id);
  }

  /** For a caller that knows that there is an active turn. */
  async activeTurn(): Promise<Readonly<TurnRow>> {
    const turn = await this.turn();
    if (!turn) throw new Error(`The session ${this.log.id} has no active turn.`);
    return turn;
  }

  addTurn(turn: TurnRow): void {
    this.#turns.add(turn);
  }

  updateTurn(id: string, patch: Partial<TurnRow>): void {
    this.#turns.update(id, patch);
  }

  /** The turns that wait behind the active one, in order. */
  async blockedTurns(): Promise<Pick<TurnRow, "id" | "position">[]> {
    if (this.session.blocked_turns === 0) return [];
    this.#queued ??= await queuedTurns(this.db, this.log.id);
    const statusOf = (id: string): string => (this.#turns.get(id) ?? this.#turns.patches.get(id))?.status ?? "queued";
    return [...this.#queued, ...this.#turns.added].filter(({ id }) =>
      statusOf(id) === "queued" && id !== this.session.active_turn_id
    );
  }

  /** The calls of the active turn's latest reply. */
  async calls(): Promise<readonly CallRow[]> {
    const position = (await this.turn())?.reply_position ?? null;
    if (position === null) return [];
    if (this.#reply?.position !== position) {
      const stored = await listCalls(this.db, this.log.id, position);
      this.#reply = { position, callIds: stored.map((call) => this.#calls.loaded(call).id) };
    }
    return this.#reply.callIds.map((id) => this.#calls.get(id)!);
  }

  /** Any call of the log. */
  async findCall(id: string): Promise<Readonly<CallRow> | undefined> {
    if (!this.#calls.get(id)) await this.calls();
    const stored = this.#calls.get(id) ?? await findCall(this.db, this.log.id, id);
    return stored && this.#calls.loaded(stored);
  }

  /** For a caller that knows that there is one. */
  async call(id: string): Promise<Readonly<CallRow>> {
    const call = await this.findCall(id);
    if (!call) throw new Error(`The log ${this.log.id} has no call ${id}.`);
    return call;
  }

  /** For a call that no reply has. */
  addCall(call: CallRow): void {
    this.#calls.add(call);
  }

  updateCall(id: string, patch: Partial<CallRow>): void {
    this.#calls.update(id, patch);
  }

  /** Appends a message to the history, with its calls if it is a reply. */
  async addMessage(message: MessageRow, calls: CallRow[] = []): Promise<void> {
    await insertRows(this.db, "messages", [message]);
    this.updateSession({ message_count: message.position });
    for (const call of calls) this.#calls.add(call);
    if (message.role === "assistant") this.#reply = { position: message.position, callIds: calls.map(({ id }) => id) };
  }

  /** Has the handler of `kind` called for `subjectId` at `dueAt`, by whichever process is running then. */
  async setTimer(kind: TimerKind, subjectId: string, dueAt: number): Promise<void> {
    await saveTimer(this.db, { session_id: this.log.id, kind, subject_id: subjectId, due_at: dueAt });
    this.soonestTimer = Math.min(this.soonestTimer, dueAt);
  }

  clearTimers(subjectId: string): Promise<void> {
    return deleteTimers(this.db, this.log.id, subjectId);
  }

  /** Notes that the log's requests, if it has any, now read differently or are gone. */
  async reviseInbox(): Promise<void> {
    if (!await hasRequests(this.db, this.log.id)) return;
    this.requests.isRevised = true;
    for (const name of await inboxesWithSession(this.db, this.log.id)) this.requests.revisedInboxes.add(name);
  }

  /** Tells other processes of something that the log's row and events do not show. */
  announce(topic: Topic): void {
    this.#topics.add(topic);
  }

  /** What other processes are told of this change. */
  get topics(): Topic[] {
    const { session, requests } = this;
    const topics = [...this.#topics, sessionTopic(session.id), ...schedulingTopics(this.#before, session)];
    if (requests.byEvent.size > 0 || requests.isRevised) topics.push("inbox");
    if (this.soonestTimer < Infinity) topics.push("timers");
    if (this.events.some(({ type }) => type === "tool_dispatched")) topics.push("offers");
    return topics;
  }

  /** Calls `listener` once this change is on disk. */
  afterCommit(listener: () => void): void {
    this.#onCommit.push(listener);
  }

  /** Calls `listener` if this try fails. After a Conflict the work may be done again. */
  afterFailure(listener: (error: unknown) => void): void {
    this.#onFailure.push(listener);
  }

  /** The store calls one of these two, once. */
  committed(): void {
    for (const listener of this.#onCommit) listener();
  }

  abandon(error: unknown): void {
    for (const listener of this.#onFailure) listener(error);
  }

  /** For a change that has been committed: what the next can start from. */
  get known(): Known {
    const turn = this.#turns.get(this.session.active_turn_id ?? "");
    const reply = turn && this.#reply?.position === turn.reply_position
      ? { position: this.#reply.position, calls: this.#reply.callIds.map((id) => this.#calls.get(id)!) }
      : undefined;
    const call = this.#calls.all.find(({ gateway }) => gateway);
    return { session: this.session, turn, reply, call, requests: this.requests.worthKeeping };
  }

  async delete(): Promise<void> {
    await this.reviseInbox();
    await updateLog(this.db, this.#before, {});
    this.leftRows = await deleteSessionRows(this.db, this.session);
    this.deleted = true;
  }

  async #writeLog(): Promise<void> {
    const { db, session } = this;
    const [log, own] = splitColumns(this.#isNew ? session : this.#patch);
    if (!this.#isNew) {
      await updateLog(db, this.#before, log);
      this.#session = { ...session, version: session.version + 1 };
      return await updateRow(db, "sessions", { id: session.id }, own);
    }
    await insertRows(db, "logs", [log as LogRow]);
    if (!isThread(session)) await insertRows(db, "sessions", [{ ...own, id: session.id } as SessionRow]);
  }

  async #writeOwnRows(): Promise<void> {
    const { db, log: { id: session_id } } = this;
    await this.#writeLog();
    await this.blobs.write();
    await insertRows(db, "turns", this.#turns.added);
    for (const [id, patch] of this.#turns.patches) await updateRow(db, "turns", { id, session_id }, patch);
    await insertRows(db, "calls", this.#calls.added);
    for (const [id, patch] of this.#calls.patches) await updateRow(db, "calls", { session_id, id }, patch);
  }

  /** Writes all that it holds. The store calls this, last. */
  async flush(): Promise<void> {
    await this.#writeRows();
    for (const write of this.lastWrites) await write();
  }

  async #writeRows(): Promise<void> {
    const { db, now, requests, auditEntries } = this;
    if (!this.deleted) await this.#writeOwnRows();
    const writeAudit = await prepareAudit(db, auditEntries);
    const events = this.deleted ? [] : this.events;
    const placed = events.filter(({ seq }) => requests.byEvent.has(seq));
    const behind = ({ seq }: EventRow): number | null =>
      requests.byEvent.has(seq) ? placed.length - 1 - placed.findIndex((it) => it.seq === seq) : null;
    const rows = events.map(({ event: _event, ...row }) => ({ ...row, inbox_seq: behind(row) }));
    if (placed.length + auditEntries.length === 0 && !requests.isRevised) {
      await insertRows(db, "events", rows);
      return await requests.write();
    }

    let lastSeq = 0;
    const onCommit = (): void => {
      for (const event of placed) event.inbox_seq = lastSeq - behind(event)!;
      requests.numbered(lastSeq);
    };
    this.#onCommit.unshift(onCommit);
    const onNumbered = (seq: number): void => void (lastSeq = seq);
    const head = await advanceHead(db, now, {
      events: placed.length,
      isRevised: requests.isRevised,
      entries: auditEntries.length,
      onNumbered,
    });
    await insertRows(db, "events", rows, { inbox_seq: "seq" });
    await requests.write();
    await writeAudit(head);
  }
}

export type ChangeWork<T> = (change: Change) => Promise<T> | T;

/** A way to change logs. The store is the bare one; the engine's also settles the session's turn. */
export interface SessionChanges {
  /** Changes one log, or throws a 404. If `work` throws, nothing is changed. */
  change<T>(sessionId: string, work: ChangeWork<T>, actor?: Actor): Promise<T>;
  /** Like `change`, but gives undefined for a log that is gone or that another process is changing. */
  changeIfFree<T>(sessionId: string, work: ChangeWork<T>): Promise<T | undefined>;
}
