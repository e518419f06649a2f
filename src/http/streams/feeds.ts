import type { Frame } from "../../contract/mod.ts";
import type { InboxHead } from "../../store/inboxes.ts";
import { Later } from "../../store/later.ts";
import { type Selection, selectPending } from "../../store/open-requests.ts";
import { getSession } from "../../store/sessions.ts";
import type { Store } from "../../store/store.ts";
import { Batch, type Framing } from "../../store/subscriptions/channel.ts";
import { encodeLong, isLong, jsonPieces } from "../../support/long-json.ts";
import type { Audience } from "../audience.ts";
import { inboxNews, openRequests, readHead } from "./inbox-news.ts";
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

/** The open requests of all sessions, or in the inboxes of `names`, and then each request as it changes. */
export function inboxFeed(store: Store, names: string[] | null, named: boolean, audience: Audience): OpenFeed {
  return (channel) => {
    let sent: InboxHead | null = null;
    let head: InboxHead = { seq: 0, revisions: 0 };
    let headReadAt: number | null = null;
    return async () => {
      if (!names) head = { seq: channel.head, revisions: 0 };
      else if (sent && headReadAt !== channel.notifier.version) {
        headReadAt = channel.notifier.version;
        head = await readHead(store, names);
      }
      const news = await inboxNews({ store, channel, names }, sent, head, `${named}`);
      if (!news) return "idle";
      sent = news.reached;
      if ("snapshot" in news) return frame(await audience.inReply(news.snapshot), named);
      return news.batch.events.length > 0 ? framesOf(news.batch, audience, { ids: false, named }) : NOTHING;
    };
  };
}
