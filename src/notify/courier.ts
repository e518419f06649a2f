import type { Settings } from "../config/settings.ts";
import { LIMITS } from "../contract/mod.ts";
import { deleteDeliveriesUpTo, nextDeliveries, oldestDelivery } from "../store/outbox.ts";
import { liveSubscriptions } from "../store/push.ts";
import type { DeliveryRow } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { coalesce } from "../support/bell.ts";
import { atMost, sleep, systemClock } from "../support/clock.ts";
import { sha256 } from "../support/ids.ts";
import type { Log } from "../support/log.ts";
import { attemptDelivery } from "./attempt.ts";
import { queueDeliveries } from "./outbox.ts";
import { pushTarget } from "./push.ts";
import type { Target } from "./target.ts";
import { readWebhooks, type Webhook } from "./webhooks.ts";

const KEPT_MS = LIMITS.deliveryHours * 3_600_000;
const DATABASE_RETRY_MS = 1000;

export interface CourierParts {
  store: Store;
  settings: Settings;
  adminToken: string;
  log: Log;
}

/**
 * Fills the outbox as events commit, and empties it apart from any turn. A target is sent one event of a session at a
 * time, so they arrive in order unless one fails. With an empty outbox it holds no timer.
 */
export class Courier {
  readonly #webhooks: Webhook[];
  readonly #attempts = new Map<DeliveryRow, Promise<void>>();
  readonly #stopping = new AbortController();
  #started = false;
  #callOff: (() => void) | undefined;

  constructor(private readonly parts: CourierParts) {
    this.#webhooks = readWebhooks(parts.settings);
    const ids = this.#webhooks.map(({ id }) => id);
    const queued = new WeakSet<object>();
    parts.store.beforeCommit(async (change) => void (await queueDeliveries(change, ids) && queued.add(change)));
    parts.store.afterCommit((commit) => queued.has(commit) && this.#look());
  }

  start(): void {
    for (const { fault } of this.#webhooks) if (fault) this.parts.log("warn", `A webhook cannot be sent. ${fault}`);
    this.#started = true;
    this.parts.store.afterCommitElsewhere(this.#look);
    this.#look();
  }

  /** Goes on with what is due for up to `graceMs`, then hands back the attempts that are still under way. */
  async stop(graceMs: number): Promise<void> {
    const finish = async (): Promise<void> => {
      for (await this.#look(); this.#attempts.size > 0; await this.#look()) await Promise.race(this.#attempts.values());
    };
    await atMost(graceMs, finish());
    this.#stopping.abort();
    await this.#look();
    await Promise.all(this.#attempts.values());
  }

  readonly #look = coalesce(async () => {
    const active = (): boolean => this.#started && !this.#stopping.signal.aborted;
    const next = active() ? await this.#sendDue().catch(() => this.#now() + DATABASE_RETRY_MS) : Infinity;
    this.#callOff?.();
    if (next < Infinity && active()) this.#callOff = systemClock.after(Math.max(0, next - this.#now()), this.#look);
  });

  #now(): number {
    return this.parts.store.database.now();
  }

  /** Gives the time at which there is more to do. */
  async #sendDue(): Promise<number> {
    const { store, settings, adminToken, log } = this.parts;
    const oldest = await store.read(oldestDelivery);
    if (oldest === undefined) return Infinity;
    if (oldest + KEPT_MS <= this.#now()) {
      const count = await store.write((db, now) => deleteDeliveriesUpTo(db, now - KEPT_MS));
      if (count > 0) log("error", `Deliveries were given up after ${LIMITS.deliveryHours} hours.`, { count });
    }
    const subscriptions = await store.read((db) => liveSubscriptions(db, sha256(adminToken)));
    const targets = [
      ...this.#webhooks.flatMap(({ target }) => target ?? []),
      ...subscriptions.map((row) => pushTarget(store, settings.config.push, row)),
    ];
    let next = oldest + KEPT_MS;
    for (const target of targets) next = Math.min(next, await this.#sendDueTo(target));
    return next;
  }

  async #sendDueTo(target: Target): Promise<number> {
    const busy = [...this.#attempts.keys()].filter((it) => it.target === target.id).map((it) => it.session_id);
    const room = LIMITS.deliveriesAtOnce - busy.length;
    if (room <= 0) return Infinity;
    for (const delivery of await this.parts.store.read((db) => nextDeliveries(db, target.id, busy, room))) {
      if (delivery.due_at > this.#now()) return delivery.due_at;
      if (busy.includes(delivery.session_id)) continue;
      busy.push(delivery.session_id);
      const { signal } = this.#stopping;
      const attempt = attemptDelivery(this.parts, target, delivery, signal).catch(() =>
        sleep(DATABASE_RETRY_MS, signal)
      );
      this.#attempts.set(
        delivery,
        attempt.then(() => {
          this.#attempts.delete(delivery);
          this.#look();
        }),
      );
    }
    // Rows that were passed over may hide those of other sessions.
    return busy.length > LIMITS.deliveriesAtOnce - room ? 0 : Infinity;
  }
}
