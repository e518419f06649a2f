import assert from "node:assert/strict";
import { join } from "node:path";
import { fakeModel } from "../../support/fake-model.ts";
import { exists, tempFolder, writeFiles } from "../../support/files.ts";
import { findProgram, testNeeding } from "../../support/needs.ts";
import { cleanEnv, holdpoint, holdpointArgs, startServer, TOKEN } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { Computer } from "../../support/terminal.ts";

Deno.test("doctor on a new computer says how to set a model, and creates nothing", async () => {
  using computer = new Computer();
  const { code, stdout } = await computer.run(["doctor"]);
  assert.equal(code, 1);
  assert.ok(!exists(computer.home));
  assert.match(stdout, /^FAIL +model +None is set\. Set model = /m);
  assert.match(stdout, /^ok +database +.*is made when the server first starts/m);
  assert.match(stdout, /^(ok|FAIL) +sandbox /m);
});

Deno.test("doctor names the line of a misspelt setting", async () => {
  using computer = new Computer({ "config.toml": 'modle = "demo"' });
  assert.match((await computer.run(["doctor"])).stdout, /^FAIL +settings +.*line 1: .*Did you mean model/m);
});

/** A provider that lists one model to whoever has the right key, and a computer that is set up to use it. */
function withProvider() {
  const stack = new AsyncDisposableStack();
  const asked: string[] = [];
  const provider = stack.use(
    Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ method, url, headers }) => {
      asked.push(`${method} ${new URL(url).pathname}`);
      const known = headers.get("authorization") === "Bearer the-right-key";
      return known ? Response.json({ data: [{ id: "qwen3:latest" }] }) : new Response(null, { status: 401 });
    }),
  );
  const model = stack.use(fakeModel());
  const local = `[providers.local]\nbase_url = "http://127.0.0.1:${provider.addr.port}/v1"\napi_key_env = "LOCAL_KEY"`;
  const computer = stack.use(new Computer({ "config.toml": model.config(local) }, { LOCAL_KEY: "the-right-key" }));
  return Object.assign(stack, { computer, model, asked });
}

Deno.test("doctor tries the key on the list of models, and asks for no reply", async () => {
  await using it = withProvider();
  const { computer, model, asked } = it;
  const good = await computer.run(["doctor", "--model", "local/qwen3"]);
  assert.equal(good.code, 0);
  assert.match(good.stdout, /^ok +model +local\/qwen3: .*lists it/m);
  assert.deepEqual(new Set(asked), new Set(["GET /v1/models"]));
  assert.equal(model.requests.length, 0);
});

Deno.test("doctor suggests a listed model for a misspelt one", async () => {
  await using it = withProvider();
  const { computer, asked } = it;
  assert.match((await computer.run(["doctor", "--model", "local/qwn3"])).stdout, /Did you mean qwen3:latest/);
  assert.deepEqual(new Set(asked), new Set(["GET /v1/models"]));
});

Deno.test("doctor names the variable of a key that the provider refuses", async () => {
  await using it = withProvider();
  const { computer, asked } = it;
  const bad = await computer.run(["doctor", "--model", "local/qwen3"], { LOCAL_KEY: "a-wrong-key" });
  assert.equal(bad.code, 1);
  assert.match(bad.stdout, /^FAIL +model .*refuses the API key.*LOCAL_KEY/m);
  assert.deepEqual(new Set(asked), new Set(["GET /v1/models"]));
});

Deno.test("doctor --call-model asks the model for one reply", async () => {
  await using it = withProvider();
  const { computer, model } = it;
  assert.match((await computer.run(["doctor", "--call-model"])).stdout, /^ok +model .*replied, for 110 tokens/m);
  assert.equal(model.requests.length, 1);
});

Deno.test("doctor names a damaged database and an MCP server that does not start", async () => {
  const config = 'model = "demo"\nsandbox = "off"\n[mcp.notes]\ncommand = "no-such-program-here"';
  using computer = new Computer({ "config.toml": config, "holdpoint.db": "not a database, ".repeat(100) });
  const { code, stdout } = await computer.run(["doctor", "--json"]);
  const failed = JSON.parse(stdout).filter(({ ok }: { ok: boolean }) => !ok);
  assert.equal(code, 1);
  assert.deepEqual(failed.map(({ name }: { name: string }) => name), ["database", "mcp notes"]);
  assert.ok(failed[0].detail.includes(join(computer.home, "holdpoint.db")));
});

const runningServer = shared(() => startServer({ config: 'model = "demo"\nsandbox = "off"' }));

Deno.test("doctor finds the server that runs on its state folder", async () => {
  const server = await runningServer();
  using computer = new Computer({}, { HOLDPOINT_TOKEN: TOKEN });
  const here = await computer.run(["doctor"], { HOLDPOINT_HOME: server.home });
  assert.equal(here.code, 0);
  assert.match(here.stdout, new RegExp(`^ok +database .*up to date[^]*^ok +server .*${server.url}`, "m"));
});

Deno.test("doctor --server reports that server's model and sandbox", async () => {
  const server = await runningServer();
  using computer = new Computer({}, { HOLDPOINT_TOKEN: TOKEN });
  const there = await computer.run(["doctor", "--server", server.url]);
  assert.match(there.stdout, /^ok +model +demo[^]*sandbox +Commands are not confined/m);
});

Deno.test("doctor --server tells an admin which policy is in force there, if any is", async () => {
  await using server = await startServer({ config: '[rules]\ndeny = ["web_fetch"]' });
  const linesOf = async (it) => (await doctorBeside(it, ["--server", it.url])).stdout;
  const { hash } = await server.client.policy();
  assert.match(await linesOf(server), new RegExp(`^ok +policy +${hash.slice(0, 12)} has been in force since`, "m"));
  assert.doesNotMatch(await linesOf(await runningServer()), /policy/);
});

/** Runs in another shell than the server's, with only its state folder and a token. */
function doctorBeside(server, args: string[] = [], env = {}) {
  return holdpoint(["doctor", ...args], { HOLDPOINT_HOME: server.home, HOLDPOINT_TOKEN: TOKEN, ...env });
}

Deno.test("doctor checks the model that the running server was given by a flag", async () => {
  await using server = await startServer({ config: 'sandbox = "off"', args: ["--model", "demo"] });
  const { code, stdout } = await doctorBeside(server);
  assert.match(stdout, /^ok +model +demo /m);
  assert.equal(code, 0);
});

Deno.test("doctor passes a key that only the running server has, unless it is to call the model", async () => {
  const env = { ANTHROPIC_BASE_URL: "http://127.0.0.1:1" };
  await using server = await startServer({
    config: 'sandbox = "off"',
    args: ["--model", "anthropic/claude"],
    env: { ...env, ANTHROPIC_API_KEY: "the-key-of-the-server" },
  });
  const { stdout } = await doctorBeside(server, [], env);
  assert.match(stdout, /^ok +model +anthropic\/claude: the running server has its key/m);
  const calling = await doctorBeside(server, ["--call-model"], env);
  assert.match(calling.stdout, /this shell's variables[^]*^FAIL +model .*ANTHROPIC_API_KEY/m);
});

Deno.test("doctor passes a server that has no model, also with a token that may only ask", async () => {
  await using server = await startServer({ config: 'sandbox = "off"' });
  const { token } = await server.client.createToken({ name: "ci", scope: "service" });
  for (const each of [TOKEN, token]) {
    const { code, stdout } = await doctorBeside(server, [], { HOLDPOINT_TOKEN: each });
    assert.equal(code, 0, stdout);
  }
  assert.match((await doctorBeside(server, ["--server", server.url])).stdout, /^ok +model +It has no default/m);
});

Deno.test("doctor says to restart a server that started before an MCP server was named", async () => {
  await using server = await startServer();
  writeFiles(server.home, { "config.toml": '[mcp.notes]\ncommand = "no-such-program-here"' });
  assert.match((await doctorBeside(server)).stdout, /^FAIL +server .*\[mcp\.notes\]\. Restart it/m);
});

testNeeding("bubblewrap", findProgram("bwrap"))(
  "doctor finds the sandbox from a folder that its user cannot enter, as after sudo -u",
  async () => {
    using computer = new Computer();
    using folder = tempFolder();
    const asAnyUser = Deno.uid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
    const args = ["-c", 'chmod 0 . && exec "$@"', "sh", ...asAnyUser, Deno.execPath(), ...holdpointArgs(["doctor"])];
    const env = cleanEnv({ HOLDPOINT_HOME: computer.home });
    const { stdout } = await new Deno.Command("sh", { args, env, clearEnv: true, cwd: folder.path }).output();
    Deno.chmodSync(folder.path, 0o700);
    assert.match(new TextDecoder().decode(stdout), /^ok +sandbox +Commands are confined/m);
  },
);
