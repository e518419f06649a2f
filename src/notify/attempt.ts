import { LIMITS } from "../contract/mod.ts";
import { claimDelivery, deleteDelivery, postponeDelivery } from "../store/outbox.ts";
import type { DeliveryRow } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { type Log, messageOf } from "../support/log.ts";
import type { Attempt, Target } from "./target.ts";

const ATTEMPT_MS = LIMITS.deliverySeconds * 1000;
/** Renewed while an attempt lasts, so that one that dies with its process is made again soon. */
const LEASE_MS = 4000;
const LONGEST_PAUSE_SECONDS = 3600;

/** A second, doubled after each failure, and spread so that a receiver that comes back is not met by all at once. */
function pauseMs(failures: number, askedSeconds = 0): number {
  const seconds = Math.max(2 ** (failures - 1) * (1 + Math.random() / 4), askedSeconds);
  return Math.round(Math.min(seconds, LONGEST_PAUSE_SECONDS) * 1000);
}

/** The errors of `fetch` quote the URL, whose path may be a secret. */
function failure(error: unknown): Attempt {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return { outcome: "failed", why: messageOf(cause).replace(/https?:\/\/\S+/g, "…") };
}

/** Claims a delivery, tries it once and records how that went. Throws only if the database does. */
export async function attemptDelivery(
  { store, log }: { store: Store; log: Log },
  target: Target,
  delivery: DeliveryRow,
  stopping: AbortSignal,
): Promise<void> {
  const event = await store.write((db, now) => claimDelivery(db, delivery, now + LEASE_MS));
  if (event === undefined) return;

  const { id } = delivery;
  const attempt = delivery.attempts + 1;
  const renew = (): void =>
    void store.write((db, now) => postponeDelivery(db, id, attempt, now + LEASE_MS)).catch(() => {});
  const renewal = setInterval(renew, LEASE_MS / 3);
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(new Error(`no reply in ${LIMITS.deliverySeconds} s`)), ATTEMPT_MS);
  const result = await target.send(delivery, event, AbortSignal.any([stopping, late.signal])).catch(failure);
  clearTimeout(timer);
  clearInterval(renewal);

  if (result.outcome === "failed") {
    const pause = stopping.aborted ? 0 : pauseMs(attempt, result.retryAfterSeconds);
    await store.write((db, now) => postponeDelivery(db, id, attempt, now + pause));
  } else {
    await store.write((db) => deleteDelivery(db, id));
  }
  if (result.outcome === "done" || stopping.aborted) return;
  const what = result.outcome === "failed" ? "failed, and will be tried again" : "was given up";
  log("warn", `A delivery to ${target.name} ${what}.`, { delivery: id, attempt, error: result.why });
}
