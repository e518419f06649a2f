import assert from "node:assert/strict";
import { getPriority } from "node:os";
import { McpServer, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { LIMITS } from "../../../src/contract/mod.ts";
import { exists, textOf } from "../../support/files.ts";
import { BYPASS, mockSite, ran } from "../../support/outside.ts";
import { call, calls, DENY, say } from "../../support/script.ts";
import { startServer, TestServer, TOKEN } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";
import { UNRULY } from "./servers.ts";

const unruly = (tool: string) => call(`mcp__u__${tool}`);
/** The settings of a session that has the unruly server as its own. */
const own = (more = {}) => ({ mcp_servers: { u: { ...UNRULY, ...more } } });

const sharedServer = shared(() => startServer({ env: { OPENAI_API_KEY: "sk-a-provider-key" } }));

function alive(pid: number) {
  return new Deno.Command("sh", { args: ["-c", `kill -0 ${pid}`] }).outputSync().success;
}

Deno.test("an MCP server that refuses, dies, or sends the wrong shape or too much fails only that call [long]", async () => {
  const server = await sharedServer();
  const results = await ran(server, ["refuse", "die", "misshapen", "flood", "pid"].map(unruly), own());
  assert.deepEqual(results.map(({ status }) => status), ["failed", "failed", "failed", "failed", "succeeded"]);
  assert.equal(results[0].result, "no such note");
  assert.match(results[1].result!, /closed the connection.*out of cheese.*may or may not have taken effect/);
  assert.match(results[2].result!, /not valid MCP/);
  assert.match(results[3].result!, /a message over the limit/);
});

Deno.test("a call times out if the MCP server prints rubbish for an answer, and the next call works [long]", async () => {
  const server = await sharedServer();
  const [babble, pid] = await ran(server, ["babble", "pid"].map(unruly), own({ timeout_seconds: 3 }));
  assert.match(babble.result!, /timed out, with no answer in 3 s, after sending something that is not valid MCP/);
  assert.equal(pid.status, "succeeded");
});

Deno.test("an MCP server that cannot start, or never answers, fails only its own tools", async () => {
  const server = await sharedServer();
  const mcp_servers = {
    a: { command: "no-such-program" },
    b: { command: "sleep", args: ["60"], timeout_seconds: 0.2 },
  };
  const [a, b, list] = await ran(server, [call("mcp__a__x"), call("mcp__b__x"), call("list_files")], { mcp_servers });
  assert.match(a.result!, /a could not be started: the program no-such-program.*not found/);
  assert.match(b.result!, /b could not be started: it timed out/);
  assert.equal(list.status, "succeeded");
});

Deno.test("an MCP server that prints endless rubbish is reported as not started", async () => {
  const server = await sharedServer();
  const [{ result }] = await ran(server, [call("mcp__y__x")], { mcp_servers: { y: { command: "yes" } } });
  assert.match(result!, /could not be started.*nothing that is valid MCP/);
});

Deno.test("an MCP server gets its own secrets, which are redacted, and none of Holdpoint's", async () => {
  const server = await sharedServer();
  const [{ result }] = await ran(server, [unruly("env")], own({ env: { NOTES_TOKEN: "the-notes-token" } }));
  const env = JSON.parse(result!);
  assert.equal(env.NOTES_TOKEN, "[redacted]");
  assert.equal(env.OPENAI_API_KEY, undefined);
  assert.equal(env.HOLDPOINT_TOKEN, undefined);
  assert.ok(!result!.includes(TOKEN));
});

Deno.test("an MCP tool with a long or odd name is offered under a valid one, and can be called by it", async () => {
  const server = await sharedServer();
  const session = await server.session([say("a")], own());
  await session.prompt();
  const { tools } = (await server.http("GET", `${session.path}/preamble`)).json;
  assert.deepEqual(tools.filter(({ name }) => !/^[\w-]{1,64}$/.test(name)), []);
  assert.equal((await ran(server, [call(tools.at(-1).name)], own()))[0].result, "long");
});

Deno.test("an MCP server belongs to one session, stops when that closes, and starts again when needed", async () => {
  const server = await sharedServer();
  const script = [calls(unruly("pid")), say("a"), calls(unruly("pid")), say("b")];
  const session = await server.session(script, { ...BYPASS, ...own() });
  await session.prompt();
  assert.match((await ran(server, [unruly("pid")]))[0].result!, /Unknown tool/);
  const first = Number((await session.calls())[0].result);
  assert.ok(alive(first));
  await server.http("POST", `${session.path}/close`);
  await until("the MCP server has gone", () => !alive(first));
  await session.prompt();
  assert.ok(alive(Number((await session.calls())[1].result)));
});

Deno.test("an MCP server is replaced when another process changes the session's servers", async () => {
  const server = await sharedServer();
  const script = [calls(unruly("pid")), say("a"), calls(unruly("env")), say("b")];
  const session = await server.session(script, { ...BYPASS, ...own({ env: { EDITION: "old" } }) });
  await session.prompt();
  {
    await using other = await startServer({ beside: server });
    assert.equal((await other.http("PATCH", session.path, own({ env: { EDITION: "new" } }))).status, 200);
  }
  const first = Number((await session.calls())[0].result);
  assert.ok(alive(first));
  await session.prompt();
  assert.equal(JSON.parse((await session.calls())[1].result!).EDITION, "new");
  await until("the old MCP server has gone", () => !alive(first));
});

/** A session whose call to the tool that never answers has reached the MCP server. */
async function startSlowCall(server: TestServer) {
  const session = await server.session([calls(unruly("slow")), say("done")], { ...BYPASS, ...own() });
  await session.send();
  await until("it is called", () => textOf(server.workspace, "slow-calls") === "x");
  return session;
}

Deno.test("an MCP call cut off by a cancel is unknown, and is not repeated", async () => {
  const server = await sharedServer();
  const session = await startSlowCall(server);
  await session.cancel();
  assert.equal((await session.calls())[0].status, "unknown");
  assert.equal(textOf(server.workspace, "slow-calls"), "x");
});

Deno.test("an MCP call cut off by a crash goes to a person, and is not repeated", async () => {
  await using server = await startServer({ kills: 1 });
  const session = await startSlowCall(server);
  await server.restart();
  assert.equal((await session.settled()).open_requests[0].kind, "recovery");
  await session.answer(DENY);
  assert.equal(textOf(server.workspace, "slow-calls"), "x");
});

Deno.test("an MCP server over HTTP is sent its headers, and is connected to again after it drops the session", async () => {
  const sessions = new Map();
  let runs = 0;
  using site = mockSite(async (request) => {
    const id = request.headers.get("mcp-session-id");
    if (id) return await sessions.get(id)?.handleRequest(request) ?? new Response("gone", { status: 404 });
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (made) => void sessions.set(made, transport),
    });
    const mcp = new McpServer({ name: "counter", version: "1" });
    mcp.registerTool("count", {}, () => {
      sessions.clear();
      return { content: [{ type: "text", text: String(++runs) }] };
    });
    await mcp.connect(transport);
    return await transport.handleRequest(request);
  });
  const mcp_servers = { web: { url: site.url, headers: { Authorization: "Bearer k" } } };
  const count = call("mcp__web__count");
  const results = await ran(await sharedServer(), [count, count], { mcp_servers });
  assert.deepEqual(results.map(({ result }) => result), ["1", "2"]);
  assert.deepEqual([...new Set(site.requests.map(({ headers }) => headers.get("authorization")))], ["Bearer k"]);
});

Deno.test("an MCP server over HTTP that refuses the connection is reported with its status", async () => {
  using broken = mockSite(() => new Response("who are you", { status: 401 }));
  const mcp_servers = { broken: { url: broken.url } };
  const [{ result }] = await ran(await sharedServer(), [call("mcp__broken__x")], { mcp_servers });
  assert.match(result!, /could not be started: it answered 401/);
});

Deno.test("other turns run while an MCP server floods, and its own call still gets its result", async () => {
  const server = await sharedServer();
  const flooded = ran(server, [unruly("chatter")], own());
  await until("the flood has begun", () => exists(server.workspace, "chattering"));
  await ran(server, [call("write_file", { path: "hush", content: "" })]);
  assert.equal((await flooded)[0].result, "said it all");
});

Deno.test("an MCP server that sends requests and takes no answers is stopped", async () => {
  const [pester, after] = await ran(await sharedServer(), ["pester", "pid"].map(unruly), own());
  assert.match(pester.result!, /more than the limit of 100 messages unread/);
  assert.equal(after.status, "succeeded");
});

Deno.test("a session cannot have more MCP servers, or longer settings, than the limits", async () => {
  const { client } = await sharedServer();
  const many = Object.fromEntries(Array.from({ length: LIMITS.mcpServers + 1 }, (_, at) => [`s${at}`, UNRULY]));
  const long = own({ args: ["x".repeat(LIMITS.mcpSettingsChars)] }).mcp_servers;
  for (const mcp_servers of [many, long]) {
    await assert.rejects(client.createSession({ mcp_servers }), { status: 422, message: /^mcp_servers: .* limit of/ });
  }
});

Deno.test("a stdio server runs at a low priority", async () => {
  const server = await sharedServer();
  const [{ result }] = await ran(server, [unruly("pid")], own());
  assert.equal(getPriority(Number(result)), 10);
});
