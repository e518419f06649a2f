import assert from "node:assert/strict";
import { join } from "node:path";
import { loadSettings } from "../../../src/config/settings.ts";
import { checkTools } from "../../../src/server/check-tools.ts";
import { fakeModel } from "../../support/fake-model.ts";
import { tempFolder, textOf, writeFiles } from "../../support/files.ts";
import { mockSite, ran } from "../../support/outside.ts";
import { ALLOW, call, calls } from "../../support/script.ts";
import { cleanEnv, startServer } from "../../support/server.ts";
import { DENO, offering, tomlOf } from "./servers.ts";

function memoryConfig(folder: string) {
  const args = [...DENO, "npm:@modelcontextprotocol/server-memory@2026.8.31"];
  return tomlOf("memory", { command: Deno.execPath(), args, env: { MEMORY_FILE_PATH: join(folder, "memory.jsonl") } });
}

Deno.test("a real MCP server from config.toml has its tools offered, checked and approved, across a restart [long]", async () => {
  using folder = tempFolder();
  const entities = [{ name: "Ada", entityType: "person", observations: [] }];
  using model = fakeModel([
    calls(call("mcp__memory__create_entities", { entities: 5 }), call("mcp__memory__create_entities", { entities })),
    calls(call("mcp__memory__read_graph"), call("mcp__memory__nothing")),
  ]);
  await using server = await startServer({ kills: 1, config: model.config() + memoryConfig(folder.path) });
  const session = await server.session();
  const { open_requests: [request, ...others] } = await session.prompt();
  const offered = model.requests[0].body.tools.find((it) => it.function.name === "mcp__memory__create_entities");
  assert.deepEqual(offered.function.parameters.required, ["entities"]);
  assert.deepEqual(request.arguments, { entities });
  assert.deepEqual(request.detail, { grant: null, description: offered.function.description });
  assert.deepEqual(others, []);
  assert.equal(
    (await server.http("POST", `/v1/inbox/${request.id}/resolve`, { ...ALLOW, scope: "session" })).status,
    422,
  );
  assert.equal(textOf(folder.path, "memory.jsonl"), "");

  await server.restart();
  await session.answer(ALLOW);
  assert.equal((await session.answer(ALLOW)).status, "completed");
  const [invalid, , graph, unknown] = model.results();
  assert.match(invalid, /Invalid arguments.entities: must be a list/);
  assert.match(graph, /Ada/);
  assert.match(unknown, /Unknown tool/);
});

Deno.test("the health check says what works and how to mend the rest", async () => {
  using home = tempFolder();
  writeFiles(home.path, {
    "config.toml": `reviewer_model = "opnai/x"\n${memoryConfig(home.path)}[mcp.lost]\ncommand = "no-such-program"`,
    "secrets.json": '{"github:default": {"token": "ghp_0123456789"}}',
  });
  const checks = await checkTools(await loadSettings(home.path, cleanEnv({ PATH: home.path })));
  assert.deepEqual(checks.map(({ name, ok }) => ({ name, ok })), [
    { name: "sandbox", ok: false },
    { name: "reviewer", ok: false },
    { name: "github", ok: false },
    { name: "mcp memory", ok: true },
    { name: "mcp lost", ok: false },
  ]);
  assert.match(checks[0].detail, /apt install bubblewrap|needs Linux/);
  assert.match(checks[4].detail, /\[mcp\.lost\] in config\.toml/);
});

Deno.test("the real filesystem MCP server writes and reads a file, and an unknown argument never reaches it [long]", async () => {
  using folder = tempFolder();
  const args = [...DENO, "npm:@modelcontextprotocol/server-filesystem@2026.8.31", "${NOTES}"];
  const config = tomlOf("files", { command: Deno.execPath(), args });
  await using server = await startServer({ config, env: { NOTES: folder.path } });
  const path = join(folder.path, "a.txt");
  const [, misspelt, read] = await ran(server, [
    call("mcp__files__write_file", { path, content: "one" }),
    call("mcp__files__edit_file", { path, edits: [{ oldText: "one", newText: "two" }], dry_run: true }),
    call("mcp__files__read_text_file", { path }),
  ]);
  assert.match(misspelt.result, /dry_run: is not an argument of this tool; the nearest is dryRun/);
  assert.equal(read.result, "one");
});

Deno.test("the health check names each MCP tool that is adapted or left out, and why", async () => {
  using home = tempFolder();
  const many = Array.from({ length: 200 }, (_, n) => ({ name: `t${n}`, inputSchema: { type: "object" } }));
  const either = { name: "either", inputSchema: { type: "object", anyOf: [{ required: ["a"] }, { required: ["b"] }] } };
  writeFiles(home.path, { "config.toml": tomlOf("u", offering([either, { name: "odd", inputSchema: 5 }, ...many])) });
  const settings = await loadSettings(home.path, cleanEnv());
  const { ok, detail } = (await checkTools(settings, "ollama/m")).at(-1);
  assert.ok(ok);
  assert.match(detail, /^odd is left out: its input schema does not describe an object/m);
  assert.match(detail, /^mcp__u__either: adapted, because .*anyOf/m);
  assert.match(detail, /^mcp__u__t114, .*mcp__u__t199, .*: left out, because .* at most 128 tools/m);
  assert.doesNotMatch((await checkTools(settings, "anthropic/m")).at(-1).detail, /at most 128/);
});

Deno.test("a header's variable is sent expanded and redacted when echoed, and an unset one is named", async () => {
  using home = tempFolder();
  using site = mockSite(({ headers }) => new Response(`who is ${headers.get("x-team")}`, { status: 401 }));
  const entry = (name) => `[mcp.${name}]\ntype = "http"\nurl = "${site.url}"\nheaders = { X-Team = "\${${name}}" }\n`;
  writeFiles(home.path, { "config.toml": entry("TEAM") + entry("UNSET") });
  const [set, unset] = (await checkTools(await loadSettings(home.path, cleanEnv({ TEAM: "the-team-name" })))).slice(-2);
  assert.deepEqual(site.requests.map(({ headers }) => headers.get("x-team")), ["the-team-name"]);
  assert.match(set.detail, /who is \[redacted\]/);
  assert.match(unset.detail, /needs UNSET to be set/);
});
