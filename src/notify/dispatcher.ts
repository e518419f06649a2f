import type { Config } from "../config/schema.ts";
import { LIMITS } from "../contract/mod.ts";
import {
  type Busy,
  deleteDeliveriesUpTo,
  kindOfTarget,
  laneOf,
  nextDeliveries,
  oldestDelivery,
  probeDelivery,
  queuedTargets,
} from "../store/outbox.ts";
import { liveSubscriptions } from "../store/push.ts";
import type { DeliveryRow } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { Backoff } from "../support/backoff.ts";
import { coalesce } from "../support/coalesce.ts";
import { sleep, systemClock, waitAtMost } from "../support/clock.ts";
import { sha256 } from "../support/ids.ts";
import { type Log, messageOf } from "../support/log.ts";
import { attemptDelivery } from "./attempt.ts";
import { Receiver } from "./breaker.ts";
import { callbackTarget } from "./callbacks.ts";
import type { ChatOutlet } from "./chat/channels.ts";
import { queueDeliveries } from "./outbox.ts";
import { pushTarget } from "./push.ts";
import { paceOf, type Target } from "./target.ts";
import type { Webhook } from "./webhooks.ts";

const MAX_AGE_MS = LIMITS.deliveryHours * 3_600_000;
const DATABASE_RETRY_MS = 1000;

/**
 * One URL gets only a part of its token's slots, so that one which hangs holds up no other. One that is down gets only
 * its probes.
 */
function busyWith(inFlight: DeliveryRow[], { urlBreakers }: Receiver, now: number): Busy {
  const urls = [...urlBreakers].flatMap(([url, { probeAt }]) => probeAt > now ? [url] : []);
  for (const [url, { length }] of Map.groupBy(inFlight, ({ url }) => url)) {
    if (url && (length >= LIMITS.deliveriesAtOnce || urlBreakers.get(url)?.isOpen)) urls.push(url);
  }
  return { lanes: inFlight.map(laneOf), urls };
}

/**
 * Fills the outbox as events commit, and sends it in the background, so no turn waits for a receiver. A target is sent
 * one event of a session at a time, so they arrive in order unless one fails. While the outbox is empty no timer is
 * set.
 */
export class Dispatcher {
  readonly #inFlight = new Map<DeliveryRow, { receiver: Receiver; ended: Promise<void> }>();
  readonly #receivers = new Map<string, Receiver>();
  readonly #stopping = new AbortController();
  readonly #passes: Backoff;
  #started = false;
  #cancelTimer: (() => void) | undefined;

  /** `adminToken` tells which of the admin's push subscriptions are still valid. */
  constructor(
    private readonly store: Store,
    private readonly webhooks: Webhook[],
    private readonly chat: ChatOutlet[],
    private readonly pushConfig: Config["push"],
    private readonly adminToken: string,
    private readonly log: Log,
  ) {
    this.#passes = new Backoff({ kind: "outbox", name: "Reading the outbox", log, longestMs: 5000 });
    const webhookIds = webhooks.map(({ id }) => id);
    store.beforeCommit(async (change) => {
      const queued = await queueDeliveries(change, webhookIds, chat);
      if (!queued) return;
      change.announce("outbox");
      change.afterCommit(this.#dispatch);
    });
  }

  start(): void {
    for (const { fault } of this.webhooks) {
      if (fault) this.log("warn", `A webhook cannot be sent. ${fault}`);
    }
    this.#started = true;
    this.store.afterCommitElsewhere((news) => news.has("outbox") && this.#dispatch());
    this.#dispatch();
  }

  /** Call after a jump of the clock. */
  check(): void {
    this.#dispatch();
  }

  /** Keeps sending what is due for up to `graceMs`. Attempts still in flight are then aborted, and are due at once. */
  async stop(graceMs: number): Promise<void> {
    await waitAtMost(graceMs, this.#drain());
    this.#stopping.abort();
    // This waits for a pass that is under way, and cancels the timer.
    await this.#dispatch();
    await Promise.all(this.#attempts());
    for (const receiver of this.#receivers.values()) receiver.close();
    this.#passes.close();
  }

  #attempts(): Promise<void>[] {
    return [...this.#inFlight.values()].map(({ ended }) => ended);
  }

  async #drain(): Promise<void> {
    await this.#dispatch();
    while (this.#inFlight.size > 0) {
      await Promise.race(this.#attempts());
      await this.#dispatch();
    }
  }

  /** One pass over the outbox: starts the deliveries that are due, and sets a timer for the next one. */
  readonly #dispatch = coalesce(async () => {
    let nextAt = Infinity;
    try {
      if (this.#isRunning()) {
        nextAt = await this.#sendDue();
        this.#passes.connected();
      }
    } catch (error) {
      nextAt = this.#now() + this.#passes.failed(messageOf(error));
    }
    this.#cancelTimer?.();
    if (nextAt < Infinity && this.#isRunning()) {
      this.#cancelTimer = systemClock.after(Math.max(0, nextAt - this.#now()), this.#dispatch);
    }
  });

  #isRunning(): boolean {
    return this.#started && !this.#stopping.signal.aborted;
  }

  #now(): number {
    return this.store.database.now();
  }

  /** Returns the time of the next pass, or Infinity if the outbox is empty. */
  async #sendDue(): Promise<number> {
    const oldest = await this.store.read(oldestDelivery);
    const expiresAt = (oldest ?? Infinity) + MAX_AGE_MS;
    if (expiresAt <= this.#now()) await this.#deleteExpired();

    const queued = oldest === undefined ? new Map<string, number>() : await this.store.read(queuedTargets);
    const idle = new Set(this.#receivers.values());
    let nextAt = expiresAt;
    for (const target of await this.#targets([...queued.keys()])) {
      const receiver = this.#receiverOf(target);
      const dueAt = Math.max(queued.get(target.id)!, receiver.breaker.probeAt);
      idle.delete(receiver);
      nextAt = Math.min(nextAt, dueAt > this.#now() ? dueAt : await this.#sendDueTo(target, receiver));
    }
    for (const receiver of idle) receiver.forgetFailures();
    return nextAt;
  }

  async #deleteExpired(): Promise<void> {
    const count = await this.store.write((db, now) => deleteDeliveriesUpTo(db, now - MAX_AGE_MS));
    if (count > 0) this.log("error", `Deliveries were given up after ${LIMITS.deliveryHours} hours.`, { count });
  }

  /** Those of `ids` that this process can send to, in the same order. */
  async #targets(ids: string[]): Promise<Target[]> {
    const { push, callback = [] } = Object.groupBy(ids, kindOfTarget);
    const subscriptions = push
      ? await this.store.read((db) => liveSubscriptions(db, push, sha256(this.adminToken)))
      : [];
    const targets = [
      ...[...this.webhooks, ...this.chat].flatMap(({ target }) => target ?? []),
      ...subscriptions.map((row) => pushTarget(this.store, this.pushConfig, row)),
      ...callback.map((id) => callbackTarget(this.store, id)),
    ];
    const byId = new Map(targets.map((target) => [target.id, target]));
    return ids.flatMap((id) => byId.get(id) ?? []);
  }

  #receiverOf(target: Target): Receiver {
    const key = target.receiver ?? target.id;
    if (!this.#receivers.has(key)) this.#receivers.set(key, new Receiver(target, this.log));
    return this.#receivers.get(key)!;
  }

  /** Returns the time at which `target` needs another pass, or Infinity. The end of an attempt always starts one. */
  async #sendDueTo(target: Target, receiver: Receiver): Promise<number> {
    const { isOpen, probes } = receiver.breaker;
    const underWay = [...this.#inFlight].flatMap(([delivery, it]) => it.receiver === receiver ? [delivery] : []);
    const freeSlots = (isOpen ? 1 : paceOf(target).atOnce) - underWay.length;
    if (freeSlots <= 0) return Infinity;

    const now = this.#now();
    const inFlight = underWay.filter((delivery) => delivery.target === target.id);
    let busy = busyWith(inFlight, receiver, now);
    let nextAt = Infinity;
    for (const { probeAt } of receiver.urlBreakers.values()) if (probeAt > now) nextAt = Math.min(nextAt, probeAt);
    // Probes take turns, since a receiver may refuse some deliveries for good, or each one at its first attempt.
    const order = probes % 2 === 0 ? "asc" : "desc";
    const deliveries = await this.store.read((db) =>
      isOpen ? probeDelivery(db, target.id, busy, now, order) : nextDeliveries(db, target.id, busy, freeSlots)
    );
    for (const delivery of deliveries) {
      if (delivery.due_at > this.#now()) return Math.min(nextAt, delivery.due_at);
      if (busy.lanes.includes(laneOf(delivery)) || busy.urls.includes(delivery.url ?? "")) continue;
      inFlight.push(delivery);
      busy = busyWith(inFlight, receiver, now);
      this.#inFlight.set(delivery, { receiver, ended: this.#send(target, receiver, delivery) });
      // One lane or URL may have filled the page. Another pass at once leaves it out, and finds the rows of others.
      nextAt = now;
    }
    return nextAt;
  }

  async #send(target: Target, receiver: Receiver, delivery: DeliveryRow): Promise<void> {
    const { signal } = this.#stopping;
    try {
      await attemptDelivery(this.store, receiver, target, delivery, signal);
    } catch {
      // The database failed. The delivery stays in flight for a moment, so that it is not retried in a tight loop.
      await sleep(DATABASE_RETRY_MS, signal);
    }
    this.#inFlight.delete(delivery);
    this.#dispatch();
  }
}
