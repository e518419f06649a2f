import assert from "node:assert/strict";
import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { loadSettings } from "../src/config/settings.ts";
import { checkTools } from "../src/server/check-tools.ts";
import { fakeModel } from "./support/fake-model.ts";
import { ROOT, tempFolder, textOf, writeFiles } from "./support/files.ts";
import { BYPASS, mockSite, ran } from "./support/outside.ts";
import { ALLOW, call, calls, DENY, say } from "./support/script.ts";
import { cleanEnv, startServer, TOKEN } from "./support/server.ts";
import { until } from "./support/wait.ts";

const DENO = ["run", "-A", "--no-check", `--config=${join(ROOT, "deno.json")}`];
const UNRULY = { command: Deno.execPath(), args: [...DENO, join(ROOT, "tests/support/unruly-mcp.ts")] };
const unruly = (tool: string) => call(`mcp__u__${tool}`);

function memoryConfig(folder: string) {
  return `[mcp.memory]
command = ${JSON.stringify(Deno.execPath())}
args = ${JSON.stringify([...DENO, "npm:@modelcontextprotocol/server-memory@2026.8.31"])}
env = { MEMORY_FILE_PATH = ${JSON.stringify(join(folder, "memory.jsonl"))} }
`;
}

function alive(pid: number) {
  return new Deno.Command("sh", { args: ["-c", `kill -0 ${pid}`] }).outputSync().success;
}

Deno.test("a real MCP server from config.toml gives gated tools, across a restart", async () => {
  using folder = tempFolder();
  const entities = [{ name: "Ada", entityType: "person", observations: [] }];
  using model = fakeModel([
    calls(call("mcp__memory__create_entities", { entities: 5 }), call("mcp__memory__create_entities", { entities })),
    calls(call("mcp__memory__read_graph"), call("mcp__memory__nothing")),
  ]);
  await using server = await startServer({ config: model.config() + memoryConfig(folder.path) });
  const session = await server.session();
  const { open_requests: [request, ...others] } = await session.prompt();
  const offered = model.requests[0].body.tools.find((it) => it.function.name === "mcp__memory__create_entities");
  assert.deepEqual(offered.function.parameters.required, ["entities"]);
  assert.deepEqual([request.arguments, request.detail, others], [{ entities }, { grant: null }, []]);
  assert.equal(
    (await server.http("POST", `/v1/inbox/${request.id}/resolve`, { ...ALLOW, scope: "session" })).status,
    422,
  );
  assert.equal(textOf(folder.path, "memory.jsonl"), "");

  await server.restart();
  await session.answer(ALLOW);
  assert.equal((await session.answer(ALLOW)).status, "completed");
  const [invalid, , graph, unknown] = model.results();
  assert.match(invalid, /Invalid arguments: entities must be array/);
  assert.match(graph, /Ada/);
  assert.match(unknown, /Unknown tool/);
});

Deno.test("an MCP server that misbehaves gives an error result and harms nothing else", async (t) => {
  await using server = await startServer({ env: { OPENAI_API_KEY: "sk-a-provider-key" } });
  const own = (more = {}) => ({ mcp_servers: { u: { ...UNRULY, ...more } } });

  await t.step("when it refuses, dies, or sends the wrong shape or too much", async () => {
    const results = await ran(server, ["refuse", "die", "misshapen", "flood", "pid"].map(unruly), own());
    assert.deepEqual(results.map(({ status }) => status), ["failed", "failed", "failed", "failed", "succeeded"]);
    assert.equal(results[0].result, "no such note");
    assert.match(results[1].result!, /closed the connection.*out of cheese.*may or may not have taken effect/);
    assert.match(results[2].result!, /not valid MCP/);
    assert.match(results[3].result!, /a message over the limit/);
  });

  await t.step("when it is slow, or babbles", async () => {
    const [babble, pid] = await ran(server, ["babble", "pid"].map(unruly), own({ timeout_seconds: 3 }));
    assert.match(babble.result!, /timed out, with no answer in 3 s, after sending something that is not valid MCP/);
    assert.equal(pid.status, "succeeded");
  });

  await t.step("when it cannot start, or never answers", async () => {
    const mcp_servers = {
      a: { command: "no-such-program" },
      b: { command: "sleep", args: ["60"], timeout_seconds: 0.2 },
    };
    const [a, b, list] = await ran(server, [call("mcp__a__x"), call("mcp__b__x"), call("list_files")], { mcp_servers });
    assert.match(a.result!, /a could not be started: the program no-such-program.*not found/);
    assert.match(b.result!, /b could not be started: it timed out/);
    assert.equal(list.status, "succeeded");
  });

  await t.step("when it pours out rubbish", async () => {
    const [{ result }] = await ran(server, [call("mcp__y__x")], { mcp_servers: { y: { command: "yes" } } });
    assert.match(result!, /could not be started.*nothing that is valid MCP/);
  });

  await t.step("it gets its own secrets and none of ours, and gives neither away", async () => {
    const [{ result }] = await ran(server, [unruly("env")], own({ env: { NOTES_TOKEN: "the-notes-token" } }));
    const env = JSON.parse(result!);
    assert.deepEqual([env.NOTES_TOKEN, env.OPENAI_API_KEY, env.HOLDPOINT_TOKEN], ["[redacted]", undefined, undefined]);
    assert.ok(!result!.includes(TOKEN));
  });

  await t.step("it belongs to one session, is stopped when that closes, and comes back when needed", async () => {
    const script = [calls(unruly("pid")), say("a"), calls(unruly("pid")), say("b")];
    const session = await server.session(script, { ...BYPASS, ...own() });
    await session.prompt();
    const { tools } = (await server.http("GET", `${session.path}/preamble`)).json;
    assert.deepEqual(tools.filter(({ name }) => !/^[\w-]{1,64}$/.test(name)), []);
    assert.equal((await ran(server, [call(tools.at(-1).name)], own()))[0].result, "long");
    assert.match((await ran(server, [unruly("pid")]))[0].result!, /Unknown tool/);
    const first = Number((await session.calls())[0].result);
    assert.ok(alive(first));
    await server.http("POST", `${session.path}/close`);
    await until("the MCP server has gone", () => !alive(first));
    await session.prompt();
    assert.ok(alive(Number((await session.calls())[1].result)));
  });

  await t.step("it is replaced when another process changes the session's servers", async () => {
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

  await t.step("a call cut off by a cancel or a crash is unknown, and is not repeated", async () => {
    const start = async (count: number) => {
      const session = await server.session([calls(unruly("slow")), say("done")], { ...BYPASS, ...own() });
      await session.send();
      await until("it is called", () => textOf(server.workspace, "slow-calls").length === count);
      return session;
    };
    const cancelled = await start(1);
    await cancelled.cancel();
    assert.equal((await cancelled.calls())[0].status, "unknown");
    const crashed = await start(2);
    await server.restart();
    assert.equal((await crashed.settled()).open_requests[0].kind, "recovery");
    await crashed.answer(DENY);
    assert.equal(textOf(server.workspace, "slow-calls"), "xx");
  });
});

Deno.test("an MCP server over HTTP is sent its headers, and is joined again after it forgets us", async () => {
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
  using broken = mockSite(() => new Response("who are you", { status: 401 }));
  await using server = await startServer();
  const mcp_servers = { web: { url: site.url, headers: { Authorization: "Bearer k" } }, broken: { url: broken.url } };
  const results = await ran(server, ["web__count", "web__count", "broken__x"].map((it) => call(`mcp__${it}`)), {
    mcp_servers,
  });
  assert.deepEqual(results.slice(0, 2).map(({ result }) => result), ["1", "2"]);
  assert.match(results[2].result!, /could not be started: it answered 401/);
  assert.deepEqual([...new Set(site.requests.map(({ headers }) => headers.get("authorization")))], ["Bearer k"]);
});

Deno.test("the health check says what works and how to mend the rest", async () => {
  using home = tempFolder();
  writeFiles(home.path, {
    "config.toml": `reviewer_model = "opnai/x"\n${memoryConfig(home.path)}[mcp.lost]\ncommand = "no-such-program"`,
    "secrets.json": '{"github:default": {"token": "ghp_0123456789"}}',
  });
  const checks = await checkTools(await loadSettings(home.path, cleanEnv({ PATH: home.path })));
  assert.deepEqual(checks.map(({ name, ok }) => [name, ok]), [
    ["sandbox", false],
    ["reviewer", false],
    ["github", false],
    ["mcp memory", true],
    ["mcp lost", false],
  ]);
  assert.match(checks[0].detail, /apt install bubblewrap|needs Linux/);
  assert.match(checks[4].detail, /\[mcp\.lost\] in config\.toml/);
});
