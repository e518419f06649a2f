import { setPriority } from "node:os";
import type { Readable } from "node:stream";
import {
  type FetchLike,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { McpServer } from "../../contract/mod.ts";
import { waitAtMost } from "../../support/clock.ts";
import { expandHome } from "../../support/files.ts";
import { NICENESS } from "../priority.ts";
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
class StdioTransport extends StdioClientTransport {
  override async start(): Promise<void> {
    await super.start();
    paceOutput((this as unknown as { _process: { stdout: Readable } })._process.stdout);
    try {
      setPriority(this.pid!, NICENESS);
    } catch { /* It has exited already, or the server itself is nicer than that. */ }
  }
}

export function openTransport(
  server: McpServer,
  { env, authorize = (send) => send, onStderr, onExcess }: TransportOptions,
): Transport {
  if (server.url) {
    const HttpTransport = server.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
    const transport = new HttpTransport(new URL(server.url), {
      requestInit: { headers: server.headers },
      fetch: authorize((url, init) => limitedFetch(url, init, onExcess)),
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
  } else if (transport instanceof StdioTransport && transport.pid) {
    // The SDK would wait two seconds before this, which is longer than our own shutdown does.
    await Promise.try(() => Deno.kill(transport.pid!, "SIGTERM")).catch(() => {});
  }
  await transport.close().catch(() => {});
}
