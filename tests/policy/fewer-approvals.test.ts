import assert from "node:assert/strict";
import { exists, textOf } from "../support/files.ts";
import { findProgram, testNeeding } from "../support/needs.ts";
import { ALLOW, call, calls, say, shell } from "../support/script.ts";
import { holdpoint, startServer, TOKEN } from "../support/server.ts";
import { shared } from "../support/shared.ts";

const CONFIG = `[rules]
ask = ["run_shell(git commit *)"]
deny = ["run_shell(sudo *)"]`;
const sharedServer = shared(() => startServer({ config: CONFIG }));
const put = (path) => call("write_file", { path, content: "x" });
const waitingCommands = ({ open_requests }) => open_requests.map((it) => it.arguments.command ?? it.title);
const deciders = async (session) => (await session.calls()).map(({ decisions }) => decisions[0]?.by.name);
const withPattern = (pattern) => ({ ...ALLOW, scope: "session", pattern });

testNeeding("bubblewrap", findProgram("bwrap"))(
  "mode sandboxed runs edits and confined commands, and asks the rest",
  async () => {
    const server = await sharedServer();
    const asking = [shell("git commit -m x"), put("AGENTS.md")];
    const script = [calls(put("a.txt"), shell("cp a.txt b.txt"), put("../outside.txt")), calls(...asking)];
    const session = await server.session(script, { approval_mode: "sandboxed" });
    assert.deepEqual((await session.prompt()).open_requests.map((it) => it.tool), asking.map((it) => it.name));
    assert.equal(textOf(server.workspace, "b.txt"), "x");
    assert.deepEqual((await deciders(session)).slice(0, 3), ["sandboxed", "sandboxed", "folders"]);
  },
);

Deno.test("without a sandbox, mode sandboxed asks about commands", async () => {
  await using server = await startServer({ config: 'sandbox = "off"\napproval_mode = "sandboxed"' });
  const session = await server.session([calls(put("a.txt")), calls(shell("touch b.txt"))]);
  const [request] = (await session.prompt()).open_requests;
  assert.deepEqual(request.detail.patterns, ["touch *"]);
  assert.deepEqual([exists(server.workspace, "a.txt"), exists(server.workspace, "b.txt")], [true, false]);
});

Deno.test("a granted pattern settles what waits, covers later commands, and survives a restart", async () => {
  await using server = await startServer({ kills: 1 });
  const uncovered = ["git status && touch x", "git status > x", "git statusx", "git status $(touch x)"];
  const session = await server.session([
    calls(...["git status -s", "git status"].map(shell)),
    say("done"),
    calls(...["git status -b; git status", ...uncovered].map(shell)),
  ]);
  assert.deepEqual((await session.prompt()).open_requests[0].detail.patterns, ["git status *"]);
  assert.equal((await session.answer(withPattern("git status *"))).status, "completed");
  await server.restart();
  assert.deepEqual(waitingCommands(await session.prompt()), uncovered);
  assert.deepEqual((await deciders(session)).slice(0, 3), ["admin", "grant", "grant"]);
  const { items } = (await server.http("GET", `${session.path}/grants`)).json;
  assert.deepEqual(items.map((it) => it.description), ["Run commands like git status *"]);
});

Deno.test("only an offered pattern can be picked, and an ask rule offers none", async () => {
  const server = await sharedServer();
  const session = await server.session([calls(shell("git log"), shell("git commit -m x"))]);
  const [log, commit] = (await session.prompt()).open_requests;
  assert.deepEqual(commit.detail.patterns, []);
  const refusals = [
    [log, withPattern("*"), /must be one of \["git log \*"\]/],
    [log, { ...ALLOW, pattern: "git log *" }, /scope "session"/],
    [log, { ...withPattern("git log *"), decision: "deny" }, /with a denial/],
    [commit, withPattern("git commit *"), /offers none/],
  ];
  for (const [{ id }, answer, why] of refusals) {
    const { status, json } = await server.http("POST", `/v1/inbox/${id}/resolve`, answer);
    assert.equal(status, 422);
    assert.match(json.detail, why);
  }
  assert.equal((await session.settled()).open_requests.length, 2);
});

Deno.test("a session's rules join the server's, whose deny and ask rules win", async () => {
  const server = await sharedServer();
  const rules = { allow: ["run_shell"], ask: ["run_shell(echo ask)"], deny: ["run_shell(echo deny)"] };
  const commands = ["echo run", "true && echo deny", "sudo true", "echo ask", "git commit -m x"];
  const session = await server.session([calls(...commands.map(shell))], { rules });
  assert.deepEqual(waitingCommands(await session.prompt()), commands.slice(3));
  assert.deepEqual((await deciders(session)).slice(0, 3), [
    "allow run_shell",
    "deny run_shell(echo deny)",
    "deny run_shell(sudo *)",
  ]);
  const other = await server.session([calls(shell("echo run"))]);
  assert.equal((await other.prompt()).status, "waiting");
});

Deno.test("a PATCH replaces the lists that it names, and a new deny rule stops a waiting call", async () => {
  const server = await sharedServer();
  const session = await server.session([calls(put("patched.txt")), say("done")], { rules: { allow: ["web_fetch"] } });
  await session.prompt();
  const patch = async (rules) => (await server.http("PATCH", session.path, { rules })).json.rules;
  assert.deepEqual(await patch({ deny: [" write_file "] }), { allow: ["web_fetch"], ask: [], deny: ["write_file"] });
  await session.answer(ALLOW);
  assert.ok(!exists(server.workspace, "patched.txt"));
  assert.deepEqual(await patch(null), { allow: [], ask: [], deny: [] });
});

Deno.test("a session's rule that could never match is refused by name", async () => {
  const server = await sharedServer();
  const session = await server.session([]);
  const refusals = [
    [{ deny: ["run_shell", "sh(rm *)"] }, /rules\.deny.*1.*try run_shell/],
    [{ ask: [{ match: "refund", when: "amount > 5" }] }, /rules\.ask\[0\]\.when.*args\.amount/],
    [{ allow: ["run_shell(npm\u00a0test)"] }, /not a plain space/],
    [{ denny: [] }, /denny/],
    [{ allow: Array(2000).fill("read_file") }, /limit of 16000/],
  ];
  for (const [rules, why] of refusals) {
    for (const [method, path] of [["POST", "/v1/sessions"], ["PATCH", session.path]]) {
      const { status, json } = await server.http(method, path, { rules });
      assert.equal(status, 422);
      assert.match(json.detail, why);
    }
  }
});

Deno.test("the terminal gives a run its allow rules, and picks a pattern", async () => {
  const server = await sharedServer();
  const env = { HOLDPOINT_HOME: server.home, HOLDPOINT_TOKEN: TOKEN };
  const script = `${server.workspace}/script.json`;
  Deno.writeTextFileSync(script, JSON.stringify([calls(shell("touch allowed"), shell("mkdir refused")), say("done")]));
  await holdpoint(["run", "--scripted", script, "--allow", "run_shell(touch *)", "go"], env, server.workspace);
  assert.deepEqual([exists(server.workspace, "allowed"), exists(server.workspace, "refused")], [true, false]);

  const session = await server.session([calls(shell("git log -1")), say("done")]);
  const [{ id }] = (await session.prompt()).open_requests;
  const { stdout } = await holdpoint(["inbox", "allow", id, "--pattern", "git log *", "--server", server.url], env);
  assert.match(stdout, /allowed git log \* for the session/);
});
