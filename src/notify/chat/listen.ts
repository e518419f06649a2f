/** Keeps a channel listening: it reconnects, and where only one process may listen it holds a lease. */
import { LIMITS } from "../../contract/mod.ts";
import type { Inbox } from "../../inbox/inbox.ts";
import { findChatLease, releaseChatLease, swapChatLease } from "../../store/chat.ts";
import { DatabaseUnavailable } from "../../store/database.ts";
import type { Store } from "../../store/store.ts";
import { Backoff } from "../../support/backoff.ts";
import { sleep } from "../../support/clock.ts";
import { type Log, messageOf, stackOf } from "../../support/log.ts";
import { type Channel, ChannelError, type Receive } from "./channel.ts";
import { receive } from "./receive.ts";

const LEASE_MS = LIMITS.chatLeaseSeconds * 1000;
/** How often a process without the lease looks whether it is free. */
const LOOK_MS = 1000;
/** A service that ends each call at once is not called in a tight loop. */
const SHORTEST_ROUND_MS = 200;
/** A round that ends sooner than this for no event was cut short. Twice in a row, that is a failure. */
const FULL_ROUND_MS = 5000;

/** This process among the others on its database. */
export interface Holder {
  id: string;
  /** Whether another holder is known to have died, so that its lease need not run out. */
  isDead(id: string): boolean;
}

/** An event that fails for any reason but the database is dropped, since it would otherwise hold up all that follow. */
function receiverFor(inbox: Inbox, { format }: Channel, log: Log): Receive {
  return (incoming) =>
    receive(inbox, format, incoming).catch((error) => {
      if (error instanceof DatabaseUnavailable) throw error;
      log("error", `An answer from ${format.name} failed.`, { error: stackOf(error) });
      return { text: "The server failed. Its log has the cause.", isRefusal: true };
    });
}

async function keepListening(channel: Channel, receiver: Receive, log: Log, signal: AbortSignal): Promise<void> {
  const { name } = channel.format;
  const longestMs = LIMITS.chatReconnectSeconds * 1000;
  // Two programs that poll one bot take turns to fail, so a connection must outlast the other's wait too.
  const stableMs = 2 * longestMs;
  const backoff = new Backoff({ kind: `${name}_listener`, name: `Listening to ${name}`, log, longestMs, stableMs });
  let shortRounds = 0;
  while (!signal.aborted) {
    const began = performance.now();
    try {
      const hadEvents = await channel.listen!(receiver, signal, () => backoff.connected());
      shortRounds = hadEvents || performance.now() - began >= FULL_ROUND_MS ? 0 : shortRounds + 1;
      if (shortRounds > 1) throw new ChannelError("It ends each connection at once");
      await sleep(Math.max(0, began + SHORTEST_ROUND_MS - performance.now()), signal);
    } catch (error) {
      if (signal.aborted) break;
      const askedSeconds = error instanceof ChannelError ? error.retry.afterSeconds ?? 0 : 0;
      backoff.failed(messageOf(error), askedSeconds * 1000);
      await backoff.wait(signal);
    }
  }
  backoff.close();
}

/** Takes or renews the lease. A database that fails counts as a lease that is lost. */
async function holdLease(store: Store, channel: string, holder: Holder): Promise<boolean> {
  try {
    const seen = await store.read((db) => findChatLease(db, channel));
    const isOthers = seen && seen.holder !== holder.id && seen.expires_at > store.database.now();
    if (isOthers && !holder.isDead(seen.holder)) return false;
    return await store.write((db, now) =>
      swapChatLease(db, seen, { channel, holder: holder.id, expires_at: now + LEASE_MS })
    );
  } catch {
    return false;
  }
}

/** Listens until `signal` aborts. Never throws. */
export async function listen(
  channel: Channel,
  inbox: Inbox,
  holder: Holder,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  const receiver = receiverFor(inbox, channel, log);
  if (!channel.hasOneListener) return await keepListening(channel, receiver, log, signal);

  const { store } = inbox;
  const { name } = channel.format;
  while (!signal.aborted) {
    if (await holdLease(store, name, holder)) {
      const lost = new AbortController();
      const listening = keepListening(channel, receiver, log, lost.signal);
      do await sleep(LEASE_MS / 3, signal); while (!signal.aborted && await holdLease(store, name, holder));
      lost.abort();
      await listening;
    }
    await sleep(LOOK_MS, signal);
  }
  await store.write((db) => releaseChatLease(db, name, holder.id)).catch(() => {});
}
