import { LIMITS } from "../contract/mod.ts";
import type { TargetKind } from "../store/outbox.ts";
import type { DeliveryRow } from "../store/rows.ts";
import { abortableFetch } from "../support/net/fetch.ts";

/**
 * `needless` had nothing to send, and so says nothing of the receiver. `dropped` will never get through, so it is not
 * tried again. `isReceiverUp` marks a failure that concerns only some of those whom the receiver serves.
 */
export type Attempt =
  | { outcome: "done" }
  | { outcome: "needless" }
  | { outcome: "dropped"; why: string }
  | { outcome: "failed"; why: string; status?: number; retryAfterSeconds?: number; isReceiverUp?: boolean };

/** How long one attempt may take, and how many one process has under way. */
export interface Pace {
  attemptSeconds: number;
  atOnce: number;
}

export function paceOf({ pace }: Target): Pace {
  return pace ?? { attemptSeconds: LIMITS.deliverySeconds, atOnce: LIMITS.deliveriesAtOnce };
}

/** Somewhere that events are delivered: a webhook, a push subscription, a chat channel, or a token's callbacks. */
export interface Target {
  id: string;
  kind: TargetKind;
  /** Set if several targets lead to one program, and so share its pace and its failures. */
  receiver?: string;
  /** For the log. The path of a URL is often a secret, so it names only the host. */
  name: string;
  pace?: Pace;
  /** `event` is JSON. Throwing counts as a failed attempt. */
  send(delivery: DeliveryRow, event: string, signal: AbortSignal): Promise<Attempt>;
}

/** The seconds that a Retry-After header asks for, as a number or as a date; 0 if it is neither. */
export function parseRetryAfter(header: string): number {
  const seconds = Number(header) || (Date.parse(header) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? 0 : seconds;
}

/**
 * Sends one POST. A status in `permanentStatuses` drops the delivery. It follows no redirect, since that could lead to
 * any address, and reads no body.
 */
export async function post(url: string | URL, init: RequestInit, permanentStatuses: number[]): Promise<Attempt> {
  const { ok, status, headers, body } = await abortableFetch(url, { ...init, method: "POST", redirect: "manual" });
  await body?.cancel().catch(() => {});
  if (ok) return { outcome: "done" };
  const why = `it replied ${status}`;
  if (permanentStatuses.includes(status)) return { outcome: "dropped", why };
  return { outcome: "failed", why, status, retryAfterSeconds: parseRetryAfter(headers.get("retry-after") ?? "") };
}
