import { basename } from "node:path";
import type { Config } from "../config/schema.ts";
import { describeCard } from "../contract/cards/mod.ts";
import { type EventOf, type InboxRequest, LIMITS, type PushMessage } from "../contract/mod.ts";
import { canSee, stillCounts, subjectOf } from "../policy/access.ts";
import { findLogin } from "../store/logins.ts";
import { deleteSubscriptions } from "../store/push.ts";
import type { SubscriptionRow, VapidKeys } from "../store/rows.ts";
import { getRequest } from "../store/requests.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { findRequestAccess } from "../store/subjects.ts";
import { findToken, hasExpired, isLoginsToken } from "../store/tokens.ts";
import { oneLine } from "../support/text.ts";
import { isPushService, vapidKeys } from "./subscriptions.ts";
import { post, type Target } from "./target.ts";

/** Push services insist on some contact, and Apple's refuses one at localhost. */
const NO_CONTACT = "mailto:holdpoint@example.com";

/** Apple asks that a token be renewed at most once an hour. The library makes it good for twelve. */
const TOKEN_MS = 2 * 3600_000;
const tokens = new Map<string, { authorization: string; renewAt: number }>();

/** The Authorization header that identifies this server to the push service of `endpoint`. */
async function vapidAuthorization(endpoint: string, subject: string, keys: VapidKeys): Promise<string> {
  const { getVapidHeaders } = await import("web-push");
  const audience = new URL(endpoint).origin;
  const name = JSON.stringify([audience, subject, keys.public_key]);
  for (const [each, { renewAt }] of tokens) if (renewAt <= Date.now()) tokens.delete(each);
  if (!tokens.has(name)) {
    const { Authorization } = getVapidHeaders(audience, subject, keys.public_key, keys.private_key, "aes128gcm");
    tokens.set(name, { authorization: Authorization, renewAt: Date.now() + TOKEN_MS });
  }
  return tokens.get(name)!.authorization;
}

/** One line, in which no character is hidden or reorders its neighbours. */
function plain(text: string, max: number): string {
  const code = (char: string): string => `<U+${char.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}>`;
  return oneLine(oneLine(text, max).replace(/[\p{Cc}\p{Cf}]/gu, code), max);
}

/** Short enough for the 4 kB that a push may hold, even if JSON escapes every character. */
function messageFor(request: InboxRequest): PushMessage {
  const { id, title, session_title, workspace, requested_by } = request;
  const whose = request.origin === "gateway" && requested_by?.person ? ` of ${plain(requested_by.person, 80)}` : "";
  const where = plain(requested_by?.name || session_title || basename(workspace), 80) + whose;
  return { request_id: id, title: `${describeCard(request).heading} · ${where}`, body: plain(title, 300) };
}

/** A person may leave a group while a delivery waits to be tried again. The admin token is in no table. */
async function stillSees(db: Db, row: SubscriptionRow, requestId: string, now: number): Promise<boolean> {
  const token = await findToken(db, row.token_hash);
  if (!token) return true;
  if (hasExpired(token, now) || !stillCounts(token, now)) return false;
  // Once such a login has run out it is in no list, and there is no token to revoke either.
  if (isLoginsToken(token.hash) && !await findLogin(db, row.login_hash ?? "", now)) return false;
  const [request] = await findRequestAccess(db, requestId);
  return request !== undefined && canSee(token, subjectOf(request));
}

export function pushTarget(store: Store, config: Config["push"], row: SubscriptionRow): Target {
  const { endpoint, origin } = row.subscription;
  const { host } = new URL(endpoint);
  const subject = config.contact ?? (origin?.startsWith("https://") ? origin : NO_CONTACT);
  return {
    id: row.id,
    kind: "push",
    receiver: host,
    name: `the push service at ${host}`,
    pace: { attemptSeconds: LIMITS.deliverySeconds, atOnce: LIMITS.pushesAtOnce },
    async send(_, event, signal) {
      if (!isPushService(endpoint, config)) return { outcome: "dropped", why: "it is no longer in push.services" };
      const { request } = (JSON.parse(event) as EventOf<"request_opened">).data;
      const { status, expires_at } = await store.read((db) => getRequest(db, request.id));
      if (status !== "pending") return { outcome: "needless" };
      if (!await store.read((db) => stillSees(db, row, request.id, store.database.now()))) {
        return { outcome: "needless" };
      }

      const webPush = await import("web-push");
      const Authorization = await vapidAuthorization(endpoint, subject, await vapidKeys(store));
      const secondsLeft = Math.max(0, Math.ceil(((expires_at ?? Infinity) - store.database.now()) / 1000));
      const { headers, body } = webPush.generateRequestDetails(row.subscription, JSON.stringify(messageFor(request)), {
        TTL: Math.min(secondsLeft, LIMITS.deliveryHours * 3600),
        urgency: "high",
      });
      const attempt = await post(endpoint, { headers: { ...headers, Authorization }, body, signal }, [404, 410]);
      if (attempt.outcome === "dropped") await store.write((db) => deleteSubscriptions(db, [row]));
      // A refusal is about one subscription, and must not hold up the pushes to others.
      return attempt.outcome === "failed" ? { ...attempt, isReceiverUp: attempt.status! < 500 } : attempt;
    },
  };
}
