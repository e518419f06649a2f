import assert from "node:assert/strict";
import { join } from "node:path";
import { loadSettings } from "../../../src/config/settings.ts";
import { checkTools } from "../../../src/server/check-tools.ts";
import { fakeModel } from "../../support/fake-model.ts";
import { ROOT, tempFolder, textOf, writeFiles } from "../../support/files.ts";
import { ALLOW, call, calls } from "../../support/script.ts";
import { cleanEnv, startServer } from "../../support/server.ts";

const DENO = ["run", "-A", "--no-check", `--config=${join(ROOT, "deno.json")}`];

function memoryConfig(folder: string) {
  return `[mcp.memory]
command = ${JSON.stringify(Deno.execPath())}
args = ${JSON.stringify([...DENO, "npm:@modelcontextprotocol/server-memory@2026.8.31"])}
env = { MEMORY_FILE_PATH = ${JSON.stringify(join(folder, "memory.jsonl"))} }
`;
}

Deno.test("a real MCP server from config.toml has its tools offered, checked and approved, across a restart", async () => {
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
  assert.deepEqual(request.arguments, { entities });
  assert.deepEqual(request.detail, { grant: null });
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
  assert.match(invalid, /Invalid arguments: entities must be array/);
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
