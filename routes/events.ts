import { EventPage, EventQuery, Problem } from "../src/contract/mod.ts";
import { sessionFeed } from "../src/http/streams/feeds.ts";
import { watchEvents } from "../src/http/streams/pages.ts";
import { readerOf, wantsJson } from "../src/http/authenticate.ts";
import { Audience } from "../src/http/audience.ts";
import { jsonResponse } from "../src/http/reply.ts";
import { route } from "../src/http/route.ts";

function parseCursor(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d{1,30}$/.test(text)) return Number(text);
  throw new Problem(400, "bad_cursor", "The cursor (Last-Event-ID or after) must be the seq of an event, or 0.");
}

export const eventRoutes = [
  route({
    method: "GET",
    path: "/v1/sessions/{id}/events",
    name: "sessionEvents",
    summary: "Stream a session's events from Last-Event-ID; with Accept: application/json, list them",
    access: "session.follow",
    query: EventQuery,
    reply: EventPage,
    produces: "text/event-stream",
    async handle({ services, http, params, query, caller, poll }) {
      const { hub, store, streams } = services;
      const cursor = parseCursor(http.req.header("last-event-id") || query.cursor || query.after);
      const audience = new Audience(services, caller);
      if (wantsJson(http)) {
        const page = await poll(watchEvents(hub, params.id, { ...query, cursor }), query.wait);
        return jsonResponse(page.with(await audience.inEvents(page.events)));
      }
      const feed = sessionFeed(store, params.id, cursor ?? 0, query.named !== "false", audience);
      return await streams.respond(http.req.method, hub.session(params.id), feed, readerOf(http, caller));
    },
  }),
];
