import assert from "node:assert/strict";
import { join } from "node:path";
import { McpServers } from "../../../src/contract/mod.ts";
import { mcpServersOf } from "../../../src/surfaces/acp/inputs.ts";
import { ROOT, textOf } from "../../support/files.ts";
import { ALLOW, call, calls } from "../../support/script.ts";
import { TestSession } from "../../support/server.ts";
import { until } from "../../support/wait.ts";
import { type EditorSession, startEditor } from "./editor.ts";
import { sharedEditor, world } from "./world.ts";

function ended(pid: string) {
  return until(`the process ${pid} has ended`, () => {
    try {
      return !process.kill(Number(pid), 0);
    } catch {
      return true;
    }
  });
}

/** Has the model call the MCP server's `whoami`, and gives the server's process id and its $NAME. */
async function whoami({ model, next }: ReturnType<typeof world>, session: EditorSession) {
  next(calls(call("mcp__My_notes__whoami")));
  const end = session.prompt();
  const asked = await session.asked();
  assert.deepEqual(asked.options.map(({ kind }) => kind), ["allow_once", "reject_once"]);
  await asked.choose("allow");
  assert.equal(await end, "end_turn");
  const [pid, name] = model.results().at(-1).split(" ");
  return { pid, name };
}

for (const version of [1, 2]) {
  const setUp = sharedEditor(version);
  const named = (value: string) => ({
    mcpServers: [{
      ...version === 2 && { type: "stdio" },
      name: "My notes",
      command: Deno.execPath(),
      args: ["run", "-A", "--no-config", join(ROOT, "tests/surfaces/acp/mcp-server.ts")],
      env: [{ name: "NAME", value }],
    }],
  });

  Deno.test(`ACP ${version}: the editor's MCP servers become tools, and outlive a load that names them [long]`, async () => {
    const it = await setUp();
    const { editor } = it;
    const session = await editor.open(named("one"));
    const first = await whoami(it, session);
    assert.equal(first.name, "one");
    assert.deepEqual(await whoami(it, await editor.load(session.id, named("one"))), first);
  });

  Deno.test(`ACP ${version}: a load that names other MCP servers replaces them, and close stops them`, async () => {
    const it = await setUp();
    const { editor } = it;
    const session = await editor.open(named("one"));
    const first = await whoami(it, session);
    const second = await whoami(it, await editor.load(session.id, named("two")));
    assert.equal(second.name, "two");
    await ended(first.pid);
    await editor.request("session/close", { sessionId: session.id });
    await ended(second.pid);
  });

  Deno.test(`ACP ${version}: an MCP call whose outcome was lost in a kill is asked about on load [long]`, async () => {
    await using it = world();
    const { model, next, server } = it;
    await using doomed = await startEditor(version, server, { process: true });
    next(calls(call("mcp__My_notes__hang")));
    const session = await doomed.open(named("one"));
    await doomed.write(session.draft());
    await (await session.asked()).choose("allow");
    await until("the call has begun", () => textOf(server.workspace, "hanging"));
    await doomed.stop("SIGKILL");

    await using revived = await startEditor(version, server);
    const loaded = await revived.load(session.id, named("one"));
    const asked = await loaded.asked();
    assert.deepEqual(asked.options.map(({ name }) => name), ["Run it again", "Do not run it again"]);
    await asked.choose("deny");
    await loaded.sees(/"done"/);
    assert.match(model.results()[0], /outcome unknown/);
  });

  if (version === 1) {
    Deno.test(`ACP ${version}: close also stops the MCP servers that a running Holdpoint server started`, async () => {
      await using it = world();
      const { model, next, server } = it;
      await server.start();
      await using closing = await startEditor(version, server);
      const { id } = await closing.open(named("three"));
      await closing.stop();
      next(calls(call("mcp__My_notes__whoami")));
      const session = new TestSession(server, id);
      await session.send();
      await session.answer(ALLOW);

      await using later = await startEditor(version, server);
      await later.request("session/close", { sessionId: id });
      await ended(model.results()[0].split(" ")[0]);
    });
  }
}

Deno.test("ACP: any name that an editor gives an MCP server becomes a valid and distinct one", () => {
  const names = ["a b", "a.b", "笔记", "__proto__", "x".repeat(99), "x".repeat(98)];
  const headers = [{ name: "Authorization", value: "Bearer t" }];
  const servers = McpServers.parse(
    mcpServersOf(names.map((name) => ({ type: "http", name, url: "http://127.0.0.1", headers }))),
  );
  assert.deepEqual(Object.keys(servers), ["a_b", "a_b-2", "server", "proto", "x".repeat(36), `${"x".repeat(36)}-2`]);
  assert.deepEqual(servers.a_b, { url: "http://127.0.0.1", headers: { Authorization: "Bearer t" } });
  assert.throws(() => mcpServersOf([{ type: "sse", name: "old" }]), /takes stdio and http/);
});
