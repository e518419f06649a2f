import { createECDH } from "node:crypto";
import type { Config } from "../config/schema.ts";
import { invalid, LIMITS, type NewPushSubscription, notFound, type PushSubscription } from "../contract/mod.ts";
import {
  deleteSubscriptions,
  findVapidKeys,
  offerVapidKeys,
  saveSubscription,
  subscriptionsOf,
} from "../store/push.ts";
import type { SubscriptionRow, VapidKeys } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { timestamp } from "../support/clock.ts";
import { sha256 } from "../support/ids.ts";

/** The push services of Chrome, Chromium, Firefox, Safari and Edge. */
const BROWSER_PUSH_SERVICES =
  /^https:\/\/(fcm\.googleapis\.com|jmt17\.google\.com|[\w.-]+\.(push\.services\.mozilla|push\.apple|notify\.windows)\.com)$/;

/**
 * Whoever subscribes chooses a URL that the server will call. Only named services are accepted, which unlike a check
 * for private addresses does not depend on what the subscriber's DNS says at the time.
 */
export function isPushService(endpoint: string, { services }: Config["push"]): boolean {
  const { origin, username, password } = new URL(endpoint);
  return !username && !password && (BROWSER_PUSH_SERVICES.test(origin) || services.includes(origin));
}

/** The key pair by which push services know this server. It is made when first needed. */
export async function vapidKeys(store: Store): Promise<VapidKeys> {
  const stored = await store.read(findVapidKeys);
  if (stored) return stored;
  const webPush = await import("web-push");
  const { publicKey, privateKey } = webPush.generateVAPIDKeys();
  return await store.write((db) => offerVapidKeys(db, { public_key: publicKey, private_key: privateKey }));
}

function checkKey(p256dh: string): void {
  try {
    const ours = createECDH("prime256v1");
    ours.generateKeys();
    ours.computeSecret(Uint8Array.fromBase64(p256dh, { alphabet: "base64url" }));
  } catch {
    throw invalid("keys.p256dh", "is not a point on the P-256 curve");
  }
}

/** A token that is at its limit loses its oldest subscription, most likely one of a browser that is gone. */
export function subscribe(
  store: Store,
  config: Config["push"],
  tokenHash: string,
  subscription: SubscriptionRow["subscription"],
  login_hash: string | null = null,
): Promise<PushSubscription> {
  const { endpoint, keys }: NewPushSubscription = subscription;
  if (!isPushService(endpoint, config)) {
    const { origin } = new URL(endpoint);
    throw invalid("endpoint", `${origin} is not a known push service. Add it to push.services in config.toml.`);
  }
  checkKey(keys.p256dh);
  const id = `push_${sha256(endpoint).slice(0, 32)}`;
  return store.write(async (db, now) => {
    const others = (await subscriptionsOf(db, tokenHash)).filter((row) => row.id !== id);
    await deleteSubscriptions(db, others.slice(LIMITS.pushSubscriptions - 1));
    await saveSubscription(db, { id, token_hash: tokenHash, login_hash, created_at: now, subscription });
    return { id, created_at: timestamp(now) };
  });
}

export function unsubscribe(store: Store, tokenHash: string, id: string): Promise<void> {
  return store.write(async (db) => {
    const own = (await subscriptionsOf(db, tokenHash)).filter((row) => row.id === id);
    if (own.length === 0) throw notFound("push subscription", id);
    await deleteSubscriptions(db, own);
  });
}
