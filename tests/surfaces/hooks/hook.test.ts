import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { join } from "node:path";
import { AGENTS } from "../../../src/surfaces/hooks/agents.ts";
import { describeCall } from "../../../src/surfaces/hooks/describe.ts";
import { readInput } from "../../../src/surfaces/hooks/input.ts";
import { outputOf, refusalOf, verdictOf } from "../../../src/surfaces/hooks/verdict.ts";
import { leaveNote, settledNotes } from "../../../src/surfaces/hooks/waiting.ts";
import { tempFolder, writeFiles } from "../../support/files.ts";
import { startProcess } from "../../support/node-project.ts";
import { cleanEnv, holdpointArgs, startServer, TOKEN } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";

const CLAUDE = AGENTS["claude-code"];

const service = shared(async () => {
  const server = await startServer({ process: true });
  const { token } = await server.client.createToken({ name: "hook", scope: "service" });
  const env = { HOLDPOINT_HOME: server.home, HOLDPOINT_URL: server.url, HOLDPOINT_TOKEN: token };
  return { server, env, [Symbol.asyncDispose]: () => server[Symbol.asyncDispose]() };
});

function event(hook_event_name = "PreToolUse", command = `echo ${crypto.randomUUID()}`) {
  return { session_id: "s", cwd: "/project", hook_event_name, tool_name: "Bash", tool_input: { command } };
}

async function startHook(args: string[], input: object | string, env = {}) {
  const options = { env: cleanEnv({ ...(await service()).env, ...env }), stdin: "piped" } as const;
  const hook = startProcess(Deno.execPath(), holdpointArgs(["hook", ...args]), options);
  await new Blob([typeof input === "string" ? input : JSON.stringify(input)]).stream().pipeTo(hook.process.stdin);
  return hook;
}

async function asked({ tool_input: { command } }) {
  const { server } = await service();
  return (await until("the hook has asked", async () => {
    return (await server.client.inbox()).items.find((request) => request.arguments.command === command);
  }))!;
}

async function assertDenies(hook, reason: RegExp) {
  const { code, stdout } = await hook.ended();
  assert.equal(code, 0);
  const { permissionDecision, permissionDecisionReason } = JSON.parse(stdout).hookSpecificOutput;
  assert.equal(permissionDecision, "deny");
  assert.match(permissionDecisionReason, reason);
}

Deno.test("the hook waits through a kill -9 of the server, and prints the person's edit [long]", async () => {
  const { server } = await service();
  const input = event();
  await using hook = await startHook(["claude-code"], input);
  const request = await asked(input);
  assert.partialDeepStrictEqual(request.detail, { command: input.tool_input.command, cwd: "/project" });
  await server.restart();
  await server.client.resolve(request.id, { decision: "allow", arguments: { command: "ls" } });
  assert.deepEqual(JSON.parse((await hook.ended()).stdout), {
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow", updatedInput: { command: "ls" } },
  });
});

Deno.test("input that cannot be read ends the hook with the code that blocks, and a reason", async () => {
  await using hook = await startHook(["codex"], '{"session_id": ');
  const { code, stderr } = await hook.ended();
  assert.equal(code, 2);
  assert.match(stderr, /did not run: the hook's input is not JSON/);
});

Deno.test("with no token of its own the hook denies, and leaves the admin token alone", async () => {
  using home = tempFolder();
  writeFiles(home.path, { token: (await service()).server.env.HOLDPOINT_TOKEN! });
  await using hook = await startHook(["codex"], event(), { HOLDPOINT_HOME: home.path, HOLDPOINT_TOKEN: undefined });
  await assertDenies(hook, /there is no token. Run "holdpoint connect codex"/);
});

Deno.test("a token that the server refuses is a denial", async () => {
  await using hook = await startHook(["codex"], event(), { HOLDPOINT_TOKEN: "revoked" });
  await assertDenies(hook, /does not accept the hook's token/);
});

Deno.test("the hook denies at its time limit", async () => {
  await using hook = await startHook(["codex", "--timeout-seconds", "1"], event());
  await assertDenies(hook, /nobody answered/i);
});

Deno.test("a signal makes the hook withdraw its request and deny", async () => {
  const { server } = await service();
  const input = event();
  await using hook = await startHook(["codex"], input);
  const { id } = await asked(input);
  hook.process.kill("SIGTERM");
  await assertDenies(hook, /stopped by SIGTERM/);
  assert.equal((await server.client.request(id)).status, "cancelled");
});

Deno.test("a later hook withdraws the request of a call that the agent's own dialog allowed", async () => {
  const { server } = await service();
  const input = event("PermissionRequest");
  await using _waiting = await startHook(["claude-code"], input);
  const { id } = await asked(input);
  await until("the hook has left its note", () => globSync(`${server.home}/hooks/waiting/*.${id}`).length);
  await using later = await startHook(["claude-code"], { ...input, hook_event_name: "PostToolUse" });
  assert.deepEqual(await later.ended(), { code: 0, stdout: "", stderr: "" });
  assert.equal((await server.client.request(id)).status, "cancelled");
});

Deno.test("a later event settles only the calls that it shows to be over", () => {
  using home = tempFolder();
  const call = (command) => ({ tool: "Bash", input: { command } });
  const waiting = {
    first: { session: "s", call: call("1") },
    second: { session: "s", call: call("2") },
    subagent: { session: "s", subagent: "a", call: call("1") },
    elsewhere: { session: "t", call: call("1") },
  };
  for (const [id, input] of Object.entries(waiting)) leaveNote(home.path, { event: "PermissionRequest", ...input }, id);
  const settled = (later) => settledNotes(home.path, { session: "s", ...later }).map((it) => it.requestId).sort();
  assert.deepEqual(settled({ event: "PostToolUse", call: call("1") }), ["first"]);
  assert.deepEqual(settled({ event: "Stop" }), ["first", "second"]);
  assert.deepEqual(settled({ event: "SubagentStop", subagent: "a" }), ["subagent"]);
  assert.deepEqual(settled({ event: "SessionEnd" }), ["first", "second", "subagent"]);
});

Deno.test("input that is not an agent's event is refused with its fault", async () => {
  const faults = {
    "": /not JSON/,
    "null": /not a JSON object/,
    "[]": /not a JSON object/,
    '{"session_id": "s"}': /no hook_event_name/,
    '{"hook_event_name": "PreToolUse", "session_id": 7}': /no session_id/,
  };
  for (const [text, fault] of Object.entries(faults)) await assert.rejects(readInput(new Blob([text]).stream()), fault);
});

Deno.test("whatever is not an allow is a denial with a reason", () => {
  const closings = [
    { status: "expired", answer: null },
    { status: "cancelled", answer: { decision: "allow" } },
    { status: "resolved", answer: { decision: "deny", reason: " " } },
    { status: "resolved", answer: {} },
  ];
  for (const closing of closings) {
    const { hookSpecificOutput: output } = outputOf(CLAUDE, "PreToolUse", refusalOf(closing));
    assert.equal(output.permissionDecision, "deny");
    assert.match(output.permissionDecisionReason, /Holdpoint/);
  }
});

Deno.test("an edit that Codex cannot take denies the call, and does not run it as it was", () => {
  const verdict = (command) => verdictOf(AGENTS.codex, "PermissionRequest", { command: "rm a" }, { command });
  assert.equal(verdict("rm b").allow, false);
  assert.match(verdict("rm b").reason, /"rm b"/);
  assert.deepEqual(verdict("rm a"), { allow: true });
});

Deno.test("an edit is shown as a diff of the file, unless its effect is in doubt", async () => {
  using folder = tempFolder();
  writeFiles(folder.path, { "a.txt": "one\ntwo\ntwo\n" });
  const detail = async (input) => {
    const call = { tool: "Edit", input: { file_path: "a.txt", ...input } };
    return (await describeCall(CLAUDE, { event: "PreToolUse", session: "s", cwd: folder.path }, call)).detail;
  };
  const shown = await detail({ old_string: "one", new_string: "$&" });
  assert.equal(shown.path, join(folder.path, "a.txt"));
  assert.match(shown.diff, /^-one\n\+\$&\n two$/m);
  assert.match((await detail({ old_string: "two", new_string: "2", replace_all: true })).diff, /^\+2\n\+2$/m);
  assert.equal((await detail({ old_string: "two", new_string: "2" })).diff, undefined);
  assert.equal((await detail({ old_string: "absent", new_string: "2" })).diff, undefined);
});

Deno.test("a request shows no line of credentials that the agent did not send", async () => {
  using folder = tempFolder();
  const named = [".env", ".env.local", "prod.env", ".npmrc", ".aws/config", "secrets.yaml", "main.tfvars", "tls.key"];
  const plain = Object.fromEntries(named.map((name) => [name, "A=unsent\nDEBUG=0\n"]));
  const telling = {
    "compose.yml": "api_key: unsent0123456789\nDEBUG=0\n",
    "settings.py": 'URL = "postgres://app:unsent@db/app"\nDEBUG=0\n',
  };
  writeFiles(folder.path, { ...plain, ...telling, "tokens.ts": "const token = readToken();\nDEBUG=0\n" });
  Deno.symlinkSync(".env", join(folder.path, "link"));
  const requests = (file_path) =>
    Promise.all([
      { tool: "Edit", input: { file_path, old_string: "DEBUG=0", new_string: "DEBUG=1" } },
      { tool: "Write", input: { file_path, content: "DEBUG=1\n" } },
    ].map((call) => describeCall(CLAUDE, { event: "PreToolUse", session: "s", cwd: folder.path }, call)));
  for (const name of [...named, ...Object.keys(telling), "link"]) {
    for (const request of await requests(name)) assert.doesNotMatch(JSON.stringify(request), /unsent/, name);
  }
  for (const { detail } of await requests("tokens.ts")) assert.match(detail.diff, /readToken/);
});

const PATCH = "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch";
const USES_OF_A_FILE = [
  ["claude-code", { tool_name: "Write", tool_input: { file_path: "a.txt", content: "new\n" } }],
  ["codex", { tool_name: "apply_patch", tool_input: { command: PATCH } }],
  ["codex", { tool_name: "Bash", tool_input: { command: "sh a.txt" } }],
];

for (const [agent, use] of USES_OF_A_FILE) {
  Deno.test(`an allowed ${use.tool_name} is refused if its file changed while it waited`, async () => {
    const { server } = await service();
    using folder = tempFolder();
    writeFiles(folder.path, { "a.txt": "old\n" });
    await using hook = await startHook([agent], { ...event(), ...use, cwd: folder.path });
    const { id } = await until("the hook has asked", async () => {
      return (await server.client.inbox()).items.find(({ tool }) => tool === use.tool_name);
    });
    writeFiles(folder.path, { "a.txt": "the person's work\n" });
    await server.client.resolve(id, { decision: "allow" });
    await assertDenies(hook, /a\.txt changed while it waited/);
    assert.equal((await server.client.request(id)).status, "cancelled");
  });
}

Deno.test("the person edits a command without seeing its secret, and the agent gets the real value", async () => {
  const { server } = await service();
  await using hook = await startHook(["claude-code"], event("PreToolUse", `login ${TOKEN} production`));
  const { id } = await asked(event("PreToolUse", "login [redacted] production"));
  await server.client.resolve(id, { decision: "allow", arguments: { command: "login [redacted] staging" } });
  const { updatedInput } = JSON.parse((await hook.ended()).stdout).hookSpecificOutput;
  assert.deepEqual(updatedInput, { command: `login ${TOKEN} staging` });
});
