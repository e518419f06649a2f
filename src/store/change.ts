import type { EventData, EventType } from "../contract/mod.ts";
import { timestamp } from "../support/clock.ts";
import type { NewId } from "../support/ids.ts";
import { insertRows, updateRow } from "./compiled.ts";
import { listCalls } from "./messages.ts";
import { reviseInbox } from "./requests.ts";
import type { CallRow, EventRow, SessionRow, TurnRow } from "./rows.ts";
import type { Db } from "./schema.ts";
import { deleteSessionRows } from "./sessions.ts";
import { getTurn } from "./turns.ts";

/**
 * One atomic change to one session, whose row is locked meanwhile. The session's row and its new events are
 * written together at the end, so no state is ever committed without its events.
 */
export class Change {
  readonly events: EventRow[] = [];
  readonly commitListeners: (() => void)[] = [];
  deleted = false;
  /** Whether requests changed in a way that no event tells of. */
  inboxRevised = false;
  readonly #patch: Partial<SessionRow> = {};
  #turn: TurnRow | null = null;
  #calls: { position: number; rows: CallRow[] } | null = null;

  constructor(
    readonly db: Db,
    readonly now: number,
    readonly newId: NewId,
    readonly session: Readonly<SessionRow>,
  ) {}

  set(patch: Partial<SessionRow>): void {
    Object.assign(this.session, patch);
    Object.assign(this.#patch, patch);
  }

  emit<T extends EventType>(type: T, turnId: string, data: EventData<T>, inboxSeq: number | null = null): void {
    const { id: session_id, last_seq } = this.session;
    const seq = last_seq + 1;
    const body = JSON.stringify({ seq, type, session_id, turn_id: turnId, at: timestamp(this.now), data });
    const log_bytes = this.session.log_bytes + body.length;
    this.events.push({ session_id, seq, log_bytes, inbox_seq: inboxSeq, type, body });
    this.set({ last_seq: seq, log_bytes, updated_at: this.now });
  }

  /** The active turn. Every caller within the change gets the same object, kept up to date by `updateTurn`. */
  async turn(): Promise<TurnRow | null> {
    const id = this.session.active_turn_id;
    if (id === null) return null;
    if (this.#turn?.id !== id) this.#turn = await getTurn(this.db, this.session.id, id);
    return this.#turn;
  }

  /** The calls of the active turn's latest reply, shared in the same way. */
  async calls(): Promise<CallRow[]> {
    const position = (await this.turn())?.reply_position ?? null;
    if (position === null) return [];
    if (this.#calls?.position !== position) {
      this.#calls = { position, rows: await listCalls(this.db, this.session.id, position) };
    }
    return this.#calls.rows;
  }

  /** Saves `turn` and `calls` from reading rows that the caller knows to be current. They are copied, not changed. */
  assume(turn: TurnRow, calls: CallRow[]): void {
    this.#turn = { ...turn };
    if (turn.reply_position !== null) this.setCalls(turn.reply_position, calls.map((call) => ({ ...call })));
  }

  /** Saves `calls` from reading back the rows that this change has just written. */
  setCalls(position: number, rows: CallRow[]): void {
    this.#calls = { position, rows };
  }

  async call(id: string): Promise<CallRow> {
    const call = (await this.calls()).find((it) => it.id === id);
    if (!call) throw new Error(`The call ${id} is not one of the latest reply.`);
    return call;
  }

  async reviseInbox(): Promise<void> {
    this.inboxRevised = await reviseInbox(this.db, this.session.id);
  }

  /** Calls `listener` once this change is on disk, and never if it is rolled back. */
  afterCommit(listener: () => void): void {
    this.commitListeners.push(listener);
  }

  async delete(): Promise<void> {
    await this.reviseInbox();
    await deleteSessionRows(this.db, this.session);
    this.deleted = true;
  }

  async flush(): Promise<void> {
    if (this.deleted || Object.keys(this.#patch).length === 0) return;
    await updateRow(this.db, "sessions", { id: this.session.id }, this.#patch);
    await insertRows(this.db, "events", this.events);
  }
}
