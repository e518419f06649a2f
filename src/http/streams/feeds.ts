import type { Frame } from "../../contract/mod.ts";
import { headOfInboxes, type InboxHead } from "../../store/inboxes.ts";
import { Later } from "../../store/later.ts";
import {
  readSelection,
  selectAllPending,
  type Selection,
  selectPending,
  truncatedField,
} from "../../store/open-requests.ts";
import { inboxHead } from "../../store/head.ts";
import { getSession } from "../../store/sessions.ts";
import type { Store } from "../../store/store.ts";
import { Batch, type Framing } from "../../store/subscriptions/channel.ts";
import { requestView } from "../../store/views.ts";
import { encodeLong, isLong, jsonPieces } from "../../support/long-json.ts";
import { type Audience, isUsersEvent } from "../audience.ts";
import type { OpenFeed } from "./streams.ts";

const encoder = new TextEncoder();
const NOTHING = encoder.encode(":\n\n");

/** The bytes of long frames, for as long as their data lives: streams that share a read share these too. */
const encoded = new WeakMap<Frame, Promise<Uint8Array>>();

function* piecesOf(data: Frame, named: boolean): Generator<string> {
  yield `${named ? `event: ${data.type}\n` : ""}data: `;
  yield* jsonPieces(data);
  yield "\n\n";
}

function frame(data: Frame, named: boolean): Uint8Array | Promise<Uint8Array> {
  if (!isLong(data)) return encoder.encode([...piecesOf(data, named)].join(""));
  if (!encoded.has(data)) encoded.set(data, encodeLong(piecesOf(data, named)));
  return encoded.get(data)!;
}

async function framesOf(batch: Batch, audience: Audience, framing: Framing): Promise<Uint8Array> {
  const events = await audience.inEvents(batch.events);
  return (events === batch.events ? batch : new Batch(events)).frames(framing);
}

/** If one of the requests has closed since they were selected, its event follows this frame. */
function openRequests(selection: Selection): Later<Frame> {
  return readSelection(selection).map((rows) => ({
    type: "open_requests",
    items: rows.map((row) => requestView(row, row)),
    ...truncatedField(selection.truncated.size > 0),
  }));
}

/** A session's log from `cursor`: the stored events, then the requests open at that point, then live events. */
export function sessionFeed(store: Store, id: string, cursor: number, named: boolean, audience: Audience): OpenFeed {
  return async (channel) => {
    let snapshot: { seq: number; selection: Selection } | null = await store.sharedRead(`pending ${id}`, async (db) => {
      const session = await getSession(db, id);
      const found = { seq: session.last_seq, selection: await selectPending(db, [session]) };
      // So many requests are slow even to measure. While this read waits its turn, the streams that open share the
      // next.
      return new Later(found.selection.bytes, () => Promise.resolve(found));
    });
    channel.advance(snapshot.seq);
    return async () => {
      if (snapshot && cursor > snapshot.seq) {
        cursor = 0;
        return frame({ type: "reset" }, named);
      }
      if (cursor === snapshot?.seq) {
        const { seq, selection } = snapshot;
        snapshot = null;
        if (selection.bytes === 0 && selection.truncated.size === 0) {
          return frame({ type: "open_requests", items: [] }, named);
        }
        const key = `open requests ${id} ${seq} ${named}`;
        const data = await store.sharedRead(key, () => Promise.resolve(openRequests(selection)), "peek");
        return frame(await audience.inReply(data), named);
      }
      if (cursor >= channel.head) return channel.deleted ? null : "idle";
      const batch = await channel.after(cursor, snapshot?.seq);
      if (!batch) return null;
      cursor = batch.last;
      return framesOf(batch, audience, { ids: true, named });
    };
  };
}

/** The open requests of all sessions, then each request as it opens and closes. */
export function inboxFeed(store: Store, named: boolean, audience: Audience): OpenFeed {
  let cursor: number | null = null;
  return (channel) => async () => {
    if (cursor !== null) {
      if (cursor >= channel.head) return "idle";
      const batch = await channel.after(cursor);
      // A gap in the seqs means that a session was deleted with its events. A new snapshot is then sent instead.
      if (batch && batch.last === cursor + batch.events.length) {
        cursor = batch.last;
        const forStaff = batch.events.some(isUsersEvent)
          ? new Batch(batch.events.filter((it) => !isUsersEvent(it)))
          : batch;
        return forStaff.events.length > 0 ? framesOf(forStaff, audience, { ids: false, named }) : NOTHING;
      }
    }
    const snapshot = await store.sharedRead(`open requests ${named}`, async (db) => {
      const { seq } = await inboxHead(db);
      return openRequests(await selectAllPending(db)).map((data) => ({ seq, data }));
    });
    cursor = snapshot.seq;
    channel.advance(cursor);
    return frame(await audience.inReply(snapshot.data), named);
  };
}

/** Like `inboxFeed`, for the inboxes of a person and their groups. Its seqs have gaps, so a revision is looked for. */
export function personalInboxFeed(store: Store, names: string[], named: boolean, audience: Audience): OpenFeed {
  return (channel) => {
    let sent: InboxHead | null = null;
    let head: InboxHead = { seq: 0, revisions: 0 };
    let headReadAt: number | null = null;
    return async () => {
      if (sent && headReadAt !== channel.notifier.version) {
        headReadAt = channel.notifier.version;
        head = await store.sharedRead(`inbox head ${names}`, (db) => headOfInboxes(db, names));
      }
      if (sent && head.revisions <= sent.revisions) {
        if (sent.seq >= head.seq) return "idle";
        const batch = await channel.after(sent.seq, head.seq);
        if (batch) {
          sent = { ...sent, seq: batch.last };
          return framesOf(batch, audience, { ids: false, named });
        }
      }
      const snapshot = await store.sharedRead(`open requests of ${names} ${named}`, async (db) => {
        const head = await headOfInboxes(db, names);
        return openRequests(await selectAllPending(db, names)).map((data) => ({ head, data }));
      });
      sent = snapshot.head;
      return frame(await audience.inReply(snapshot.data), named);
    };
  };
}
