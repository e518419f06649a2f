import type { Frame, InboxRequest } from "../../contract/mod.ts";
import { allPendingRequests, inboxHead, pendingRequests } from "../../store/requests.ts";
import { getSession } from "../../store/sessions.ts";
import type { Store } from "../../store/store.ts";
import { requestView } from "../../store/views.ts";
import type { OpenFeed } from "./streams.ts";

const encoder = new TextEncoder();

function frame(data: Frame, named: boolean): Uint8Array {
  return encoder.encode(`${named ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`);
}

/** A session's log from `cursor`: the stored events, then the requests open at that point, then live events. */
export function sessionFeed(store: Store, id: string, cursor: number, named: boolean): OpenFeed {
  return async (channel) => {
    let snapshot: { seq: number; items: InboxRequest[] } | null = await store.read(async (db) => {
      const session = await getSession(db, id);
      return {
        seq: session.last_seq,
        items: (await pendingRequests(db, session)).map((it) => requestView(it, session)),
      };
    });
    channel.advance(snapshot.seq);
    return async () => {
      if (snapshot && cursor > snapshot.seq) {
        cursor = 0;
        return frame({ type: "reset" }, named);
      }
      if (cursor === snapshot?.seq) {
        const { items } = snapshot;
        snapshot = null;
        return frame({ type: "open_requests", items }, named);
      }
      if (cursor >= channel.head) return channel.deleted ? null : "idle";
      const batch = await channel.after(cursor, snapshot?.seq);
      if (!batch) return null;
      cursor = batch.last;
      return batch.frames({ ids: true, named });
    };
  };
}

/** The open requests of all sessions, then each request as it opens and closes. */
export function inboxFeed(store: Store, named: boolean): OpenFeed {
  let cursor: number | null = null;
  return (channel) => async () => {
    if (cursor !== null) {
      if (cursor >= channel.head) return "idle";
      const batch = await channel.after(cursor);
      // A gap in the seqs means that a session was deleted with its events. A new snapshot is then sent instead.
      if (batch && batch.last === cursor + batch.events.length) {
        cursor = batch.last;
        return batch.frames({ ids: false, named });
      }
    }
    const [head, rows] = await store.read(async (db) => [await inboxHead(db), await allPendingRequests(db)] as const);
    cursor = head.seq;
    channel.advance(cursor);
    return frame({ type: "open_requests", items: rows.map((row) => requestView(row, row)) }, named);
  };
}
