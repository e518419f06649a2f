import { connect } from "node:net";
import { fileURLToPath } from "node:url";
import type { NewRequest } from "../src/contract/mod.ts";
import { sleep } from "../src/support/clock.ts";
import { resultOf } from "./flooding-connector.ts";
import { callTool, callToolIn, type HostileCase } from "./hostile-cases.ts";
import { atOnce, send } from "./hostile-clients.ts";
import { perSecond } from "./measure.ts";
import type { Server } from "./server.ts";

const encode = (body: object): Uint8Array => new TextEncoder().encode(JSON.stringify(body));
const CONNECTOR = fileURLToPath(new URL("flooding-connector.ts", import.meta.url));
const LARGEST: NewRequest = { title: "Ship it?", thread: "t", body: "x".repeat(100_000) };

function severalAtOnce(work: () => Promise<string>): Promise<string> {
  return atOnce(4, work);
}

/** Gives the status in which a new session's turn ends. */
async function runPrompt({ client }: Server, prompt: string): Promise<string> {
  const { id } = await client.createSession();
  const turn = await client.prompt(id, { prompt });
  return (await client.turn(id, turn.id, { wait: 60, until: "ended" })).status;
}

function connectorFlood(kind: string, expected: RegExp): HostileCase {
  return {
    name: `connector-${kind}`,
    config: `[mcp.noisy]\ncommand = "${Deno.execPath()}"\nargs = ["run", "-A", "--no-config", "${CONNECTOR}"]`,
    run: (server) => severalAtOnce(() => callTool(server, "mcp__noisy__flood", { kind })),
    expected,
  };
}

/** An MCP server over HTTP, whose one tool sends 200,000 notifications before its result. */
async function floodOverHttp(request: Request): Promise<Response> {
  if (request.method !== "POST") return new Response(null, { status: 405 });
  const { id, method, params } = await request.json();
  if (id === undefined) return new Response(null, { status: 202 });
  const event = (message: object): string => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;
  const noise = event({ method: "notifications/message", params: { level: "info", data: 1 } });
  const body = noise.repeat(method === "tools/call" ? 200_000 : 0) + event({ id, result: resultOf(method, params) });
  return new Response(body, { headers: { "Content-Type": "text/event-stream" } });
}

/** Files 1,000 requests in one thread, which is all that a token may have pending. Gives the thread's id. */
async function fillThread(server: Server, request: NewRequest): Promise<string> {
  const body = encode(request);
  await perSecond(1000, 8, () => send(server, "/inbox", body));
  return (await server.client.inbox({ limit: 1 })).items[0]!.session_id;
}

/** Input that is harmless by the piece, and comes in great numbers. */
export const FLOOD_CASES: HostileCase[] = [
  ...["notifications", "results", "stderr"].map((kind) => connectorFlood(kind, /flooded/)),
  connectorFlood("requests", /messages unread/),
  {
    name: "connector-http",
    async run(server) {
      await using connector = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, floodOverHttp);
      const mcp_servers = { noisy: { url: `http://127.0.0.1:${connector.addr.port}/mcp` } };
      return await severalAtOnce(() => callToolIn(server, { mcp_servers }, "mcp__noisy__flood", [{}]));
    },
    expected: /flooded/,
  },
  {
    name: "model-flood",
    run: (server) => severalAtOnce(() => runPrompt(server, "flood 4")),
    expected: /^completed$/,
  },
  {
    name: "pipelined-requests",
    async run(server) {
      const requests = new TextEncoder().encode("GET /v1/server HTTP/1.1\r\nHost: x\r\n\r\n".repeat(20_000));
      return await severalAtOnce(async () => {
        const socket = connect(Number(new URL(server.url).port), "127.0.0.1");
        socket.write(requests);
        let bytes = 0;
        for await (const { length } of socket) if ((bytes += length) > 4_000_000) return "answered";
        return "closed early";
      });
    },
    expected: /^answered$/,
  },
  {
    name: "long-history",
    async run(server) {
      const { id } = await server.client.createSession();
      const body = encode({ prompt: "stream 1 ".padEnd(2_000_000, "x") });
      for (let sent = 0; sent < 40; sent++) await send(server, `/sessions/${id}/prompts?wait=60`, body);
      const listed = await send(server, `/sessions/${id}/messages`);
      await server.client.deleteSession(id);
      return `${listed}; deleted`;
    },
    expected: /^200 .*deleted/,
  },
  {
    name: "long-script",
    async run(server) {
      const step = { text: "x".repeat(3000), tool_calls: [{ name: "list_files", arguments: {} }] };
      const { id } = await server.client.createSession({ script: Array(10_000).fill(step) });
      const turn = await server.client.prompt(id, { prompt: "go" });
      await sleep(4000);
      return (await server.client.cancel(id, turn.id)).status;
    },
    expected: /cancelled|failed/,
  },
  {
    name: "long-commands",
    async run(server) {
      const call = (at: number) => ({ name: "run_shell", arguments: { command: `: ${at} ${"€".repeat(15_000)}` } });
      const tool_calls = Array.from({ length: 128 }, (_, at) => call(at));
      const { id } = await server.client.createSession({ script: [{ tool_calls }] });
      const turn = await server.client.prompt(id, { prompt: "go" }, { wait: 60 });
      return `${turn.status}, ${(await server.client.cancel(id, turn.id)).status}`;
    },
    expected: /waiting, cancelled/,
  },
  {
    name: "long-replies",
    run: (server) => atOnce(16, () => runPrompt(server, "long 3900")),
    expected: /^completed$/,
  },
  {
    name: "output-floods",
    run: (server) => atOnce(8, () => callTool(server, "run_shell", { command: "yes | head -c 50000000" })),
    expected: /succeeded/,
  },
  {
    name: "busy-commands",
    run: (server) =>
      atOnce(64, () => callTool(server, "run_shell", { command: "while [ $SECONDS -lt 10 ]; do :; done" })),
    expected: /succeeded/,
  },
  {
    name: "proxied-downloads",
    sandbox: "required",
    page: () => "x".repeat(200_000_000),
    run(server, site) {
      const command = `curl -sS --noproxy '' -o /dev/null -w '%{size_download}' ${site}`;
      const session = { allowed_sites: [new URL(site).host] };
      return severalAtOnce(() => callToolIn(server, session, "run_shell", [{ command }]));
    },
    expected: /200000000/,
  },
  {
    name: "many-replays",
    async run(server) {
      const id = await fillThread(server, { ...LARGEST, body: "x".repeat(7000) });
      return await atOnce(100, async (at) => {
        for await (const frame of at % 2 ? server.client.follow(id, { after: 0 }) : server.client.followInbox()) {
          if (at % 2 === 0 || ("seq" in frame && frame.seq === 1000)) break;
        }
        return "read";
      });
    },
    expected: /^read$/,
  },
  {
    name: "full-thread",
    async run(server) {
      const id = await fillThread(server, LARGEST);
      const shown = await send(server, `/sessions/${id}`);
      await server.client.deleteSession(id);
      return `${shown}; deleted`;
    },
    expected: /^200 .*deleted/,
  },
  {
    name: "mass-expiry",
    async run(server) {
      const dueAt = Date.now() + 15_000;
      const timeout = (): number => Math.max(1, dueAt - Date.now()) / 1000;
      await perSecond(1000, 8, () => send(server, "/inbox", encode({ ...LARGEST, timeout_seconds: timeout() })));
      while ((await server.client.inbox({ limit: 1 })).items.length > 0) await sleep(100);
      return "all expired";
    },
    expected: /all expired/,
  },
  {
    name: "long-thread",
    async run(server) {
      let id = "";
      await perSecond(50_000, 32, async () => {
        const filed = await server.client.file({ title: "Ship it?", thread: "t" });
        id = (await server.client.resolve(filed.id, { decision: "allow" })).session_id;
      });
      const listed = await send(server, `/inbox?session_id=${id}&status=all`);
      await server.client.deleteSession(id);
      return `${listed}; deleted`;
    },
    expected: /^200 .*deleted/,
  },
  {
    name: "many-images",
    async run(server) {
      const { id } = await server.client.createSession();
      const images = Array(20).fill({ media_type: "image/png", data: "A".repeat(8000) });
      const body = encode({ prompt: "stream 1", images });
      for (let sent = 0; sent < 100; sent++) await send(server, `/sessions/${id}/prompts?wait=60`, body);
      await server.client.deleteSession(id);
      return "deleted";
    },
    expected: /deleted/,
  },
  {
    name: "queued-prompts",
    async run(server) {
      const { id } = await server.client.createSession();
      const body = encode({ prompt: "x".repeat(2_000_000) });
      for (let sent = 0; sent < 100; sent++) await send(server, `/sessions/${id}/prompts`, body);
      const listed = await send(server, `/sessions/${id}/turns`);
      await server.client.deleteSession(id);
      return `${listed}; deleted`;
    },
    expected: /^200 .*deleted/,
  },
];
