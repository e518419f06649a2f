import { Buffer } from "node:buffer";
import { NewPrompt, pageOf, Turn, TurnsQuery, TurnWait } from "../src/contract/mod.ts";
import { bytesResponse } from "../src/http/reply.ts";
import { route } from "../src/http/route.ts";
import { showImage } from "../src/engine/sessions/read.ts";
import { cancelTurn, listTurns, sendPrompt, watchTurn } from "../src/engine/sessions/turns.ts";

export const turnRoutes = [
  route({
    method: "POST",
    path: "/v1/sessions/{id}/prompts",
    name: "sendPrompt",
    summary: "Send a prompt; it queues behind an unfinished turn or, with steer, joins it",
    access: "session.talk",
    query: TurnWait,
    body: NewPrompt,
    verbatim: ["images"],
    reply: Turn,
    status: 202,
    idempotent: true,
    // Not an async function, which would keep the body with its images in memory during the wait.
    handle: ({ services: { engine }, params, query, body, key, poll, actor }) =>
      sendPrompt(engine, params.id, body, key, actor).then((queued) => {
        if (!query.wait) return queued;
        const { steering_id } = queued;
        // The prompt is stored, so a failure to look at it again must not read as a refusal.
        return poll(watchTurn(engine, params.id, queued.id, query.until), query.wait)
          .then((turn) => ({ ...turn, steering_id }), () => queued);
      }),
  }),
  route({
    method: "GET",
    path: "/v1/sessions/{id}/turns",
    name: "listTurns",
    summary: "List a session's turns, oldest first",
    access: "session.read",
    query: TurnsQuery,
    reply: pageOf(Turn),
    handle: ({ services, params, query }) => listTurns(services.engine, params.id, query),
  }),
  route({
    method: "GET",
    path: "/v1/sessions/{id}/turns/{turn_id}",
    name: "getTurn",
    summary: "Get a turn; with wait, once it is waiting or has ended",
    access: "session.read",
    query: TurnWait,
    reply: Turn,
    handle: ({ services, params, query, poll }) =>
      poll(watchTurn(services.engine, params.id, params.turn_id, query.until), query.wait),
  }),
  route({
    method: "POST",
    path: "/v1/sessions/{id}/turns/{turn_id}/cancel",
    name: "cancelTurn",
    summary: "Cancel a turn, and reply once it has ended",
    access: "session.talk",
    reply: Turn,
    handle: ({ services, params, actor }) => cancelTurn(services.engine, params.id, params.turn_id, actor),
  }),
  route({
    method: "GET",
    path: "/v1/sessions/{id}/turns/{turn_id}/images/{position}",
    name: "getImage",
    summary: "Get an image that was sent with a prompt",
    access: "session.history",
    produces: "image/*",
    async handle({ services, params }) {
      const { media_type, data } = await showImage(services.engine, params.id, params.turn_id, params.position);
      const headers = { "Content-Type": media_type, "X-Content-Type-Options": "nosniff", "Cache-Control": "private" };
      return bytesResponse(Buffer.from(data, "base64"), 200, headers);
    },
  }),
];
