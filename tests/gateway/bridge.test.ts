import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { parse as parseToml } from "smol-toml";
import { MCP_CLIENTS, mcpConfigFor } from "../../src/contract/mcp-clients.ts";
import { CallForwarder } from "../../src/surfaces/cli/mcp/forward.ts";
import { Link } from "../../src/surfaces/cli/mcp/link.ts";
import { writeFiles } from "../support/files.ts";
import { startProcess } from "../support/node-project.ts";
import { mockSite } from "../support/outside.ts";
import { ALLOW } from "../support/script.ts";
import { cleanEnv, holdpoint, holdpointArgs, startServer, TOKEN } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { openStore } from "../support/store.ts";
import { until } from "../support/wait.ts";
import { mcpClient, textOf } from "./client.ts";
import { IMAGE, upstream } from "./upstream.ts";

const world = shared(async () => {
  const resources = new AsyncDisposableStack();
  const shop = resources.use(upstream());
  const rules = '[rules]\nallow = ["mcp__shop__total", "mcp__shop__look", "mcp__shop__broken"]\n';
  const server = resources.use(await startServer({ config: rules + shop.config() + shop.config("staff") }));
  const { token } = await server.client.createToken({ name: "agent", scope: "gateway" });
  const run = (args, env = {}) => holdpoint(args, { ...server.env, HOLDPOINT_URL: server.url, ...env });
  const asked = (amount) =>
    until("it asks", async () => (await server.client.inbox()).items.find((it) => it.arguments.amount === amount));
  return { shop, server, token, run, asked, [Symbol.asyncDispose]: () => resources.disposeAsync() };
});

/** A client that starts the bridge with the settings that Claude Desktop is given. */
async function desktop({ stdout }, mode = undefined) {
  const [{ command, args, env }] = Object.values(JSON.parse(stdout).mcpServers);
  const client = new Client({ name: "test", version: "1" }, mode && { versionNegotiation: { mode } });
  await client.connect(new StdioClientTransport({ command, args, env: cleanEnv(env), stderr: "ignore" }));
  const call = (name, args, options = undefined) => client.callTool({ name, arguments: args }, options);
  return { client, call, [Symbol.asyncDispose]: () => client.close() };
}

for (const [era, mode, amount] of [["2025", undefined, 25], ["2026", { pin: "2026-07-28" }, 26]]) {
  Deno.test(`on the ${era} revision, the bridge passes results, errors, progress and cancels`, async () => {
    const { server, run, asked } = await world();
    await using mcp = await desktop(await run(["mcp", "config", "claude-desktop", "shop"]), mode);
    assert.equal((await mcp.client.listTools()).tools[0].name, "pay");
    assert.match(mcp.client.getInstructions(), /holdpoint_wait/);
    const { content, structuredContent } = await mcp.call("total", { amount: 5 });
    assert.deepEqual([content, structuredContent], [[IMAGE], { sum: 5 }]);
    await assert.rejects(mcp.call("broken", {}), { code: -32050, data: { part: 7 } });
    await assert.rejects(mcp.call("nothing", {}), { code: -32602 });

    const [reports, leaving] = [[], new AbortController()];
    const paying = mcp.call("pay", { amount }, { signal: leaving.signal, onprogress: (it) => reports.push(it) });
    await until("it is told that it waits", () => /Not run yet/.test(reports[0]?.message));
    leaving.abort();
    await assert.rejects(paying);
    await using store = await openStore(`file:${server.home}/holdpoint.db`);
    const timers = () => store.read((db) => db.selectFrom("timers").selectAll().execute());
    await until("its leaving is noted", async () => (await timers()).some(({ kind }) => kind === "caller_left"));
    await server.client.resolve((await asked(amount)).id, { decision: "deny" });
    await until("nothing is left", async () => (await timers()).every(({ kind }) => kind !== "caller_left"));
  });
}

Deno.test("the bridge starts with the server down, and holds a call through a kill -9 [long]", async () => {
  using shop = upstream();
  await using server = await startServer({ config: shop.config(), kills: 2 });
  const printed = await holdpoint(["mcp", "config", "claude-desktop"], server.env);
  await server.stop();
  await using mcp = await desktop(printed);
  const listing = mcp.client.listTools();
  await server.start();
  assert.equal((await listing).tools[0].name, "shop__pay");
  const held = Promise.withResolvers();
  const paying = mcp.call("shop__pay", { amount: 3 }, { onprogress: held.resolve });
  await held.promise;
  await server.restart();
  await server.client.resolve((await server.client.inbox()).items[0].id, ALLOW);
  assert.equal(textOf(await paying), "paid 3");
  assert.equal(shop.ran.length, 1);
});

/** Calls through a proxy, whose `fault` may change the reply to a tools/call or a resumption. */
async function throughProxy() {
  const { server, token } = await world();
  const state = { sent: 0, isDown: false, fault: (response) => response };
  const site = mockSite(async (request) => {
    if (state.isDown) return new Response("Bad gateway", { status: 502 });
    const body = await request.text() || undefined;
    const response = await fetch(`${server.url}/mcp/shop`, { method: request.method, headers: request.headers, body });
    if (!body?.includes("tools/call")) return response;
    state.sent++;
    return state.fault(response);
  });
  const link = new Link(() => `http://127.0.0.1:${site.port}`, token);
  const calls = new CallForwarder(link, { sendMs: 500, resumeMs: 0 });
  const look = async (text) =>
    (await calls.call({ name: "look", arguments: { text } }, new AbortController().signal, () => {})).result;
  return Object.assign(state, { look, [Symbol.dispose]: () => site[Symbol.dispose]() });
}

Deno.test("a call for which the server stays down is not run, and the model is told so", async () => {
  using proxy = await throughProxy();
  proxy.isDown = true;
  assert.match(textOf(await proxy.look("down")), /^Not run: Holdpoint cannot be reached/);
});

Deno.test("a call that may have arrived is not sent again", async () => {
  using proxy = await throughProxy();
  proxy.fault = (response) => response.text().then(() => new Response(null, { status: 502 }));
  const result = await proxy.look("lost");
  assert.match(textOf(result), /not known whether the call arrived/);
  assert.deepEqual([result.isError, proxy.sent], [true, 1]);
});

Deno.test("a repeat of a call whose reply was cut gets its result, though the call has ended meanwhile", async () => {
  using proxy = await throughProxy();
  proxy.fault = async (response) => {
    proxy.isDown = true;
    return new Response(/^[^]*?\n\n/.exec(await response.text())[0], response);
  };
  assert.match(textOf(await proxy.look("cut")), /that joins this call/);
  proxy.isDown = false;
  assert.equal(textOf(await proxy.look("cut")), "saw cut");
  assert.equal(proxy.sent, 1);
});

Deno.test("the bridge names a missing or wrong token or server, and never takes the state folder's token", async () => {
  const { server, run, token } = await world();
  writeFiles(server.home, { token: TOKEN });
  const cases = [
    [["mcp"], undefined, /set HOLDPOINT_TOKEN to a token of scope gateway/],
    [["mcp"], "wrong", /refused HOLDPOINT_TOKEN/],
    [["mcp", "shoop"], token, /no MCP server named shoop/],
  ];
  for (const [args, HOLDPOINT_TOKEN, message] of cases) {
    const { code, stdout, stderr } = await run(args, { HOLDPOINT_TOKEN });
    assert.match(stderr, message);
    assert.ok(code > 0 && stdout === "");
  }
});

Deno.test("the bridge answers each bad line and outlives it, and ends with its stdin though a call waits", async () => {
  const { server, token, asked } = await world();
  const env = cleanEnv({ HOLDPOINT_URL: server.url, HOLDPOINT_TOKEN: token });
  await using bridge = startProcess(Deno.execPath(), holdpointArgs(["mcp", "shop"]), { env, stdin: "piped" });
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "pay", arguments: { amount: 9 } } };
  const input = bridge.process.stdin.getWriter();
  const rounded = JSON.stringify({ ...call, id: 3 }).replace(":9", ":0.12345678901234567890123");
  const lines = ["{oops", " \r", '{"id": 2, "method": 5}', rounded, JSON.stringify(call)];
  await input.write(new TextEncoder().encode(`${lines.join("\n")}\n`));
  await asked(9);
  await input.close();
  const { code, stdout } = await bridge.ended();
  const replies = stdout.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  assert.deepEqual(replies.map(({ id, error }) => [id, error.code]), [[null, -32700], [2, -32600], [3, -32602]]);
  assert.match(replies[2].error.message, /amount .*kept exactly/);
  assert.equal(code, 0);
});

Deno.test("mcp config prints a new gateway token in place of the admin's, and keeps one that it is given", async () => {
  const { server, run, token } = await world();
  const { url, http_headers } = parseToml((await run(["mcp", "config", "codex", "staff"])).stdout)
    .mcp_servers.holdpoint_staff;
  assert.equal(url, `${server.url}/mcp/staff`);
  await using mcp = await mcpClient(server, { token: http_headers.Authorization.replace("Bearer ", "") });
  assert.ok((await mcp.tools()).every(({ name }) => /^(staff_|holdpoint)_/.test(name)));
  assert.ok((await run(["mcp", "config", "cursor"], { HOLDPOINT_TOKEN: token })).stdout.includes(token));
  const service = await server.client.createToken({ name: "ci", scope: "service" });
  const { code, stdout } = await run(["mcp", "config", "cursor"], { HOLDPOINT_TOKEN: service.token });
  assert.deepEqual([code, stdout], [1, ""]);
});

Deno.test("a command that its token's scope refuses says where the token came from", async () => {
  const { run, token } = await world();
  assert.match((await run(["token", "list"], { HOLDPOINT_TOKEN: token })).stderr, /scope gateway.*HOLDPOINT_TOKEN/);
});

Deno.test("mcp config says so if the gateway has no server to offer", async () => {
  await using server = await startServer();
  assert.match((await holdpoint(["mcp", "config", "cursor"], server.env)).stderr, /no MCP server.*restart/);
  assert.doesNotMatch((await (await world()).run(["mcp", "config", "cursor"])).stderr, /no MCP server/);
});

Deno.test("every client's settings keep an odd path as it is", () => {
  const launcher = { command: [`/it's "my" \\ $HOME/holdpoint`] };
  for (const client of MCP_CLIENTS) {
    const { text } = mcpConfigFor(client, { url: "https://example.com/", token: "t", stdio: true, launcher });
    const lastWord = () =>
      new Deno.Command("sh", { args: ["-c", `claude() { printf %s "$6"; }; ${text}`] }).outputSync().stdout;
    const parsed = client === "codex"
      ? parseToml(text)
      : JSON.parse(client === "claude-code" ? new TextDecoder().decode(lastWord()) : text);
    assert.ok(JSON.stringify(parsed).includes(JSON.stringify(launcher.command[0])), client);
  }
});

Deno.test("token create takes MCP servers beside an address, and the list shows them", async () => {
  const { server, run } = await world();
  const flags = ["--mcp", "shop", "--server", server.url, "--mcp", "staff"];
  const made = await run(["token", "create", "both", "--scope", "gateway", ...flags], { HOLDPOINT_URL: "not a URL" });
  assert.equal(made.code, 0, made.stderr);
  const { stdout } = await run(["token", "list"]);
  assert.match(stdout, / gateway .* shop,staff +both$/m);
  assert.match(stdout, / gateway .* all +agent$/m);
  assert.match((await run(["token", "create", "phone", "--mcp", "shop"])).stderr, /only for a token of scope gateway/);
});
