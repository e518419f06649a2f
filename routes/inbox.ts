import { claimRequest, reportOutcome, withoutStaleYes } from "../src/calls/outside.ts";
import {
  Answer,
  InboxEventQuery,
  InboxFrames,
  InboxQuery,
  InboxRequest,
  NewClaim,
  NewOutcome,
  NewRequest,
  pageOf,
  Problem,
  Reassignment,
  RequestWait,
  SURFACE_HEADER,
} from "../src/contract/mod.ts";
import { readerOf, wantsJson } from "../src/http/authenticate.ts";
import { authorizeAnswer } from "../src/http/authorize.ts";
import { Audience } from "../src/http/audience.ts";
import { JSON_HEADERS, jsonResponse } from "../src/http/reply.ts";
import { route } from "../src/http/route.ts";
import { inboxFeed } from "../src/http/streams/feeds.ts";
import { inboxFrames } from "../src/http/streams/pages.ts";
import { showRequest, showWhenClosed, watchInbox } from "../src/inbox/list.ts";
import { fileRequest } from "../src/inbox/outside/file.ts";
import { withdrawRequest } from "../src/inbox/outside/withdraw.ts";
import { reassignRequest } from "../src/inbox/reassign.ts";
import { resolveRequest } from "../src/inbox/resolve.ts";
import { defaultAddressees, inboxNames } from "../src/policy/access.ts";

/** A request that was filed is stored, so a lack of room to wait for its answer must not read as a refusal. */
function ignoreLackOfRoom(error: unknown): void {
  if (!(error instanceof Problem && error.code === "too_many_polls")) throw error;
}

export const inboxRoutes = [
  route({
    method: "POST",
    path: "/v1/inbox",
    name: "fileRequest",
    summary: "Ask a person from outside; a repeat of its key gets 200 and the same request",
    access: "request.file",
    query: RequestWait,
    body: NewRequest,
    verbatim: ["key", "to", "tool", "arguments", "callback_url"],
    reply: InboxRequest,
    status: 201,
    idempotent: true,
    // Not an async function, which would keep the body in memory during the wait.
    handle({ services, query, body, caller, actor, key, poll }) {
      const addressees = defaultAddressees({ owner: caller.person_id }, services.inbox.policy.current.approvers);
      const filer = { tokenId: caller.id, actor, addressees, callbackPrefix: caller.callback_prefix };
      const timeout = services.config.timeouts[body.kind ?? "approval"];
      return fileRequest(services.inbox, filer, body, timeout, key).then(async ({ id, isRepeat, opened }) => {
        const request = query.wait
          ? await showWhenClosed(services.hub, id, (closing) => poll(closing, query.wait).catch(ignoreLackOfRoom))
          : opened ?? await showRequest(services.store, id);
        const shown = await withoutStaleYes(services.inbox, request);
        return jsonResponse(await new Audience(services, caller).inReply(shown), isRepeat ? 200 : 201);
      });
    },
  }),
  route({
    method: "GET",
    path: "/v1/inbox",
    name: "listInbox",
    summary: "List requests, oldest first; with If-None-Match and wait, once the list has changed",
    access: "inbox",
    query: InboxQuery,
    reply: pageOf(InboxRequest),
    async handle({ services, http, query, caller, poll }) {
      const watch = watchInbox(services.hub, query, http.req.header("if-none-match"), inboxNames(caller));
      const { etag, page } = await poll(watch, query.wait);
      if (page) return jsonResponse(await new Audience(services, caller).inReply(page), 200, { ETag: etag });
      return new Response(null, { status: 304, headers: { ...JSON_HEADERS, ETag: etag } });
    },
  }),
  route({
    method: "GET",
    path: "/v1/inbox/events",
    name: "inboxEvents",
    summary:
      "Stream the open requests of all sessions, then each that changes; with Accept: application/json, poll for them",
    access: "inbox",
    query: InboxEventQuery,
    reply: InboxFrames,
    produces: "text/event-stream",
    async handle({ services, http, query, caller }) {
      const { hub, store, streams } = services;
      const audience = new Audience(services, caller);
      if (wantsJson(http)) return jsonResponse(await inboxFrames(hub, caller, audience, query.cursor));
      const names = inboxNames(caller);
      const feed = inboxFeed(store, names, query.named !== "false", audience);
      return await streams.respond(http.req.method, hub.inbox(names), feed, readerOf(http, caller));
    },
  }),
  route({
    method: "GET",
    path: "/v1/inbox/{id}",
    name: "getRequest",
    summary: "Get a request; with wait, once it has closed",
    access: "request.read",
    query: RequestWait,
    reply: InboxRequest,
    async handle({ services, params: { id }, query: { wait }, caller, poll }) {
      if (!wait) return await showRequest(services.store, id);
      const request = await showWhenClosed(services.hub, id, (closing) => poll(closing, wait));
      return request.requested_by?.id === caller.id ? await withoutStaleYes(services.inbox, request) : request;
    },
  }),
  route({
    method: "POST",
    path: "/v1/inbox/{id}/withdraw",
    name: "withdrawRequest",
    summary: "Cancel an outside request that is pending, or allowed and not yet claimed",
    access: "request.own",
    reply: InboxRequest,
    handle: ({ services, params, actor }) => withdrawRequest(services.inbox, params.id, actor),
  }),
  route({
    method: "POST",
    path: "/v1/inbox/{id}/reassign",
    name: "reassignRequest",
    summary: "Send a waiting request to other people; its quorum and its votes stay",
    access: "admin",
    body: Reassignment,
    verbatim: ["to"],
    reply: InboxRequest,
    handle: ({ services, params, body, actor }) => reassignRequest(services.inbox, params.id, body, actor),
  }),
  route({
    method: "POST",
    path: "/v1/inbox/{id}/claim",
    name: "claimRequest",
    summary: "Take the one use of an allowed outside request; any other claimant gets 409",
    access: "request.own",
    body: NewClaim,
    verbatim: "all",
    reply: InboxRequest,
    handle: ({ services, params, body, actor }) => claimRequest(services.inbox, params.id, body.claimant, actor),
  }),
  route({
    method: "POST",
    path: "/v1/inbox/{id}/outcome",
    name: "reportOutcome",
    summary: "Record what became of a claimed request's action, once",
    access: "request.own",
    body: NewOutcome,
    verbatim: ["claimant"],
    reply: InboxRequest,
    handle: ({ services, params, body, actor }) => reportOutcome(services.inbox, params.id, body, actor),
  }),
  route({
    method: "POST",
    path: "/v1/inbox/{id}/resolve",
    name: "resolveRequest",
    summary:
      "Answer a request; of racing answers one wins, and the others get 409. A yes that is short of the quorum gets 202",
    access: "request.answer",
    body: Answer,
    verbatim: "all",
    reply: InboxRequest,
    otherStatuses: { 202: "The vote is counted, and the request is still pending" },
    idempotent: true,
    async handle({ services, http, params, body, caller, actor, key }) {
      await authorizeAnswer(services.store, caller, params.id, body);
      const surface = /^[\w-]{1,40}$/.exec(http.req.header(SURFACE_HEADER) ?? "")?.[0] ?? "api";
      const decider = { by: actor, surface, isAdmin: caller.scope === "admin" };
      const request = await resolveRequest(services.inbox, params.id, body, decider, key);
      return jsonResponse(
        await new Audience(services, caller).inReply(request),
        request.status === "pending" ? 202 : 200,
      );
    },
  }),
];
