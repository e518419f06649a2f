import { claimDelivery, deleteDelivery, eventOfDelivery, postponeDelivery } from "../store/outbox.ts";
import type { DeliveryRow } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { messageOf } from "../support/log.ts";
import type { Receiver } from "./breaker.ts";
import { type Attempt, paceOf, type Target } from "./target.ts";

/** The lease is short and is renewed during an attempt, so that another process soon retries if this one dies. */
const LEASE_MS = 4000;

/** Removes URLs from the message: the errors of `fetch` quote them, and their path may be a secret. */
function failedAttempt(error: unknown): Attempt {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return { outcome: "failed", why: messageOf(cause).replace(/https?:\/\/\S+/g, "…") };
}

/** Claims a delivery, tries it once and records how that went. Throws only if the database does. */
export async function attemptDelivery(
  store: Store,
  receiver: Receiver,
  target: Target,
  delivery: DeliveryRow,
  stopping: AbortSignal,
): Promise<void> {
  const event = await store.read((db) => eventOfDelivery(db, delivery));
  if (event === undefined || !await store.write((db, now) => claimDelivery(db, delivery, now + LEASE_MS))) return;

  const { id } = delivery;
  const attempt = delivery.attempts + 1;
  const renew = (): void => {
    store.write((db, now) => postponeDelivery(db, id, attempt, now + LEASE_MS)).catch(() => {});
  };
  const renewal = setInterval(renew, LEASE_MS / 3);
  const timeout = new AbortController();
  const { attemptSeconds } = paceOf(target);
  const timer = setTimeout(() => timeout.abort(new Error(`no reply in ${attemptSeconds} s`)), attemptSeconds * 1000);
  const result = await target.send(delivery, event, AbortSignal.any([stopping, timeout.signal])).catch(failedAttempt);
  clearTimeout(timer);
  clearInterval(renewal);

  const delay = stopping.aborted ? 0 : receiver.record(delivery, result, store.database.now());
  if (result.outcome === "failed") await store.write((db, now) => postponeDelivery(db, id, attempt, now + delay));
  else await store.write((db) => deleteDelivery(db, id));
}
