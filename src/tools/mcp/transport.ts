import { setPriority } from "node:os";
import type { Readable } from "node:stream";
import {
  type FetchLike,
  type JSONRPCMessage,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { McpServer } from "../../contract/mod.ts";
import { waitAtMost } from "../../support/clock.ts";
import { expandHome } from "../../support/files.ts";
import { NICENESS } from "../priority.ts";
import { ENVELOPE } from "./client.ts";
import { limitedFetch, LimitedReadBuffer, limitUnsent, paceOutput } from "./message-limits.ts";

const GOODBYE_MS = 500;

export interface TransportOptions {
  env: Record<string, string>;
  /** Adds a login to the requests of an HTTP server. */
  authorize?(send: FetchLike): FetchLike;
  onStderr(text: string): void;
  /** The server sent more than a limit allows. Nothing more is read from it. */
  onExcess(error: unknown): void;
}

/** Given its own class, the SDK would start a second copy of the program just to ask which revision it speaks. */
export class StdioTransport extends StdioClientTransport {
  #isOffering = false;

  /**
   * Runs a handshake whose `initialize` also offers the newest revision. An older server ignores that `_meta`. A server
   * that takes the offer refuses `initialize`, so its program is kept running for the next client.
   */
  async offeringNewest(handshake: () => Promise<void>): Promise<void> {
    this.#isOffering = true;
    try {
      await handshake();
    } catch (error) {
      this.onmessage = this.onclose = this.onerror = undefined;
      throw error;
    } finally {
      this.#isOffering = false;
    }
  }

  override send(message: JSONRPCMessage): Promise<void> {
    if (!this.#isOffering || !("method" in message) || message.method !== "initialize") return super.send(message);
    return super.send({ ...message, params: { ...message.params, _meta: ENVELOPE } });
  }

  /** The SDK calls this when a handshake fails. */
  override async close(): Promise<void> {
    if (!this.#isOffering) await super.close();
  }

  async stop(): Promise<void> {
    // The SDK would wait two seconds before this, which is longer than our own shutdown does.
    if (this.pid) await Promise.try(() => Deno.kill(this.pid!, "SIGTERM")).catch(() => {});
    await super.close();
  }

  override async start(): Promise<void> {
    if (this.pid) return;
    await super.start();
    paceOutput((this as unknown as { _process: { stdout: Readable } })._process.stdout);
    try {
      setPriority(this.pid!, NICENESS);
    } catch { /* It has exited already, or the server itself is nicer than that. */ }
  }
}

async function endSession(url: string | URL, init: RequestInit | undefined, id: string): Promise<void> {
  const headers = new Headers(init?.headers);
  headers.set("mcp-session-id", id);
  for (const name of ["mcp-protocol-version", "mcp-method"]) headers.delete(name);
  const signal = AbortSignal.timeout(GOODBYE_MS);
  await limitedFetch(url, { method: "DELETE", headers, signal, redirect: "manual" }, () => {})
    .then(({ body }) => body?.cancel()).catch(() => {});
}

export function openTransport(
  server: McpServer,
  { env, authorize = (send) => send, onStderr, onExcess }: TransportOptions,
): Transport {
  if (server.url) {
    const HttpTransport = server.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
    const transport: Transport = new HttpTransport(new URL(server.url), {
      requestInit: { headers: server.headers },
      fetch: authorize(async (url, init) => {
        const response = await limitedFetch(url, init, onExcess);
        // Python's SDK opens a session even for a request that it refuses. Nothing else would end it.
        const opened = response.status === 400 && response.headers.get("mcp-session-id");
        if (opened && !transport.sessionId) void endSession(url, init, opened);
        return response;
      }),
    });
    return limitUnsent(transport, onExcess);
  }
  const transport = new StdioTransport({
    command: expandHome(server.command!),
    args: server.args,
    cwd: server.cwd,
    env: { ...env, ...server.env },
    stderr: "pipe",
  });
  transport.stderr!.on("data", (bytes: unknown) => onStderr(String(bytes)));
  paceOutput(transport.stderr as Readable);
  return limitUnsent(Object.assign(transport, { _readBuffer: new LimitedReadBuffer(onExcess) }), onExcess);
}

export async function closeTransport(transport: Transport): Promise<void> {
  if (transport instanceof StreamableHTTPClientTransport) {
    await waitAtMost(GOODBYE_MS, transport.terminateSession().catch(() => {}));
  }
  await (transport instanceof StdioTransport ? transport.stop() : transport.close()).catch(() => {});
}
