import type { Context } from "hono";
import { LIMITS, Problem } from "../src/contract/mod.ts";
import type { Exchange } from "../src/gateway/protocol.ts";
import { serversOf } from "../src/gateway/tools.ts";
import { readerOf } from "../src/http/authenticate.ts";
import { readJson, RoundedNumber } from "../src/http/body.ts";
import { type Input, type Route, route, type Services } from "../src/http/route.ts";

let protocol: Promise<typeof import("../src/gateway/protocol.ts")> | undefined;

const PARSE_ERROR = -32700;
const INVALID_PARAMS = -32602;

/** A page can be made to believe that this server is its own site, so the Host that it sends proves nothing. */
function checkOrigin(http: Context, { config }: Services): void {
  const origin = http.req.header("origin");
  const isLocal = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(URL.parse(origin ?? "")?.hostname ?? "");
  if (origin === undefined || isLocal || config.allowed_origins.includes(origin)) return;
  throw new Problem(403, "bad_origin", "A page must be in allowed_origins of config.toml to use /mcp.");
}

function exchangeOf({ services, http, caller }: Input): Exchange {
  checkOrigin(http, services);
  const { gateway, polls } = services;
  const view = { who: caller, server: http.req.param("server") };
  if (view.server !== undefined && serversOf(gateway.context, view).length === 0) {
    throw new Problem(404, "not_found", `This token has no MCP server named ${view.server}.`);
  }
  return { gateway, view, wait: (watch, seconds, gone) => polls.hold(readerOf(http, caller), gone, watch, seconds) };
}

async function post(input: Input): Promise<Response> {
  const exchange = exchangeOf(input);
  const { raw } = input.http.req;
  const { rpcError, serveMessage } = await (protocol ??= import("../src/gateway/protocol.ts"));
  let body: unknown;
  try {
    using upload = input.services.uploads.begin();
    body = await readJson(raw, upload, LIMITS.requestBodyBytes);
  } catch (error) {
    if (!(error instanceof Problem) || error.status >= 500) throw error;
    if (error.status !== 422) return rpcError(error.status, PARSE_ERROR, error.message);
    return rpcError(400, INVALID_PARAMS, error.message, error instanceof RoundedNumber ? error.id : null);
  }
  return await serveMessage(exchange, raw, body);
}

async function get(input: Input): Promise<Response> {
  const exchange = exchangeOf(input);
  return await (await (protocol ??= import("../src/gateway/protocol.ts"))).serveResumption(
    exchange,
    input.http.req.raw,
  );
}

/** These speak MCP, which /openapi.json does not describe. */
export const mcpRoutes: Route[] = [
  route({ method: "POST", path: "/mcp", name: "mcp", access: "gateway", handle: post }),
  route({ method: "GET", path: "/mcp", name: "resumeMcp", access: "gateway", handle: get }),
  route({ method: "POST", path: "/mcp/{server}", name: "mcpServer", access: "gateway", handle: post }),
  route({ method: "GET", path: "/mcp/{server}", name: "resumeMcpServer", access: "gateway", handle: get }),
];
