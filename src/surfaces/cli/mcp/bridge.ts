/**
 * The gateway on stdin and stdout. Most clients never start a stdio server again, so this answers the handshake itself,
 * and stays whatever becomes of Holdpoint.
 */
import process from "node:process";
import { Readable } from "node:stream";
import { type CallToolResult, type ListToolsResult, ProtocolError, Server } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { findLocalServer } from "../../../config/address.ts";
import { homeFolder } from "../../../config/home.ts";
import { serverAt } from "../../../config/server.ts";
import { VERSION } from "../../../contract/version.ts";
import { waitAtMost } from "../../../support/clock.ts";
import type { ServerOptions } from "../connect.ts";
import { Failure, usage } from "../failure.ts";
import { tell } from "../terminal/output.ts";
import { inline } from "../terminal/text.ts";
import { CallForwarder } from "./forward.ts";
import { goodLines } from "./lines.ts";
import { type Fields, Link, Refused, type Reply, retried, REVISION, Unanswered } from "./link.ts";

const IDENTITY = { name: "holdpoint", version: VERSION };
const GREETING_MS = 3000;
/** Clients give a server 30 seconds to start. */
const LIST_MS = 20_000;
const LEAVING_MS = 1000;

function linkTo(server: string | undefined, options: ServerOptions): Link {
  const env = Deno.env.toObject();
  // With the state folder's token, an agent's calls would be the admin's.
  const token = env.HOLDPOINT_TOKEN?.trim() ?? "";
  if (!/^[!-~]+$/.test(token)) {
    throw usage('set HOLDPOINT_TOKEN to a token of scope gateway. "holdpoint mcp config CLIENT --stdio" makes one.');
  }
  const address = options.server ?? env.HOLDPOINT_URL;
  const given = address && serverAt(address, env).url;
  return new Link(() => {
    const url = given || findLocalServer(homeFolder(env));
    return url && `${url}/mcp${server ? `/${server}` : ""}`;
  }, token);
}

function resultOf(reply: Reply): Fields {
  if ("result" in reply) return reply.result;
  throw new ProtocolError(reply.error.code, reply.error.message, reply.error.data);
}

/** Gives the gateway's instructions for the model, if it is there. Throws if it refuses the token or the server. */
async function greet(link: Link): Promise<string | undefined> {
  const params = { protocolVersion: REVISION, capabilities: {}, clientInfo: IDENTITY };
  try {
    const reply = await link.request({ method: "initialize", params }, AbortSignal.timeout(GREETING_MS));
    return resultOf(reply).instructions as string;
  } catch (error) {
    if (error instanceof Refused) throw new Failure(error.message);
    if (!(error instanceof Unanswered)) throw error;
    tell(`holdpoint: the server cannot be reached yet (${inline(error.message)}). Waiting for it.`);
  }
}

/** While Holdpoint is away the list is the last one, and the client is told when to ask again. */
function toolLister(link: Link, onBack: () => Promise<void>): (signal: AbortSignal) => Promise<ListToolsResult> {
  let last: Fields = { tools: [] };
  let watching: Promise<void> | undefined;
  const ping = (): Promise<Reply> => link.request({ method: "ping" }, AbortSignal.timeout(GREETING_MS));
  return async (signal) => {
    const list = (): Promise<Reply> => link.request({ method: "tools/list" }, signal);
    try {
      last = resultOf(await retried(Date.now() + LIST_MS, signal, list));
    } catch (error) {
      if (!(error instanceof Unanswered) || signal.aborted) throw error;
      watching ??= retried(Infinity, new AbortController().signal, ping).then(onBack).catch(() => {})
        .finally(() => watching = undefined);
    }
    return last as ListToolsResult;
  };
}

export async function bridge(name: string | undefined, options: ServerOptions): Promise<void> {
  const link = linkTo(name, options);
  const instructions = await greet(link);
  const calls = new CallForwarder(link);
  const open = new Set<Promise<Reply>>();
  const refuse = (error: object): void => void process.stdout.write(`${JSON.stringify(error)}\n`);
  const input = Readable.from(goodLines(process.stdin.setEncoding("utf8"), refuse));
  const ended = new Promise((resolve) => input.once("end", resolve).once("close", resolve));
  // At its own limit the transport would close. Holdpoint refuses only the message that is too large.
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: Infinity });
  const serving = serveStdio(() => {
    const server = new Server(IDENTITY, { capabilities: { tools: { listChanged: true } }, instructions });
    const listTools = toolLister(link, () => server.sendToolListChanged());
    server.setRequestHandler("tools/list", (_, { mcpReq }) => listTools(mcpReq.signal));
    server.setRequestHandler("tools/call", async ({ params }, { mcpReq: { signal, notify } }) => {
      const { name, arguments: args, _meta } = params;
      const call = calls.call(
        { name, arguments: args, _meta: { progressToken: _meta?.progressToken } },
        signal,
        (params) => void notify({ method: "notifications/progress", params }).catch(() => {}),
      );
      open.add(call);
      return resultOf(await call.finally(() => open.delete(call))) as CallToolResult;
    });
    return server;
  }, { transport, onerror: ({ message }) => tell(`holdpoint: ${inline(message)}`) });
  await ended;
  await serving.close();
  await waitAtMost(LEAVING_MS, Promise.allSettled(open));
}
