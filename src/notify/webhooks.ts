import { Buffer } from "node:buffer";
import { createHmac } from "node:crypto";
import { unescape } from "node:querystring";
import type { Settings } from "../config/settings.ts";
import { VERSION } from "../contract/mod.ts";
import { WEBHOOK_PREFIX } from "../store/outbox.ts";
import { sha256 } from "../support/ids.ts";
import { post, type Target } from "./target.ts";

/** A webhook of config.toml. A process that lacks its secret still queues for it, and leaves the sending to others. */
export type Webhook = { id: string } & ({ target: Target; fault?: never } | { target?: never; fault: string });

const SECRET = /^(?:whsec_)?([A-Za-z0-9+/]{2,}={0,2})$/;
const HOW_TO_MAKE_ONE = 'Make one with: echo "whsec_$(openssl rand -base64 32)"';

/** The headers of one attempt, by the Standard Webhooks scheme. */
export function signedHeaders(key: Buffer, deliveryId: string, body: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac("sha256", key).update(`${deliveryId}.${timestamp}.${body}`).digest("base64");
  return {
    "Content-Type": "application/json",
    "User-Agent": `Holdpoint/${VERSION}`,
    "webhook-id": deliveryId,
    "webhook-timestamp": timestamp,
    "webhook-signature": `v1,${signature}`,
  };
}

function webhookTarget(id: string, address: string, key: Buffer): Target {
  const url = new URL(address);
  const login = url.username || url.password ? unescape(`${url.username}:${url.password}`) : null;
  url.username = url.password = "";
  return {
    id,
    kind: "webhook",
    name: `the webhook at ${url.host}`,
    send(delivery, body, signal) {
      const headers = {
        ...signedHeaders(key, delivery.id, body),
        ...login && { Authorization: `Basic ${Buffer.from(login).toString("base64")}` },
      };
      return post(url, { headers, body, signal }, [410]);
    },
  };
}

export function readWebhooks({ config, env }: Pick<Settings, "config" | "env">): Webhook[] {
  const webhooks = config.webhooks.map(({ url, secret_env }, at): Webhook => {
    // The id depends on the URL alone, so that queued deliveries survive a change of secret.
    const id = WEBHOOK_PREFIX + sha256(url).slice(0, 32);
    const secret = env[secret_env]?.trim();
    const key = secret && SECRET.exec(secret)?.[1];
    if (key) return { id, target: webhookTarget(id, url, Buffer.from(key, "base64")) };
    const wrong = secret ? "must be whsec_ and then base64" : "is not set";
    return { id, fault: `webhooks[${at}].secret_env: the variable ${secret_env} ${wrong}. ${HOW_TO_MAKE_ONE}` };
  });
  // A URL that is listed twice gets each event once.
  return [...new Map(webhooks.map((webhook) => [webhook.id, webhook])).values()];
}
