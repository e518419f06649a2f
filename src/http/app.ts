import { type Context, Hono } from "hono";
import { cors } from "hono/cors";
import type { Authenticated, Caller } from "./access.ts";
import { invalid, LIMITS, Problem, validate } from "../contract/mod.ts";
import { actorOf } from "../policy/access.ts";
import { DatabaseUnavailable } from "../store/database.ts";
import type { IdempotencyKey } from "../store/idempotency.ts";
import { longJsonHash, sha256 } from "../support/ids.ts";
import { stackOf } from "../support/log.ts";
import { authenticate, pinConnection, readerOf } from "./authenticate.ts";
import { authorize, requireIds } from "./authorize.ts";
import { readJson } from "./body.ts";
import { Audience } from "./audience.ts";
import { readQuery } from "./query.ts";
import { jsonResponse } from "./reply.ts";
import { isStream, matchPath, type Route, type Services } from "./route.ts";
import type { Poll } from "./streams/polls.ts";

function problemResponse(problem: Problem, headers: Record<string, string> = {}): Response | Promise<Response> {
  if (problem.status === 401) headers["WWW-Authenticate"] = "Bearer";
  if (problem.status === 503) headers["Retry-After"] = "1";
  return jsonResponse(problem, problem.status, { "Content-Type": "application/problem+json", ...headers });
}

async function idempotencyKey(http: Context, caller: Caller, body: unknown): Promise<IdempotencyKey | undefined> {
  const key = http.req.header("idempotency-key");
  if (!key) return undefined;
  if (key.length > LIMITS.keyChars) {
    throw invalid("Idempotency-Key", `is over the limit of ${LIMITS.keyChars} characters`);
  }
  return { hash: sha256(JSON.stringify([caller.id, http.req.path, key])), body_hash: await longJsonHash(body) };
}

/** The door for text from outside: what a route stores, shows or sends on holds none of the server's secrets. */
function redactedBody({ verbatim = [] }: Route, body: object, { engine: { redactor } }: Services): object {
  if (verbatim === "all") return body;
  const kept: string[] = verbatim;
  return Object.fromEntries(
    Object.entries(body).map(([name, value]) => [name, kept.includes(name) ? value : redactor.redactJson(value)]),
  );
}

/** Checks in this order: credentials (401), scope (403), ids (404), the query, and then the body. */
async function handleRoute(route: Route, http: Context, services: Services): Promise<Response> {
  const { access } = route;
  const caller =
    (access === "anyone" ? undefined : await authenticate(http, services, isStream(route))) as Authenticated;
  const params = http.req.param() as Record<string, string>;
  if (access !== "anyone") await authorize(services.store, caller, access, params);
  requireIds(params);
  const query = route.query && readQuery(route.query, http.req.query());

  using upload = services.uploads.begin();
  using pins = new DisposableStack();
  const poll: Poll = (watch, seconds) => {
    upload[Symbol.dispose]();
    return services.polls.hold(readerOf(http, caller), http.req.raw.signal, watch, seconds);
  };
  // A function of its own, so that the body is not kept while the route waits.
  const start = async (): Promise<unknown> => {
    const maxBytes = !caller
      ? LIMITS.anonymousBodyBytes
      : caller.scope === "session"
      ? LIMITS.userBodyBytes
      : LIMITS.requestBodyBytes;
    const rawBody = route.body && await readJson(http.req.raw, upload, maxBytes);
    const body = route.body && redactedBody(route, validate(route.body, rawBody) as object, services);
    const key = route.idempotent ? await idempotencyKey(http, caller, rawBody) : undefined;
    if (caller) pins.use(pinConnection(http));
    return route.handle({ services, http, params, query, body, caller, actor: caller && actorOf(caller), key, poll });
  };
  const audience = caller && new Audience(services, caller);
  const reply = await start().catch((error) => {
    throw audience && error instanceof Problem ? audience.inProblem(error) : error;
  });
  if (reply instanceof Response) return reply;
  if (reply === undefined) return http.body(null, 204);
  return jsonResponse(await audience?.inReply(reply as object) ?? reply as object, route.status);
}

/** 405 if the path exists with another method, otherwise 404. */
async function handleUnmatched(routes: Route[], http: Context, services: Services): Promise<Response> {
  const { path, method } = http.req;
  if (path.startsWith("/v1/")) await authenticate(http, services);
  const allowed = routes.filter((route) => matchPath(route, path)).map((route) => route.method).join(", ");
  if (allowed) {
    return problemResponse(new Problem(405, "method_not_allowed", `This route takes ${allowed}.`), { Allow: allowed });
  }
  const detail = `There is no route ${method} ${path.slice(0, 200)}. See /openapi.json.`;
  return problemResponse(new Problem(404, "not_found", detail));
}

export function createApp(routes: Route[], services: Services): Hono {
  const app = new Hono();
  const origin = services.config.allowed_origins;
  if (origin.length > 0) {
    app.use(cors({ origin, credentials: true, exposeHeaders: ["ETag", "Retry-After"], maxAge: 600 }));
  }
  for (const route of routes) {
    app.on(route.method, route.path.replace(/\{(\w+)\}/g, ":$1"), (http) => handleRoute(route, http, services));
  }
  app.all("*", (http) => handleUnmatched(routes, http, services));
  app.onError((error, http) => {
    if (error instanceof Problem) return problemResponse(error);
    if (error instanceof DatabaseUnavailable) {
      return problemResponse(new Problem(503, "database_unavailable", error.message));
    }
    services.log("error", "request failed", { method: http.req.method, path: http.req.path, error: stackOf(error) });
    return problemResponse(new Problem(500, "internal_error", "The server failed. Its log has the cause."));
  });
  return app;
}
