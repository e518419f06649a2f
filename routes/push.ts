import { NewPushSubscription, PushKey, PushSubscription } from "../src/contract/mod.ts";
import { route } from "../src/http/route.ts";
import { subscribe, unsubscribe, vapidKeys } from "../src/notify/subscriptions.ts";

export const pushRoutes = [
  route({
    method: "GET",
    path: "/v1/push/key",
    name: "getPushKey",
    summary: "Get the public key with which a browser subscribes to Web Push",
    access: "inbox",
    reply: PushKey,
    handle: async ({ services }) => ({ public_key: (await vapidKeys(services.store)).public_key }),
  }),
  route({
    method: "POST",
    path: "/v1/push/subscriptions",
    name: "subscribeToPush",
    summary:
      "Have {request_id, title, body} of each request that opens pushed to a browser, until its token or its login is ended",
    access: "inbox",
    body: NewPushSubscription,
    verbatim: "all",
    reply: PushSubscription,
    status: 201,
    handle({ services: { store, config }, http, body, caller }) {
      const origin = URL.parse(http.req.header("origin") ?? "")?.origin ?? null;
      return subscribe(store, config.push, caller.hash, { ...body, origin }, caller.login_hash);
    },
  }),
  route({
    method: "DELETE",
    path: "/v1/push/subscriptions/{id}",
    name: "unsubscribeFromPush",
    summary: "End a push subscription that this token made",
    access: "inbox",
    handle: ({ services, params, caller }) => unsubscribe(services.store, caller.hash, params.id),
  }),
];
