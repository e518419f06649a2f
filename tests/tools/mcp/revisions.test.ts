import assert from "node:assert/strict";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { sessionServer } from "../../../src/config/mcp.ts";
import { Secrets } from "../../../src/config/secrets.ts";
import { loadSettings } from "../../../src/config/settings.ts";
import { retryCounts } from "../../../src/support/backoff.ts";
import { Server } from "../../../src/tools/mcp/server.ts";
import { tempFolder, textOf } from "../../support/files.ts";
import { mockSite } from "../../support/outside.ts";
import { until } from "../../support/wait.ts";
import { BOOKING } from "./booking-server.ts";
import { offering } from "./servers.ts";

/** A started server, used as a session would use it. */
async function connect(settings, log = undefined) {
  const secrets = new Secrets(await loadSettings("/", Deno.env.toObject(), true), []);
  const server = new Server("s", sessionServer(settings), { workspace: Deno.cwd() }, secrets, undefined, log);
  await server.refresh();
  assert.equal(server.failure, undefined);
  const find = (name) => server.offer.tools.find((it) => it.name === `mcp__s__${name}`);
  const run = (name, args = {}) => find(name).run(find(name).parse(args), null, new AbortController());
  return { server, find, run, [Symbol.asyncDispose]: () => server.close() };
}

const ODD_TOOLS = [
  { name: "broken", inputSchema: 5 },
  { name: "any", inputSchema: { type: "object", properties: { v: true } }, annotations: "none" },
  { name: "regex", inputSchema: { type: "object", properties: { v: { pattern: "(?P<a>x)++" } } } },
  { name: "typed", inputSchema: { type: "object" }, outputSchema: { type: "object", required: ["id"] } },
  { name: "mistyped", inputSchema: { type: "object" }, outputSchema: { properties: { a: { pattern: "(" } } } },
];

for (const [revision, env] of Object.entries({ "2025-11-25": {}, "2026-07-28": { MODERN: "1" } })) {
  Deno.test(`MCP ${revision}: odd schemas cost no other tool, and a result need not fit its output schema`, async () => {
    await using mcp = await connect(offering(ODD_TOOLS, env));
    assert.equal(mcp.find("broken"), undefined);
    for (const name of ["any", "regex", "typed", "mistyped"]) {
      assert.deepEqual(await mcp.run(name, { v: "x" }), { status: "succeeded", result: '{"v":"x"}' }, name);
    }
  });

  Deno.test(`MCP ${revision}: an error keeps the server's own words, whatever its code`, async () => {
    await using mcp = await connect(offering([], env));
    for (const code of [-32000, -32001, -32002, -32602]) {
      assert.deepEqual(await mcp.run("error", { code, message: "Quota used up", data: { left: 0 } }), {
        status: "failed",
        result: `The MCP server s failed: it answered with error ${code}: Quota used up {"left":0}.`,
      });
    }
  });
}

Deno.test("a result of a million values is refused before it is parsed, and costs its server nothing else", async () => {
  await using mcp = await connect(offering([]));
  const before = await mcp.run("pid");
  assert.match((await mcp.run("swarm")).result, /The call ran, but .* over the limit of \d+ values. Ask for less/);
  assert.deepEqual(await mcp.run("pid"), { ...before, status: "succeeded" });
});

for (const [speaks, options] of [["only", { legacy: "reject" }], ["also", undefined]] as const) {
  Deno.test(`an HTTP server that ${speaks} speaks MCP 2026-07-28 is called in it, and followed when its tools change`, async () => {
    const offered = ["where"];
    const inputSchema = z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) });
    const handler = createMcpHandler(() => {
      const mcp = new McpServer({ name: "new", version: "1" }, { instructions: "Name a region." });
      for (const name of offered) {
        mcp.registerTool(name, { inputSchema }, ({ region }) => ({ content: [{ type: "text", text: region }] }));
      }
      return mcp;
    }, options);
    using site = mockSite((request) => handler.fetch(request));
    await using mcp = await connect({ type: "http", url: site.url });
    assert.equal(mcp.server.offer.instructions, "Name a region.");
    assert.deepEqual(await mcp.run("where", { region: "north" }), { status: "succeeded", result: "north" });
    assert.equal(site.requests.at(-1).headers.get("mcp-param-region"), "north");

    offered.push("when");
    handler.notify.toolsChanged();
    await until("the new tool is offered", () => mcp.server.refresh().then(() => mcp.find("when")));
    await handler.close();
  });
}

/** An older server that knows three methods, and gives null for any other. */
function olderReply({ id, method }) {
  const result = {
    "initialize": {
      protocolVersion: "2025-11-25",
      capabilities: { tools: {} },
      serverInfo: { name: "o", version: "1" },
    },
    "tools/list": { tools: [{ name: "hello", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: "hi" }] },
  }[method];
  return result ? { jsonrpc: "2.0", id, result } : null;
}

for (
  const [how, fail] of Object.entries({
    "answers 500 to": () => new Response("", { status: 500 }),
    "never answers": () => new Response(new ReadableStream(), { headers: { "content-type": "text/event-stream" } }),
  })
) {
  Deno.test(`an older HTTP server that ${how} what it does not know is sent initialize first, and called`, async () => {
    const methods = [];
    using site = mockSite(async (request) => {
      if (request.method !== "POST") return new Response(null, { status: 405 });
      const message = await request.json();
      methods.push(message.method);
      if (message.id === undefined) return new Response(null, { status: 202 });
      return olderReply(message) ? Response.json(olderReply(message)) : fail();
    });
    await using mcp = await connect({ url: site.url, timeout_seconds: 2 });
    assert.equal((await mcp.run("hello")).result, "hi");
    assert.equal(methods[0], "initialize");
  });
}

const OLDER_PROGRAM = `${olderReply}
for await (const line of (await import("node:readline")).createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  if (message.id !== undefined) console.log(JSON.stringify(olderReply(message) ?? Deno.exit(1)));
}`;

for (
  const [kind, args, tool, reply] of [
    ["an older server that exits at what it does not know", ["eval", "--no-config", OLDER_PROGRAM], "hello", "hi"],
    ["a server of the SDK", BOOKING.args, "era", "modern"],
    ["a server of the SDK that is wired to its transport by hand", [...BOOKING.args, "by-hand"], "era", "legacy"],
  ] as const
) {
  Deno.test(`over stdio, ${kind} is started once, and called in its newest revision`, async () => {
    using folder = tempFolder();
    const counted = ["-c", 'printf x >>starts; exec "$@"', "sh", Deno.execPath(), ...args];
    await using mcp = await connect({ command: "sh", args: counted, cwd: folder.path });
    assert.equal((await mcp.run(tool)).result, reply);
    assert.equal(textOf(folder.path, "starts"), "x");
  });
}

Deno.test("a server of the older HTTP with SSE transport is sent its headers and called", async () => {
  let stream;
  const emit = (event, data) => stream.enqueue(new TextEncoder().encode(`event: ${event}\ndata: ${data}\n\n`));
  const results = {
    "initialize": {
      protocolVersion: "2024-11-05",
      capabilities: { tools: {} },
      serverInfo: { name: "o", version: "1" },
    },
    "tools/list": { tools: [{ name: "hello", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: "hi" }] },
  };
  using site = mockSite(async (request) => {
    if (request.method === "GET") {
      const body = new ReadableStream({ start: (it) => void (stream = it) });
      emit("endpoint", "/messages");
      return new Response(body, { headers: { "content-type": "text/event-stream" } });
    }
    const { id, method } = await request.json();
    if (id !== undefined) emit("message", JSON.stringify({ jsonrpc: "2.0", id, result: results[method] }));
    return new Response(null, { status: 202 });
  });
  await using mcp = await connect({ type: "sse", url: site.url, headers: { "X-Team": "a" } });
  assert.equal((await mcp.run("hello")).result, "hi");
  assert.deepEqual([...new Set(site.requests.map(({ headers }) => headers.get("x-team")))], ["a"]);
});

Deno.test("a server that dies is not started again at once, and is logged and counted once", async () => {
  const logged = [];
  await using mcp = await connect(offering([]), (_level, message) => logged.push(message));
  await mcp.run("die");
  const { failures } = retryCounts().get("mcp");
  await assert.rejects(mcp.server.ready(), /it closed the connection/);
  await mcp.run("die");
  assert.equal(retryCounts().get("mcp").failures, failures + 1);
  assert.equal((await mcp.run("pid")).status, "succeeded");
  assert.deepEqual(logged, ["The MCP server s failed, and will be tried again.", "The MCP server s works again."]);
});

Deno.test("a session that an older server opens while it refuses the newer revision is ended", async () => {
  using site = mockSite(async (request) => {
    if (request.method !== "POST") return new Response(null, { status: 405 });
    const reply = olderReply(await request.json());
    if (reply) return Response.json(reply);
    if (request.headers.get("mcp-method") !== "server/discover") return new Response(null, { status: 202 });
    return new Response("", { status: 400, headers: { "mcp-session-id": "stray" } });
  });
  await using _mcp = await connect({ url: site.url });
  const ending = await until("a session is ended", () => site.requests.find(({ method }) => method === "DELETE"));
  assert.equal(ending.headers.get("mcp-session-id"), "stray");
});
