/** How a route is declared. `@hono/zod-openapi` would add 30 ms and 4 MB to every start. */
import type { Context } from "hono";
import type { z } from "zod";
import type { FixedConfig } from "../config/schema.ts";
import type { Engine } from "../engine/engine.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Inbox } from "../inbox/inbox.ts";
import type { Store } from "../store/store.ts";
import type { Hub } from "../store/subscriptions/hub.ts";
import type { Access, Authenticated } from "./access.ts";
import type { Issuer } from "./company/issuer.ts";
import type { Actor } from "../contract/mod.ts";
import type { Need } from "../policy/access.ts";
import type { Poll, Polls } from "./streams/polls.ts";
import type { Streams } from "./streams/streams.ts";
import type { Uploads } from "./uploads.ts";
import type { Metrics } from "./metrics.ts";
import type { IdempotencyKey } from "../store/idempotency.ts";
import type { Log } from "../support/log.ts";
import type { McpLogins } from "../tools/mcp/oauth/logins.ts";

/** What routes call. */
export interface Services {
  engine: Engine;
  inbox: Inbox;
  gateway: Gateway;
  mcpLogins: McpLogins;
  store: Store;
  hub: Hub;
  config: FixedConfig;
  /** Reads config.toml again, and puts its policy in force. Throws a SettingsError that says what is wrong with it. */
  reloadPolicy(actor: Actor): Promise<void>;
  access: Access;
  /** Of the company login, if there is one. */
  issuer: Issuer | null;
  streams: Streams;
  polls: Polls;
  uploads: Uploads;
  metrics: Metrics;
  log: Log;
}

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

export interface Input<Path = string, Query = unknown, Body = unknown> {
  services: Services;
  http: Context;
  params: Record<ParamsOf<Path>, string>;
  query: Query;
  body: Body;
  /** Not set on a route that anyone may call. */
  caller: Authenticated;
  /** The caller, as a change records them. */
  actor: Actor;
  key: IdempotencyKey | undefined;
  /** How a route honours `?wait=`. */
  poll: Poll;
}

/** One operation. The same schemas check its input and make its part of /openapi.json. */
export interface Route<Path extends string = string, Query = unknown, Body = unknown, Reply = unknown> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** With parameters in braces. */
  path: Path;
  /** The operation's id. A route without a summary is left out of /openapi.json. */
  name: string;
  summary?: string;
  /** What the caller needs; src/policy/access.ts lists the choices. It is checked before `handle` is called. */
  access: Need | "anyone";
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /**
   * The server's secrets are redacted from every field of the body but these: names, settings and credentials, which
   * must work as they were sent, and arguments and answers, which src/inbox/redact.ts sees to.
   */
  verbatim?: (keyof NoInfer<Body> & string)[] | "all";
  /** The media type of a body that is not JSON. The route reads it by itself. */
  consumes?: string;
  reply?: z.ZodType<Reply>;
  /** A media type that it can reply with, other than JSON. */
  produces?: string;
  /** Default: 200 with a reply, 204 without. */
  status?: 200 | 201 | 202;
  /** What it means when the same reply comes with another status. */
  otherStatuses?: Record<number, string>;
  /** Whether it takes an Idempotency-Key. */
  idempotent?: boolean;
  handle(input: Input<Path, Query, Body>): Promise<NoInfer<Reply> | Response> | NoInfer<Reply> | Response;
}

export function route<Path extends string, Query, Body, Reply = void>(
  definition: Route<Path, Query, Body, Reply>,
): Route {
  return definition as unknown as Route;
}

export function isStream({ produces }: Route): boolean {
  return produces === "text/event-stream";
}

/** The route's parameters in `path`, or null if the path is not the route's. */
export function matchPath(route: Route, path: string): Record<string, string> | null {
  const match = new RegExp(`^${route.path.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`).exec(path);
  return match && { ...match.groups };
}
