// @ts-types="@modelcontextprotocol/sdk/client/index"
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
// @ts-types="@modelcontextprotocol/sdk/client/stdio"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
// @ts-types="@modelcontextprotocol/sdk/client/streamableHttp"
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import { type CallToolResult, ErrorCode, McpError, type Tool } from "@modelcontextprotocol/sdk/types.js";
import { type Arguments, LIMITS, type McpServer, VERSION } from "../../contract/mod.ts";
import { neverSent, rootMessage } from "../../support/net/errors.ts";
import { atMost } from "../../support/clock.ts";
import { expandHome } from "../../support/files.ts";
import { abortableFetch } from "../../support/net/fetch.ts";
import { oneLine } from "../../support/text.ts";
import { Lines } from "./lines.ts";

export interface ConnectionOptions {
  cwd: string;
  env: Record<string, string>;
  redact(text: string): string;
}

const STDERR_CHARS = 4000;
const GOODBYE_MS = 500;

/** The SDK reads a reply whole, however long it is. */
async function boundedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const response = await abortableFetch(url, init);
  if (!response.body) return response;
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, next): void {
      if ((size += bytes.length) <= LIMITS.mcpMessageBytes) return next.enqueue(bytes);
      throw new Error(`the reply is over the limit of ${LIMITS.mcpMessageBytes} bytes`);
    },
  });
  return new Response(response.body.pipeThrough(bounded), response);
}

/** One run of a stdio server, or one session with an HTTP server. Once `ended`, it is of no more use. */
export class Connection {
  ended = false;
  readonly #client = new Client({ name: "holdpoint", version: VERSION });
  readonly #transport: StdioClientTransport | StreamableHTTPClientTransport;
  #stderr = "";
  #lastFault: unknown = null;

  constructor(private readonly server: McpServer, private readonly options: ConnectionOptions) {
    if (server.url) {
      const httpOptions = { requestInit: { headers: server.headers }, fetch: boundedFetch };
      this.#transport = new StreamableHTTPClientTransport(new URL(server.url), httpOptions);
    } else {
      this.#transport = new StdioClientTransport({
        command: expandHome(server.command!),
        args: server.args,
        cwd: expandHome(server.cwd ?? options.cwd),
        env: { ...options.env, ...server.env },
        stderr: "pipe",
      });
      Object.assign(this.#transport, { _readBuffer: new Lines() });
      this.#transport.stderr!.on("data", (bytes: unknown) => {
        this.#stderr = options.redact(this.#stderr + String(bytes)).slice(-STDERR_CHARS);
      });
    }
    this.#client.onclose = () => this.ended = true;
    this.#client.onerror = (error) => this.#lastFault = error;
  }

  /** Connects, and gives the server's tools. */
  async start(): Promise<Tool[]> {
    const seconds = Math.min(this.server.timeout_seconds ?? Infinity, LIMITS.mcpStartSeconds);
    const { promise: late, reject } = Promise.withResolvers<never>();
    const timer = setTimeout(() => reject(new McpError(ErrorCode.RequestTimeout, "timed out")), seconds * 1000);
    try {
      return await Promise.race([this.#listTools(), late]);
    } catch (error) {
      void this.close();
      throw new Error(this.#explain(error, seconds));
    } finally {
      clearTimeout(timer);
    }
  }

  /** "stale" means that the server has forgotten this connection, and so did not run the call. */
  async call(name: string, args: Arguments, cancel: AbortSignal): Promise<CallToolResult | "stale"> {
    const seconds = this.server.timeout_seconds ?? LIMITS.mcpCallSeconds;
    // The SDK never stops listening to a signal, and would cancel this call long after its end.
    const own = new AbortController();
    const abort = (): void => own.abort();
    cancel.throwIfAborted();
    cancel.addEventListener("abort", abort);
    this.#lastFault = null;
    try {
      const options = { signal: own.signal, timeout: seconds * 1000 };
      return await this.#client.callTool({ name, arguments: args }, undefined, options) as CallToolResult;
    } catch (error) {
      if (!(error instanceof McpError) && this.server.url) void this.close();
      if (error instanceof StreamableHTTPError && error.code === 404) return "stale";
      const silent = [ErrorCode.RequestTimeout, ErrorCode.ConnectionClosed].includes((error as McpError).code);
      const refused = neverSent(error) || (error instanceof McpError && !silent);
      const doubt = refused ? "" : " The call may or may not have taken effect, so check before you repeat it.";
      throw new Error(this.#explain(error, seconds) + doubt);
    } finally {
      cancel.removeEventListener("abort", abort);
    }
  }

  async close(): Promise<void> {
    const transport = this.#transport;
    this.ended = true;
    if (transport instanceof StreamableHTTPClientTransport) {
      await atMost(GOODBYE_MS, transport.terminateSession().catch(() => {}));
    } else if (transport.pid) {
      // The SDK would wait two seconds before this, which is longer than our own shutdown does.
      await Promise.try(() => Deno.kill(transport.pid!, "SIGTERM")).catch(() => {});
    }
    await this.#client.close().catch(() => {});
  }

  async #listTools(): Promise<Tool[]> {
    await this.#client.connect(this.#transport);
    const tools: Tool[] = [];
    if (!this.#client.getServerCapabilities()?.tools) return tools;
    let cursor: string | undefined;
    do {
      const page = await this.#client.listTools({ cursor });
      tools.push(...page.tools.slice(0, LIMITS.mcpTools - tools.length));
      cursor = page.nextCursor;
    } while (cursor && tools.length < LIMITS.mcpTools);
    return tools;
  }

  #explain(error: unknown, seconds: number): string {
    const { code } = error as { code?: unknown };
    const unreadable = (it: unknown): boolean => it instanceof Error && /SyntaxError|ZodError/.test(it.name);
    let what = oneLine(this.options.redact(rootMessage(error)), 1000);
    if (unreadable(error)) what = "its reply is not valid MCP";
    else if (code === "ENOENT") what = `the program ${this.server.command}, or its folder, was not found`;
    else if (error instanceof StreamableHTTPError && error.code! > 0) what = `it answered ${code} (${what})`;
    else if (code === ErrorCode.RequestTimeout) what = `it timed out, with no answer in ${seconds} s`;
    else if (code === ErrorCode.ConnectionClosed) what = "it closed the connection";
    else return `${what}.`;
    if (this.#lastFault && this.#lastFault !== error) {
      const fault = oneLine(this.options.redact(rootMessage(this.#lastFault)), 200);
      what += unreadable(this.#lastFault) ? ", after sending something that is not valid MCP" : ` (${fault})`;
    }
    const said = this.#stderr.trim().slice(-500);
    return said ? `${what}. Its last output: ${oneLine(said, 500)}` : `${what}.`;
  }
}
