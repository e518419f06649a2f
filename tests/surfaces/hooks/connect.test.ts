import assert from "node:assert/strict";
import { join } from "node:path";
import { parse } from "smol-toml";
import { Client } from "../../../src/client/mod.ts";
import { AGENTS } from "../../../src/surfaces/hooks/agents.ts";
import { handlersFor } from "../../../src/surfaces/hooks/entries.ts";
import { planRewrites, rewrite } from "../../../src/surfaces/hooks/settings.ts";
import { exists, tempFolder, textOf, writeFiles } from "../../support/files.ts";
import { startProcess } from "../../support/node-project.ts";
import { cleanEnv, holdpoint, startServer } from "../../support/server.ts";
import { addPerson } from "../../support/team.ts";
import { until } from "../../support/wait.ts";

/** An agent that is installed on this machine must not be started outside tests/agents. */
const NO_AGENTS = { PATH: "/nonexistent" };
const OWN_GROUP = { matcher: "Bash", hooks: [{ type: "command", command: "./lint.sh" }] };
const OWN_SETTINGS = { model: "opus", hooks: { PermissionRequest: [OWN_GROUP] }, permissions: { allow: ["Read"] } };

/** An agent's folder of settings, holding `files`. */
function settingsOf(id, files) {
  const folder = tempFolder();
  writeFiles(folder.path, files);
  const env = { CLAUDE_CONFIG_DIR: folder.path, CODEX_HOME: folder.path };
  const apply = (handlers, project?) => planRewrites(AGENTS[id], handlers, env, project).forEach(rewrite);
  return {
    ...folder,
    text: (name) => textOf(folder.path, name),
    connect: ({ everyCall = false, project } = {}) => apply(handlersFor(AGENTS[id], "/state", everyCall), project),
    remove: () => apply({}),
  };
}

Deno.test("a member connects an agent that asks as them, and again after its token is rotated", async () => {
  await using server = await startServer();
  using laptop = tempFolder();
  const [member, _colleague] = [await addPerson(server, ["ops"]), await addPerson(server, ["ops"])];
  const access = { HOLDPOINT_URL: server.url, HOLDPOINT_TOKEN: member.client.options.token };
  const env = { ...access, HOLDPOINT_HOME: join(laptop.path, "state"), CLAUDE_CONFIG_DIR: laptop.path, ...NO_AGENTS };
  const connected = async () => {
    assert.equal((await holdpoint(["connect", "claude-code"], env)).code, 0);
    return JSON.parse(textOf(laptop.path, "state/hooks/claude-code.json"));
  };
  await member.client.rotateToken((await connected()).token_id);
  const agent = new Client({ url: server.url, token: (await connected()).token });
  const { id, requested_by } = await agent.call("POST", "/v1/inbox", {
    body: { kind: "approval", title: "Push", to: ["ops"] },
  });
  assert.equal(requested_by.person, member.name);
  await assert.rejects(member.client.resolve(id, { decision: "allow" }), { status: 403 });
});

Deno.test("connect gives the hook a service token that works, and --remove takes both away", async () => {
  await using server = await startServer();
  using folder = tempFolder();
  const home = join(folder.path, "it's $HOME");
  const env = { ...server.env, CLAUDE_CONFIG_DIR: home, ...NO_AGENTS };
  const tokens = async () => (await server.client.tokens()).items.map(({ name, scope }) => ({ name, scope }));
  for (const _ of ["once", "again"]) assert.equal((await holdpoint(["connect", "claude-code"], env)).code, 0);
  assert.deepEqual(await tokens(), [{ name: "Claude Code", scope: "service" }]);
  assert.equal(Deno.statSync(join(server.home, "hooks/claude-code.json")).mode! & 0o777, 0o600);

  const [{ hooks: [{ command }] }] = JSON.parse(textOf(home, "settings.json")).hooks.PermissionRequest;
  await using hook = startProcess("sh", ["-c", command], { env: cleanEnv(), stdin: "piped" });
  const input = { session_id: "s", hook_event_name: "PermissionRequest", tool_name: "WebFetch", tool_input: {} };
  await new Blob([JSON.stringify(input)]).stream().pipeTo(hook.process.stdin);
  const { id } = await until("it asks", async () => (await server.client.inbox()).items[0]);
  await server.client.resolve(id, { decision: "allow" });
  assert.deepEqual(JSON.parse((await hook.ended()).stdout).hookSpecificOutput.decision, { behavior: "allow" });

  assert.equal((await holdpoint(["connect", "claude-code", "--remove"], env)).code, 0);
  assert.deepEqual(await tokens(), []);
  assert.ok(!exists(home, "settings.json") && !exists(server.home, "hooks/claude-code.json"));
});

Deno.test("connecting and removing leave the user's settings as they were, to the byte", () => {
  const text = `${JSON.stringify(OWN_SETTINGS, null, "\t")}\n`.replaceAll("\n", "\r\n");
  using claude = settingsOf("claude-code", { "settings.json": text });
  claude.connect({ everyCall: true });
  assert.partialDeepStrictEqual(JSON.parse(claude.text("settings.json")), OWN_SETTINGS);
  claude.remove();
  assert.equal(claude.text("settings.json"), text);
});

Deno.test("connecting again replaces the earlier hook", () => {
  using claude = settingsOf("claude-code", {});
  claude.connect({ everyCall: true });
  claude.connect();
  const { hooks } = JSON.parse(claude.text("settings.json"));
  assert.deepEqual(hooks.PreToolUse.map(({ hooks: [{ command }] }) => command.includes("--policy-only")), [true]);
  assert.equal(hooks.PermissionRequest.length, 1);
});

Deno.test("settings that are a link into the user's dotfiles stay a link", () => {
  using claude = settingsOf("claude-code", { "dotfiles/claude.json": "{}" });
  Deno.symlinkSync("dotfiles/claude.json", join(claude.path, "settings.json"));
  claude.connect();
  assert.ok(JSON.parse(claude.text("dotfiles/claude.json")).hooks.PermissionRequest);
});

Deno.test("settings that cannot be read, or that would skip the hook, are refused and left alone", () => {
  const cases = [
    ["claude-code", "settings.json", '{"model": "opus",}', /line 1, column 18/],
    ["claude-code", "settings.json", "[]", /must hold a JSON object/],
    ["claude-code", "settings.json", '{"hooks": {"Stop": {}}}', /hooks.Stop must be a list/],
    ["claude-code", "settings.json", '{"disableAllHooks": true}', /turns hooks off/],
    ["codex", "config.toml", "model = gpt", /line 1/],
    ["codex", "config.toml", "[features]\nhooks = false", /turns hooks off/],
    ["codex", "config.toml", "[features]\ncodex_hooks = false", /features.codex_hooks/],
    ["claude-code", "settings.json", '{"env": {"CLAUDE_CODE_SIMPLE": "1"}}', /env.CLAUDE_CODE_SIMPLE/],
  ];
  for (const [id, name, text, fault] of cases) {
    using agent = settingsOf(id, { [name]: text });
    assert.throws(() => agent.connect(), fault);
    assert.deepEqual([...Deno.readDirSync(agent.path)].map((entry) => entry.name), [name]);
    assert.equal(agent.text(name), text);
  }
});

Deno.test("a project that Codex does not trust is refused, since its hooks would not run", () => {
  using codex = settingsOf("codex", {});
  assert.throws(() => codex.connect({ project: codex.path }), /until it trusts it/);
});

Deno.test("a project whose own settings turn hooks off is refused", () => {
  const files = {
    ".claude/settings.json": '{"disableAllHooks": true}',
    ".codex/config.toml": "features.hooks = false",
  };
  for (const id of ["claude-code", "codex"]) {
    using agent = settingsOf(id, files);
    assert.throws(() => agent.connect({ project: agent.path }), /turns hooks off/);
  }
});

Deno.test("Codex's trust is recorded and taken out, however its config spells the table of hooks", () => {
  const own = '{ trusted_hash = "sha256:own" }';
  const spellings = [
    `hooks = { state = { own = ${own} } }`,
    `hooks.state = { own = ${own} }`,
    `[hooks]\nstate = { own = ${own} }`,
  ];
  const rest = '[mcp_servers.a]\nhooks = [\n  ["x"], # Mine\n]\n';
  for (const spelling of spellings) {
    const text = `model = "m" # the best\n${spelling}\n${rest}`;
    using codex = settingsOf("codex", { "config.toml": text });
    codex.connect();
    assert.equal(Object.keys(parse(codex.text("config.toml")).hooks.state).length, 3);
    assert.ok(codex.text("config.toml").startsWith('model = "m" # the best\n'));
    assert.ok(codex.text("config.toml").includes(rest));
    codex.remove();
    assert.deepEqual(parse(codex.text("config.toml")), parse(text));
  }
});

Deno.test("a settings file that was there, and empty, is kept by --remove", async () => {
  await using server = await startServer();
  using codex = settingsOf("codex", { "hooks.json": "{}", "config.toml": "" });
  const env = { ...server.env, CODEX_HOME: codex.path, ...NO_AGENTS };
  for (const flags of [[], ["--remove"]]) assert.equal((await holdpoint(["connect", "codex", ...flags], env)).code, 0);
  assert.equal(codex.text("hooks.json"), "{}");
  assert.ok(exists(codex.path, "config.toml"));
});

Deno.test("connect promises nothing for an agent that is missing, too old, or does not list its hooks", async () => {
  await using server = await startServer();
  using codex = settingsOf("codex", {});
  const connectTo = async (script?: string) => {
    if (script) Deno.writeTextFileSync(join(codex.path, "codex"), `#!/bin/sh\n${script}`, { mode: 0o755 });
    const env = { ...server.env, CODEX_HOME: codex.path, PATH: codex.path };
    const { code, stdout, stderr } = await holdpoint(["connect", "codex"], env);
    assert.doesNotMatch(stdout, /will ask/);
    return `${code} ${stdout}${stderr}`;
  };
  assert.match(await connectTo(), /^0 .*Not checked: "codex" is not on the PATH/s);
  assert.match(await connectTo("echo codex-cli 0.99.0"), /^1 .*0.99.0 is too old/s);
  assert.match(await connectTo("echo codex-cli 1.0.0; echo broken >&2"), /^1 .*may run calls unasked.*broken/s);
});

Deno.test("Codex's config keeps its comments, and is as it was after removal", () => {
  const text = '# Mine\nmodel = "m"  # the best\n\n[mcp_servers.a]\nargs = [\n  ["x"],\n]\n';
  using codex = settingsOf("codex", { "config.toml": text });
  codex.connect();
  assert.ok(codex.text("config.toml").startsWith(text));
  const { state } = parse(codex.text("config.toml")).hooks;
  assert.match(state[`${codex.path}/hooks.json:permission_request:0:0`].trusted_hash, /^sha256:[\da-f]{64}$/);
  codex.remove();
  assert.equal(codex.text("config.toml"), text);
});

Deno.test("a hook of the user's that moves up when ours is removed keeps Codex's trust", () => {
  using codex = settingsOf("codex", {});
  codex.connect();
  const key = (group) => `${codex.path}/hooks.json:permission_request:${group}:0`;
  const settings = JSON.parse(codex.text("hooks.json"));
  settings.hooks.PermissionRequest.push(OWN_GROUP);
  writeFiles(codex.path, {
    "hooks.json": JSON.stringify(settings),
    "config.toml": `${codex.text("config.toml")}\n[hooks.state."${key(1)}"]\ntrusted_hash = "sha256:own"\n`,
  });
  codex.remove();
  assert.deepEqual(JSON.parse(codex.text("hooks.json")), { hooks: { PermissionRequest: [OWN_GROUP] } });
  assert.deepEqual(structuredClone(parse(codex.text("config.toml")).hooks.state), {
    [key(0)]: { trusted_hash: "sha256:own" },
  });
});

Deno.test("in a connected agent's shell, no command acts as the admin [long]", async () => {
  await using server = await startServer({ env: { HOLDPOINT_TOKEN: undefined } });
  using folder = tempFolder();
  const env = { ...server.env, CLAUDE_CONFIG_DIR: folder.path, ...NO_AGENTS };
  assert.equal((await holdpoint(["connect", "claude-code"], env)).code, 0);
  for (const args of [["inbox"], ["serve", "--port", "0"], ["acp"], ["connect", "claude-code", "--remove"]]) {
    const { code, stderr } = await holdpoint(args, { ...env, CLAUDECODE: "1" });
    assert.equal(code, 2, args.join(" "));
    assert.match(stderr, /shell belongs to claude-code.*Run this in a terminal of your own/);
  }
  assert.equal((await holdpoint(["inbox"], { ...env, CODEX_THREAD_ID: "of an agent that is not connected" })).code, 0);
});
