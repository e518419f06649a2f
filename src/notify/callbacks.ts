/** A callback tells a token that a request of its own has closed, at the URL which that request names. */
import { Buffer } from "node:buffer";
import { LIMITS } from "../contract/mod.ts";
import { stillCounts } from "../policy/access.ts";
import { CALLBACK_PREFIX } from "../store/outbox.ts";
import type { Store } from "../store/store.ts";
import { findTokenById, hasExpired } from "../store/tokens.ts";
import { post, type Target } from "./target.ts";
import { signedHeaders } from "./webhooks.ts";

const SECRET_PREFIX = "whsec_";

export function newCallbackSecret(): string {
  return SECRET_PREFIX + crypto.getRandomValues(new Uint8Array(32)).toBase64();
}

/** All the callbacks of one token. Each attempt reads the token, since it may have been revoked or rotated. */
export function callbackTarget(store: Store, id: string): Target {
  const tokenId = id.slice(CALLBACK_PREFIX.length);
  return {
    id,
    kind: "callback",
    name: `a callback of the token ${tokenId}`,
    pace: { attemptSeconds: LIMITS.deliverySeconds, atOnce: LIMITS.callbacksAtOnce },
    async send(delivery, body, signal) {
      const token = await store.read((db) => findTokenById(db, tokenId));
      const now = store.database.now();
      if (!token || hasExpired(token, now)) return { outcome: "dropped", why: "the token is revoked or has expired" };
      if (!stillCounts(token, now)) return { outcome: "failed", why: "the company login of its person is due" };
      const key = Buffer.from(token.callback_secret!.slice(SECRET_PREFIX.length), "base64");
      return await post(delivery.url!, { headers: signedHeaders(key, delivery.id, body), body, signal }, [410]);
    },
  };
}
