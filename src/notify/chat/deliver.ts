/**
 * A channel as a target of the outbox. A delivery brings every message about its request up to date with the request as
 * it stands, so deliveries may be repeated or come out of order.
 */
import type { EventOf } from "../../contract/mod.ts";
import { isRequester, votersOf } from "../../inbox/quorum.ts";
import { stillCounts } from "../../policy/access.ts";
import { addressesAmong, nameOf, peopleReading, readersOf } from "../../store/addresses.ts";
import {
  addressesIn,
  chatMessagesOf,
  insertChatMessage,
  markChatMessageSent,
  type Recipient,
} from "../../store/chat.ts";
import { getRequest, getStoredRequest, type ListedRequest } from "../../store/requests.ts";
import type { ChatMessageRow } from "../../store/rows.ts";
import type { Db } from "../../store/schema.ts";
import { findSession } from "../../store/sessions.ts";
import type { Store } from "../../store/store.ts";
import { approversOf, requestView } from "../../store/views.ts";
import { jsonHash, newSecret } from "../../support/ids.ts";
import type { Attempt, Pace, Target } from "../target.ts";
import { type Channel, ChannelError, type ChatMessage } from "./channel.ts";
import { layOut, messageFor } from "./message.ts";
import { newPageLink } from "./page-link.ts";

function keyOf({ person_id, address }: Recipient): string {
  return `${person_id ?? ""} ${address}`;
}

/** The people who are still to answer the request. */
async function awaitedPeople(db: Db, request: ListedRequest): Promise<Set<string>> {
  const { routing, addressees, votes } = request;
  const session = await findSession(db, request.session_id);
  if (!session) return new Set();
  const inboxes = routing
    ? addressesAmong(addressees, approversOf(routing))
    : readersOf(session.owner, addressees.filter(nameOf));
  const awaited = (await peopleReading(db, inboxes))
    .filter((person) =>
      !routing || !(isRequester(person, routing, session, request) || votersOf(votes).has(person.id))
    );
  return new Set(awaited.map(({ name }) => name));
}

/** Somebody whose company login is due may have left, and is sent nothing. */
async function recipientsOf(
  db: Db,
  { format, sharedAddress }: Channel,
  request: ListedRequest,
  now: number,
): Promise<Recipient[]> {
  if (request.status !== "pending") return [];
  const awaited = await awaitedPeople(db, request);
  const people = (await addressesIn(db, format.addressField))
    .filter((it) => awaited.has(it.person) && stillCounts(it, now))
    .map(({ person, person_id, address }) => ({ person, person_id, address }));
  return sharedAddress && request.routing
    ? [...people, { person: null, person_id: null, address: sharedAddress }]
    : people;
}

export class ChatTarget implements Target {
  readonly kind: Target["kind"];
  readonly name: string;
  readonly pace?: Pace;
  /** The end of the service's latest Retry-After, which holds for every delivery. */
  #pausedUntil = 0;

  constructor(
    readonly id: string,
    private readonly store: Store,
    private readonly channel: Channel,
    private readonly publicUrl?: string,
  ) {
    this.kind = this.name = channel.format.name;
    this.pace = channel.pace;
  }

  async send({ seq }: { seq: number }, event: string, signal: AbortSignal): Promise<Attempt> {
    const { request: { id }, cause } = (JSON.parse(event) as EventOf<"request_updated">).data;
    while (true) {
      const request = await this.store.read((db) => getRequest(db, id));
      const attempt = await this.#update(request, cause === "reminder" ? seq : 0, signal);
      // Another process may have shown a later version meanwhile, and this one may have overwritten it.
      const { version } = await this.store.read((db) => getStoredRequest(db, id));
      if (attempt.outcome === "failed" || version === request.version) return attempt;
    }
  }

  /** One recipient's failure does not keep the message from the others. */
  async #update(stored: ListedRequest, reminderSeq: number, signal: AbortSignal): Promise<Attempt> {
    const { channel: { format, sendsOnce }, publicUrl } = this;
    const { rows, awaited } = await this.#rowsFor(stored, reminderSeq);
    const due = sendsOnce ? rows.filter(({ ref }) => ref === null) : rows;
    if (due.length === 0) return { outcome: "needless" };
    const request = requestView(stored, stored);
    const layout = layOut(request, format);
    const errors: ChannelError[] = [];
    let isReceiverUp = false;
    for (const row of due) {
      signal.throwIfAborted();
      const reader = {
        person: row.person,
        isReminder: row.seq > 0 && !sendsOnce,
        publicUrl,
        isPassedOver: !awaited.has(keyOf(row)),
      };
      const message = messageFor(request, layout, format, reader);
      const thread = rows.find((it) => it !== row && it.ref !== null && keyOf(it) === keyOf(row))?.ref ?? undefined;
      if (sendsOnce) message.link = await newPageLink(this.store, row, publicUrl!);
      try {
        if (await this.#show(row, message, signal, thread)) isReceiverUp = true;
      } catch (error) {
        if (!(error instanceof ChannelError)) throw error;
        errors.push(error);
        if (error.retry.isDown) break;
      }
    }
    const passing = errors.find(({ retry }) => !retry.isFutile);
    if (passing) return { outcome: "failed", why: passing.message, retryAfterSeconds: this.#pauseLeft(), isReceiverUp };
    return errors[0] ? { outcome: "dropped", why: errors[0].message } : { outcome: isReceiverUp ? "done" : "needless" };
  }

  /**
   * The messages that have been sent, and those that are due. A row is stored before its message is sent, so that the
   * buttons work even if this process dies in between.
   */
  async #rowsFor(
    request: ListedRequest,
    reminderSeq: number,
  ): Promise<{ rows: ChatMessageRow[]; awaited: Set<string> }> {
    const { store, channel } = this;
    const about = { session_id: request.session_id, request_id: request.id, channel: channel.format.name };
    const rows = await store.read((db) => chatMessagesOf(db, about));
    const recipients = await store.read((db) => recipientsOf(db, channel, request, store.database.now()));
    // A mail that is still to be sent needs no reminder beside it.
    const serves = ({ seq, ref }: ChatMessageRow): boolean =>
      seq >= reminderSeq || (!!channel.sendsOnce && ref === null);
    const served = new Set(rows.filter(serves).map(keyOf));
    const added = recipients.filter((recipient) => !served.has(keyOf(recipient))).map((recipient) => {
      const made = { id: store.newId("chat"), secret: newSecret("key"), seq: reminderSeq, ref: null, shown: null };
      return { ...about, ...recipient, ...made };
    });
    if (added.length > 0) {
      await store.write(async (db) => {
        for (const row of added) await insertChatMessage(db, row);
      });
    }
    const awaited = new Set(recipients.map(keyOf));
    return { rows: [...rows, ...added].filter((row) => row.ref !== null || awaited.has(keyOf(row))), awaited };
  }

  /** Says whether anything had to be sent. */
  async #show(row: ChatMessageRow, message: ChatMessage, signal: AbortSignal, thread?: string): Promise<boolean> {
    const shown = jsonHash(message);
    if (shown === row.shown) return false;
    if (this.#pauseLeft() > 0) throw new ChannelError("it has asked for a pause");
    const ref = await this.channel.show(row, message, signal, thread).catch((error) => {
      const seconds = error instanceof ChannelError && error.retry.afterSeconds;
      if (seconds) this.#pausedUntil = Math.max(this.#pausedUntil, performance.now() + seconds * 1000);
      throw error;
    });
    await this.store.write((db) => markChatMessageSent(db, row.id, ref, shown));
    return true;
  }

  #pauseLeft(): number {
    return Math.max(0, (this.#pausedUntil - performance.now()) / 1000);
  }
}
