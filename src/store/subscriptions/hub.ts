import { logHeads, readEvents, readInboxEvents } from "../events.ts";
import { inboxHead } from "../requests.ts";
import type { Commit, Store } from "../store.ts";
import { coalesce } from "../../support/bell.ts";
import { Channel } from "./channel.ts";

/** A channel, kept alive until this is disposed of. */
export interface Subscription extends Disposable {
  channel: Channel;
}

const ENDS = new Set(["turn_completed", "turn_failed", "turn_cancelled"]);

/** Passes commits, this process's and others', to whoever is waiting for them. */
export class Hub {
  /** Set at shutdown. Long polls reply with what they have, and streams end. */
  closing = false;
  readonly #sessions = new Map<string, Channel>();
  readonly #inbox: Channel;

  constructor(readonly store: Store) {
    this.#inbox = new Channel((after) => store.read((db) => readInboxEvents(db, after)));
    store.afterCommit((commit) => this.#publish(commit));
    store.afterCommitElsewhere(coalesce(() => this.#catchUp().catch(() => {})));
  }

  /** Subscribe first and read second: then no commit falls between the two. */
  session(id: string): Subscription {
    let channel = this.#sessions.get(id);
    if (!channel) {
      channel = new Channel((after, through) => this.store.read((db) => readEvents(db, id, after, through)));
      this.#sessions.set(id, channel);
    }
    return this.#subscribe(channel, () => this.#sessions.delete(id));
  }

  inbox(): Subscription {
    return this.#subscribe(this.#inbox, () => this.#inbox.forget());
  }

  /** Frees the batches that readers have had time to take. */
  forget(): void {
    for (const channel of [this.#inbox, ...this.#sessions.values()]) channel.forget();
  }

  close(): void {
    this.closing = true;
    for (const channel of [this.#inbox, ...this.#sessions.values()]) channel.wake();
  }

  #subscribe(channel: Channel, unused: () => void): Subscription {
    channel.users++;
    return { channel, [Symbol.dispose]: () => void (--channel.users === 0 && unused()) };
  }

  #publish({ session, events, deleted, inboxRevised }: Commit): void {
    const channel = this.#sessions.get(session.id);
    if (channel && events.length > 0) channel.append(events);
    if (channel && deleted) this.#drop(channel);
    if (session.status !== "running" || events.some(({ type }) => ENDS.has(type))) channel?.milestones.ring();
    if (this.#inbox.users === 0) return;
    const ofInbox = events.flatMap(({ inbox_seq: seq, type, body }) => seq === null ? [] : [{ seq, type, body }]);
    if (ofInbox.length > 0) this.#inbox.append(ofInbox);
    if (inboxRevised) this.#inbox.wake();
  }

  #drop(channel: Channel): void {
    channel.gone = true;
    channel.wake();
  }

  async #catchUp(): Promise<void> {
    const channels = [...this.#sessions];
    if (channels.length > 0) {
      const heads = await this.store.read((db) => logHeads(db, channels.map(([id]) => id)));
      for (const [id, channel] of channels) {
        const head = heads.get(id);
        if (head === undefined) this.#drop(channel);
        else if (channel.advance(head)) channel.milestones.ring();
      }
    }
    if (this.#inbox.users > 0 && !this.#inbox.advance((await this.store.read(inboxHead)).seq)) this.#inbox.wake();
  }
}
