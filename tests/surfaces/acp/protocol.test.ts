import assert from "node:assert/strict";
import { join } from "node:path";
import { serverAt } from "../../../src/config/server.ts";
import { exists, tempFolder, writeFiles } from "../../support/files.ts";
import { holdpoint, TestServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { sessionIds, startEditor, TestEditor, text } from "./editor.ts";

/** An empty state folder: no settings, no model and no token. */
const emptyPlace = () => new TestServer({ env: { HOLDPOINT_TOKEN: undefined } });

for (const version of [1, 2]) {
  const setUp = shared(async () => {
    await using stack = new AsyncDisposableStack();
    const place = stack.use(emptyPlace());
    const editor = stack.use(await startEditor(version, place));
    return Object.assign(stack.move(), { place, editor, cwd: place.workspace });
  });

  Deno.test(`ACP ${version}: malformed lines get errors at any time, and the connection lives`, async () => {
    await using place = emptyPlace();
    await using editor = new TestEditor(version, place);
    const garbage = ["{not json\n", "\n", "[]\n", "42\n", '"text"\r\n', "\0\xff\n"];
    await editor.write(...garbage);
    assert.equal((await editor.send("session/list", {})).error.code, -32600);
    await editor.initialize();
    await editor.write(...garbage, { id: 999, result: {} }, { method: "session/cancel", params: { sessionId: "x" } });
    assert.equal((await editor.send("session/fly", {})).error.code, -32601);
    assert.equal((await editor.send("session/new", { cwd: 7 })).error.code, -32602);
    const codes = editor.messages.filter(({ id }) => id === null).map(({ error }) => error.code);
    assert.deepEqual(codes, Array(2).fill([-32700, -32600, -32600, -32600, -32700]).flat());

    const split = editor.draft("session/list", {});
    const line = JSON.stringify({ jsonrpc: "2.0", ...split });
    await editor.write(line.slice(0, 20));
    await editor.write(`${line.slice(20)}\r\n`);
    assert.deepEqual((await editor.replyTo(split)).result, { sessions: [] });
  });

  Deno.test(`ACP ${version}: initialize gives the agent's name and capabilities`, async () => {
    const { editor } = await setUp();
    const { protocolVersion, agentInfo, agentCapabilities, info, capabilities } = editor.initialized;
    assert.equal(protocolVersion, version);
    assert.equal((agentInfo ?? info).name, "holdpoint");
    if (version === 2) return assert.deepEqual(capabilities.session.prompt, { image: {}, embeddedContext: {} });
    assert.equal(agentCapabilities.loadSession, true);
    assert.deepEqual(agentCapabilities.promptCapabilities, { image: true, embeddedContext: true });
    assert.deepEqual(Object.keys(agentCapabilities.sessionCapabilities), ["list", "resume", "close", "delete"]);
  });

  Deno.test(`ACP ${version}: a second initialize does not change the version`, async () => {
    const { editor } = await setUp();
    const info = { name: "test", version: "1" };
    const { result, error } = await editor.send("initialize", { protocolVersion: 3 - version, info });
    assert.ok(error || result.protocolVersion === version);
  });

  if (version === 1) {
    Deno.test(`ACP ${version}: a new session lists its modes, and starts in build`, async () => {
      const { editor } = await setUp();
      const session = await editor.open();
      const { currentModeId, availableModes } = session.opened.modes;
      assert.equal(currentModeId, "build");
      assert.deepEqual(availableModes.map(({ id }) => id), [
        "build",
        "plan",
        "auto-approve",
        "bypass-approvals",
        "sandboxed",
      ]);
    });
  }

  Deno.test(`ACP ${version}: a session needs no model until its first prompt, which says what to set`, async () => {
    const { place, editor } = await setUp();
    const session = await editor.open();
    assert.match((await session.prompt()).message, /model = "provider\/name" in config.toml/);
    assert.equal((await session.set("model", "demo")).error, undefined);
    assert.ok(!exists(place.home, "token"));
  });

  Deno.test(`ACP ${version}: an unknown session id is an error that names it`, async () => {
    const { editor, cwd } = await setUp();
    for (const sessionId of ["ses_made_up", "", "..", "a/b?c"]) {
      const { error } = await editor.send(...editor.loading(sessionId));
      assert.deepEqual({ code: error.code, data: error.data }, { code: -32002, data: { sessionId } });
      assert.equal((await editor.send("session/resume", { sessionId, cwd })).error.code, -32002);
      assert.equal((await editor.send("session/prompt", { sessionId, prompt: text("go") })).error.code, -32002);
    }
  });

  Deno.test(`ACP ${version}: a relative cwd and a missing folder are errors`, async () => {
    const { editor, cwd } = await setUp();
    const { id } = await editor.open();
    for (
      const request of [editor.loading(id, { cwd: "." }), ["session/new", { cwd: "src", mcpServers: [] }]] as const
    ) {
      assert.equal((await editor.send(...request)).error.code, -32602);
    }
    const missing = await editor.send("session/new", { cwd: join(cwd, "nowhere"), mcpServers: [] });
    assert.match(missing.error.message, /nowhere does not exist/);
  });

  if (version === 2) {
    Deno.test(`ACP ${version}: an unknown point to replay from is an error`, async () => {
      const { editor } = await setUp();
      const { id } = await editor.open();
      assert.equal((await editor.send(...editor.loading(id, { replayFrom: { type: "_later" } }))).error.code, -32602);
    });
  }

  Deno.test(`ACP ${version}: sessions are listed from their creation, by folder and in pages [long]`, async () => {
    const { editor, cwd } = await setUp();
    const [real, link] = [join(cwd, "real"), join(cwd, "link")];
    Deno.mkdirSync(real);
    Deno.symlinkSync(real, link);
    const { id } = await editor.open({ cwd: link });
    await Promise.all(Array.from({ length: 100 }, () => editor.open()));
    const first = await editor.request("session/list", {});
    assert.equal(sessionIds(await editor.request("session/list", { cursor: first.nextCursor }))[0], id);
    const { sessions } = await editor.request("session/list", { cwd: link });
    assert.deepEqual(sessions.map((it) => ({ sessionId: it.sessionId, cwd: it.cwd })), [{ sessionId: id, cwd: link }]);
    assert.equal((await editor.send("session/list", { cursor: "?" })).error.code, -32602);
  });

  Deno.test(`ACP ${version}: requests that came before the end of stdin are answered [long]`, async () => {
    await using place = emptyPlace();
    await using editor = await startEditor(version, place, { process: true });
    const cwd = place.workspace;
    const last = editor.draft("session/new", { cwd, mcpServers: [] });
    await editor.write(last);
    assert.equal((await editor.stop()).code, 0);
    assert.match((await editor.replyTo(last)).result.sessionId, /^ses_/);
  });
}

Deno.test("ACP: --server takes an address as it is pasted, and the state folder's token stays on this machine", () => {
  using home = tempFolder();
  writeFiles(home.path, { token: "ours\n" });
  const env = { HOLDPOINT_HOME: home.path };
  for (const address of ["127.0.0.1:4747", " http://127.0.0.1:4747/ ", "http://127.0.0.1:4747/#token=x"]) {
    assert.deepEqual(serverAt(address, env), { url: "http://127.0.0.1:4747", token: "ours" });
  }
  assert.throws(() => serverAt("https://elsewhere.test", env), /Set HOLDPOINT_TOKEN/);
  assert.equal(serverAt("https://elsewhere.test", { ...env, HOLDPOINT_TOKEN: "theirs" }).token, "theirs");
});

Deno.test("ACP: settings that cannot work are explained on stderr [long]", async () => {
  await using place = new TestServer({ config: "modle = 1", env: { HOLDPOINT_TOKEN: undefined } });
  for (
    const [args, why] of [
      [[], /modle/],
      [["--server", "ftp://127.0.0.1"], /--server must be a URL/],
      [["--server", "ftp://127.0.0.1", "--db", "file:x"], /--db cannot be used with --server/],
    ] as const
  ) {
    const { code, stdout, stderr } = await holdpoint(["acp", ...args], place.env);
    assert.equal(code, 2);
    assert.equal(stdout, "");
    assert.match(stderr, why);
  }
});
