import { Answer, InboxQuery, InboxRequest, pageOf, Problem, StreamQuery, SURFACE_HEADER } from "../src/contract/mod.ts";
import { inboxFeed } from "../src/http/streams/feeds.ts";
import { readerOf } from "../src/http/authenticate.ts";
import { JSON_HEADERS, jsonResponse } from "../src/http/reply.ts";
import { route } from "../src/http/route.ts";
import { showRequest, watchInbox } from "../src/inbox/list.ts";
import { resolveRequest } from "../src/inbox/resolve.ts";

export const inboxRoutes = [
  route({
    method: "GET",
    path: "/v1/inbox",
    name: "listInbox",
    summary: "List requests, oldest first; with If-None-Match and wait, once the list has changed",
    access: "inbox",
    query: InboxQuery,
    reply: pageOf(InboxRequest),
    async handle({ services, http, query, poll }) {
      const { etag, page } = await poll(watchInbox(services.hub, query, http.req.header("if-none-match")), query.wait);
      if (page) return jsonResponse(page, 200, { ETag: etag });
      return new Response(null, { status: 304, headers: { ...JSON_HEADERS, ETag: etag } });
    },
  }),
  route({
    method: "GET",
    path: "/v1/inbox/events",
    name: "inboxEvents",
    summary: "Stream the open requests of all sessions, then each that opens or closes",
    access: "inbox",
    query: StreamQuery,
    produces: "text/event-stream",
    handle({ services, http, query, caller }) {
      const { hub, store, streams } = services;
      const feed = inboxFeed(store, query.named !== "false");
      return streams.respond(http.req.method, hub.inbox(), feed, readerOf(http, services, caller));
    },
  }),
  route({
    method: "GET",
    path: "/v1/inbox/{id}",
    name: "getRequest",
    summary: "Get a request",
    access: "request.read",
    reply: InboxRequest,
    handle: ({ services, params }) => showRequest(services.store, params.id),
  }),
  route({
    method: "POST",
    path: "/v1/inbox/{id}/resolve",
    name: "resolveRequest",
    summary: "Answer a request; of racing answers one wins, and the others get 409",
    access: "request.answer",
    body: Answer,
    reply: InboxRequest,
    idempotent: true,
    handle({ services, http, params, body, caller, actor, key }) {
      if (body.arguments && caller.scope === "inbox") {
        throw new Problem(403, "forbidden", "A token of scope inbox may allow or deny a call, but not edit it.");
      }
      const surface = /^[\w-]{1,40}$/.exec(http.req.header(SURFACE_HEADER) ?? "")?.[0] ?? "api";
      return resolveRequest(services.inbox, params.id, body, { by: actor, surface }, key);
    },
  }),
];
