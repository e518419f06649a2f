import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { join } from "node:path";
import { AGENTS } from "../../../src/surfaces/hooks/agents.ts";
import { noteAllowed, takeAllowed } from "../../../src/surfaces/hooks/allowed.ts";
import { handlersFor } from "../../../src/surfaces/hooks/entries.ts";
import { tempFolder } from "../../support/files.ts";
import { startProcess } from "../../support/node-project.ts";
import { cleanEnv, startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { addPerson } from "../../support/team.ts";
import { until } from "../../support/wait.ts";

const POLICY = `
[rules]
allow = ["run_shell(git status)"]
ask = ["run_shell(make *)", "AskUserQuestion", "write_file(notes.txt)"]
deny = [{ match = "write_file(prices/)", reason = "Prices are set elsewhere." }, "read_file(private/)"]

[[approvals]]
match = ["run_shell(git push*)"]
to = ["finance"]
quorum = 2
`;

const useServer = shared(async () => {
  const server = await startServer({ config: POLICY, files: { "prices/a.txt": "1\n", "private/a.txt": "" } });
  const links = { shortcut: "prices", dangling: "prices/new.txt", peek: "private" };
  for (const [name, target] of Object.entries(links)) Deno.symlinkSync(target, join(server.workspace, name));
  return server;
});

/** One session of an agent, whose hooks are the entries that `connect` writes. */
async function session(id = "claude-code", { everyCall = false, env = {} } = {}) {
  const server = await useServer();
  const session_id = crypto.randomUUID();
  const { token } = await server.client.createToken({ name: session_id, scope: "service" });
  const handlers = handlersFor(AGENTS[id], server.home, everyCall);
  const requests = async (status = "all") =>
    (await server.client.inbox({ status })).items.filter(({ metadata }) => metadata.session_id === session_id);
  return {
    server,
    requests,
    asked: () => until("the hook has asked", async () => (await requests("pending"))[0]),
    /** What the hook decides; null if it leaves the call to the agent. */
    async hook(hook_event_name: string, tool_name: string, tool_input: object) {
      const variables = cleanEnv({ HOLDPOINT_URL: server.url, HOLDPOINT_TOKEN: token, ...env });
      await using hook = startProcess("sh", ["-c", handlers[hook_event_name].command], {
        env: variables,
        stdin: "piped",
      });
      const input = { session_id, cwd: server.workspace, hook_event_name, tool_name, tool_input };
      await new Blob([JSON.stringify(input)]).stream().pipeTo(hook.process.stdin);
      const { code, stdout, stderr } = await hook.ended();
      assert.equal(code, 0, stderr);
      return stdout ? JSON.parse(stdout).hookSpecificOutput ?? {} : null;
    },
  };
}

Deno.test("a call that the policy does not name is left to the agent, and nothing is filed", async () => {
  const agent = await session();
  // An allow rule for our own agent is no reason to ask.
  for (const command of ["ls", "git status"]) assert.equal(await agent.hook("PreToolUse", "Bash", { command }), null);
  assert.deepEqual(await agent.requests(), []);
});

Deno.test("a call that an entry names waits for its quorum, and the agent's own prompt asks nobody again", async () => {
  const agent = await session("codex");
  const decided = agent.hook("PreToolUse", "Bash", { command: "git push" });
  const { id } = await agent.asked();
  const vote = async () => (await addPerson(agent.server, ["finance"])).client.resolve(id, { decision: "allow" });
  assert.equal((await vote()).status, "pending");
  await vote();
  assert.deepEqual(await decided, {});
  const prompted = await agent.hook("PermissionRequest", "Bash", { command: "git push", description: "Needs network" });
  assert.deepEqual(prompted.decision, { behavior: "allow" });
  assert.equal((await agent.requests()).length, 1);
});

Deno.test("a yes answers the agent's own prompt only for that call, once, and for a short time", () => {
  using home = tempFolder();
  const input = { event: "PreToolUse", session: "s", cwd: "/a", call: { tool: "Bash", input: { command: "make" } } };
  noteAllowed(home.path, input, "first");
  const call = { tool: "Bash", input: { command: "make all" } };
  for (const other of [{ session: "t" }, { subagent: "a" }, { cwd: "/b" }, { call }]) {
    assert.equal(takeAllowed(home.path, { ...input, ...other }), false);
  }
  assert.deepEqual([takeAllowed(home.path, input), takeAllowed(home.path, input)], [true, false]);
  noteAllowed(home.path, input, "old");
  Deno.utimeSync(globSync(`${home.path}/hooks/allowed/*`)[0], 0, new Date(Date.now() - 61_000));
  assert.equal(takeAllowed(home.path, input), false);
});

Deno.test("a yes to one call does not answer for the next one like it", async () => {
  const agent = await session();
  for (const decision of ["allow", "deny"]) {
    const decided = agent.hook("PreToolUse", "Bash", { command: "make all" });
    await agent.server.client.resolve((await agent.asked()).id, { decision });
    assert.equal((await decided).permissionDecision, decision);
  }
  const prompted = agent.hook("PermissionRequest", "Bash", { command: "make all" });
  await agent.server.client.resolve((await agent.asked()).id, { decision: "deny" });
  assert.equal((await prompted).decision.behavior, "deny");
});

Deno.test("a deny rule refuses a write with its reason, also through a link", async () => {
  const agent = await session();
  const calls = [
    ["Write", { file_path: "prices/a.txt", content: "2\n" }],
    ["Write", { file_path: "dangling", content: "2\n" }],
    ["NotebookEdit", { notebook_path: "shortcut/a.ipynb", new_source: "" }],
    ["apply_patch", { command: "*** Begin Patch\n*** Delete File: b\n*** Delete File: shortcut/a.txt\n*** End Patch" }],
  ];
  for (const [tool, input] of calls) {
    const decided = await agent.hook("PreToolUse", tool, input);
    assert.match(decided?.permissionDecisionReason ?? "", /write_file\(prices\/\).*Prices are set elsewhere/, tool);
  }
});

Deno.test("an edit that turns a write to a file behind a link is not handed to the agent", async () => {
  const agent = await session();
  const decided = agent.hook("PreToolUse", "Write", { file_path: "notes.txt", content: "2\n" });
  const edit = { file_path: "shortcut/a.txt", content: "2\n" };
  await agent.server.client.resolve((await agent.asked()).id, { decision: "allow", arguments: edit });
  assert.match((await decided).permissionDecisionReason, /wants this input instead/);
});

Deno.test("asked about every call, the hook leaves out a read unless the policy names it", async () => {
  const agent = await session("claude-code", { everyCall: true });
  const read = (file_path) => agent.hook("PreToolUse", "Read", { file_path });
  assert.equal(await read("shortcut/a.txt"), null);
  for (const path of ["private/a.txt", "peek/a.txt"]) {
    assert.equal((await read(path))?.permissionDecision, "deny", path);
  }
});

Deno.test("a yes to a dialog that the policy names leaves the dialog to the person", async () => {
  const agent = await session();
  const decided = agent.hook("PreToolUse", "AskUserQuestion", { questions: [] });
  await agent.server.client.resolve((await agent.asked()).id, { decision: "allow" });
  assert.equal(await decided, null);
});

Deno.test("with no server running, even a read is denied, and the reason says what to do [long]", async () => {
  const agent = await session("claude-code", { env: { HOLDPOINT_URL: undefined } });
  await agent.server.close();
  try {
    const { permissionDecisionReason } = await agent.hook("PreToolUse", "Read", { file_path: "a.txt" });
    assert.match(permissionDecisionReason, /not reached within 2 seconds.*holdpoint serve.*--remove/);
  } finally {
    await agent.server.start();
  }
});

Deno.test("the entry for after a call withdraws a request that still waits", async () => {
  const agent = await session();
  const prompted = agent.hook("PermissionRequest", "Bash", { command: "ls" });
  const { id } = await agent.asked();
  await until("the hook has left its note", () => globSync(`${agent.server.home}/hooks/waiting/*.${id}`).length);
  assert.equal(await agent.hook("PostToolUse", "Bash", { command: "ls" }), null);
  assert.match((await prompted).decision.message, /withdrawn/);
});
