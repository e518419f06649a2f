/** MCP over streamable HTTP, in every revision. Nothing is kept between two messages. */
import {
  type CallToolResult,
  createMcpHandler,
  isCallToolResult,
  isSpecType,
  ProtocolError,
  Server,
} from "@modelcontextprotocol/server";
import { type Arguments, VERSION } from "../contract/mod.ts";
import { actorOf } from "../policy/access.ts";
import { DatabaseUnavailable } from "../store/database.ts";
import type { Watch } from "../store/subscriptions/long-poll.ts";
import { jsonHash } from "../support/ids.ts";
import { stackOf } from "../support/log.ts";
import type { RawResult } from "../tools/mcp/client.ts";
import { answerCall, type ToolCall } from "./answer.ts";
import type { Gateway } from "./gateway.ts";
import { cancelWaiter } from "./hold.ts";
import { errorText, type RpcError, WAIT_TOOL } from "./results.ts";
import { primed, readEventId, type Resumption } from "./resume.ts";
import { listTools, type View } from "./tools.ts";

/** One HTTP request of a client. */
export interface Exchange {
  gateway: Gateway;
  view: View;
  /** Holds the reply as a long poll, until `gone` aborts. */
  wait<T>(watch: Watch<T>, seconds: number, gone: AbortSignal): Promise<T>;
}

interface Serving extends Exchange {
  /** For a call whose stream was cut. */
  resumed?: Resumption;
  onCall(resumption: Resumption): void;
}

const INSTRUCTIONS = "These tools pass through Holdpoint, where a person may have to allow a call. If a reply says " +
  `that a call has not run yet, do not repeat it: call ${WAIT_TOOL} with the id that the reply gives.`;
const INTERNAL_ERROR = -32603;
/** A client that comes back after its time is up is still told what there is. */
const LEAST_RESUMED_MS = 1000;

function waiterHash({ view }: Exchange, requestId: unknown): string {
  return jsonHash([view.who.id, requestId]);
}

/** The SDK would report a call that has run as failed, for one odd field of its result. */
function deliverable(result: RawResult): CallToolResult {
  const whole = { content: [], ...result };
  if (isCallToolResult(whole)) return whole;
  return errorText(`The call ran, and its result is not valid MCP: ${JSON.stringify(result)}`) as CallToolResult;
}

function serverFor(serving: Serving): Server {
  const { gateway, view, resumed } = serving;
  const { context } = gateway;
  const server = new Server({ name: "holdpoint", version: VERSION }, {
    capabilities: { tools: {} },
    instructions: INSTRUCTIONS,
  });
  const failed = (error: unknown): never => {
    if (error instanceof DatabaseUnavailable) throw new ProtocolError(INTERNAL_ERROR, error.message);
    context.log("error", "request failed", { path: "/mcp", error: stackOf(error) });
    throw new ProtocolError(INTERNAL_ERROR, "Holdpoint failed. Its log has the cause.");
  };
  // A client refuses a whole list for one tool that is odd.
  server.setRequestHandler(
    "tools/list",
    async () => ({ tools: (await listTools(context, view).catch(failed)).filter((tool) => isSpecType.Tool(tool)) }),
  );
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq: { id, signal, notify } }) => {
    const now = context.clock.now();
    const latest = now + context.config.gateway.hold_seconds * 1000;
    const deadline = resumed ? Math.min(latest, Math.max(resumed[2], now + LEAST_RESUMED_MS)) : latest;
    const progressToken = params._meta?.progressToken;
    const call: ToolCall = {
      view,
      name: params.name,
      args: params.arguments as Arguments ?? {},
      isResumed: Boolean(resumed),
      waiter: {
        caller: actorOf(view.who),
        hash: waiterHash(serving, id),
        deadline,
        signal,
        onCall: (callId) => serving.onCall([callId, id, deadline]),
      },
      wait: (watch, seconds) => serving.wait(watch, seconds, signal),
      onProgress: progressToken === undefined ? undefined : (report) => {
        notify({ method: "notifications/progress", params: { ...report, progressToken } }).catch(() => {});
      },
    };
    const answer = await answerCall(gateway, call).catch(failed);
    if ("content" in answer || !("error" in answer)) return deliverable(answer as RawResult);
    const { code, message, data } = answer.error as RpcError;
    throw new ProtocolError(code, message, data);
  });
  return server;
}

// Until a reply has begun, Deno does not notice that a client has left, unless its body was very short.
const handler = createMcpHandler(({ authInfo }) => serverFor(authInfo!.extra!.serving as Serving), {
  responseMode: "sse",
});

async function serve(
  exchange: Exchange,
  request: Request,
  parsedBody: unknown,
  resumed?: Resumption,
): Promise<Response> {
  const { promise: resumption, resolve: onCall } = Promise.withResolvers<Resumption>();
  const serving: Serving = { ...exchange, resumed, onCall };
  const authInfo = { token: "", clientId: exchange.view.who.id, scopes: [], extra: { serving } };
  const response = await handler.fetch(request, { parsedBody, authInfo });
  const { method, params } = Object(parsedBody);
  const isResumable = method === "tools/call" && !params?._meta?.["io.modelcontextprotocol/protocolVersion"] &&
    response.headers.get("content-type")?.startsWith("text/event-stream");
  return isResumable ? new Response(primed(response.body!, resumption), response) : response;
}

export function rpcError(status: number, code: number, message: string, id: string | number | null = null): Response {
  return Response.json({ jsonrpc: "2.0", id, error: { code, message } }, { status });
}

export async function serveMessage(exchange: Exchange, request: Request, body: unknown): Promise<Response> {
  for (const { method, params } of [body].flat().map(Object)) {
    if (method === "notifications/cancelled") {
      await cancelWaiter(exchange.gateway.context, waiterHash(exchange, params?.requestId ?? null));
    }
  }
  return await serve(exchange, request, body);
}

/** A GET goes on with a stream that was cut. There is no stream of the server's own. */
export async function serveResumption(exchange: Exchange, request: Request): Promise<Response> {
  const resumed = readEventId(request.headers.get("last-event-id") ?? "");
  if (!resumed) return new Response(null, { status: 405, headers: { Allow: "POST" } });
  const [id, requestId] = resumed;
  const message = {
    jsonrpc: "2.0",
    id: requestId,
    method: "tools/call",
    params: { name: WAIT_TOOL, arguments: { id } },
  };
  const headers = { "Content-Type": "application/json", Accept: "application/json, text/event-stream" };
  return await serve(
    exchange,
    new Request(request.url, { method: "POST", headers, signal: request.signal }),
    message,
    resumed,
  );
}
