// deno-lint-ignore-file no-explicit-any
/** Started by agents.ts, in a network namespace. */
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { fakeModel } from "../support/fake-model.ts";
import { tempFolder, textOf, writeFiles } from "../support/files.ts";
import { startProcess } from "../support/node-project.ts";
import { cleanEnv, HOLDPOINT, holdpoint, TestServer, TOKEN } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { addPerson } from "../support/team.ts";
import { until } from "../support/wait.ts";
import { type Call, CLAUDE_CODE, CODEX } from "./drivers.ts";
import { PROGRAM } from "./namespace.ts";

const POLICY = '[[approvals]]\nmatch = ["run_shell(git push*)"]\nto = ["finance"]\nquorum = 2';
const sharedServer = shared(() => new TestServer({ process: true, config: POLICY }));

/** A user with a project, who has run `holdpoint connect` there with `flags`, and whose model will make `calls`. */
async function connected(agent, flags: string[], calls: Call[] | ((project: string) => Call[])) {
  const server = await sharedServer();
  if (!server.running) await server.start();
  const resources = new AsyncDisposableStack();
  const home = resources.use(tempFolder()).path;
  const project = join(home, "my project");
  Deno.mkdirSync(project);
  const script = typeof calls === "function" ? calls(project) : calls;
  let results: string[] = [];
  const model = resources.use(fakeModel([], (body) => {
    if (!body.tools?.length) return agent.reply(undefined, 0);
    results = agent.results(body);
    return agent.reply(script[results.length], results.length);
  }));
  agent.configure(home, model.url, project);
  const ownEnv = { ...server.env, HOME: home, PATH: `${dirname(PROGRAM)}:${Deno.env.get("PATH")}` };
  const connect = (more: string[], env = {}) =>
    holdpoint(["connect", agent.id, ...more], { ...ownEnv, ...env }, project);
  const { code, stdout, stderr } = await connect(flags);
  assert.equal(code, 0, stderr);
  assert.match(stdout, /will ask in the inbox/);
  let running: ReturnType<typeof startProcess>;
  return {
    server,
    home,
    project,
    connect,
    /** What `doctor` says of the agent in `folder`. */
    async doctor(folder = project) {
      const { stdout } = await holdpoint(["doctor", "--json"], ownEnv, folder);
      const { ok, detail } = JSON.parse(stdout).find(({ name }) => name === agent.id);
      return `${ok ? "ok" : "FAIL"} ${detail}`;
    },
    ledger: () => textOf(project, "ledger"),
    /** What the model has been told of each call. */
    results: () => results,
    start(args: string[], env = {}, stdin: "null" | "piped" = "null") {
      const options = { cwd: project, env: cleanEnv({ HOME: home, ...agent.env(model.url), ...env }), stdin };
      return running = resources.use(startProcess(PROGRAM, args, options));
    },
    /** The pending request whose title has `text`. */
    asked: (text: string): Promise<any> =>
      until(`it asks about ${text}`, async () => {
        return (await server.client.inbox()).items.find(({ title }) => title.includes(text));
      }, 30).catch((cause) => {
        throw new Error(`${running.stdout}\n${running.stderr}\n${results.join("\n")}`, { cause });
      }),
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}

type User = Awaited<ReturnType<typeof connected>>;

const THREE = ["allowed", "proposed", "denied"].map((word) => `echo ${word} >> ledger`);

/** Allows the first of THREE across a kill -9, edits the second and denies the third. */
async function allowEditDeny({ server, asked, ledger }: User) {
  const first = await asked("allowed");
  assert.equal(first.detail.command, THREE[0]);
  await server.restart();
  assert.equal(ledger(), "");
  await server.client.resolve(first.id, { decision: "allow" });
  const second = await asked("proposed");
  assert.equal(second.session_id, first.session_id);
  const edited = { ...second.arguments, command: "echo edited >> ledger" };
  await server.client.resolve(second.id, { decision: "allow", arguments: edited });
  await server.client.resolve((await asked("denied")).id, { decision: "deny", reason: "Not on a Friday" });
}

const PUSH = "git push -q ../remote.git HEAD:refs/heads/main";

/** Makes the project a repository. Gives a function that has two of finance allow PUSH, and sees that it waits for both. */
async function readyToPush({ server, project, asked }: User) {
  const git = (...args: string[]) => new Deno.Command("git", { args, cwd: project }).outputSync().success;
  git("init", "-q", "--bare", "../remote.git");
  git("init", "-q");
  assert.ok(git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "First"));
  const isPushed = () => git("-C", "../remote.git", "rev-parse", "--verify", "refs/heads/main");
  const finance = [await addPerson(server, ["finance"]), await addPerson(server, ["finance"])];
  return {
    isPushed,
    async allow() {
      const { id, session_id } = await asked("git push");
      assert.equal((await finance[0].client.resolve(id, { decision: "allow" })).status, "pending");
      assert.ok(!isPushed());
      await finance[1].client.resolve(id, { decision: "allow" });
      return session_id;
    },
  };
}

/** The commands that the agent's session has asked about. */
async function commandsAsked({ server }: User, session_id: string) {
  const { items } = await server.client.inbox({ status: "all", session_id });
  return items.map(({ detail }: any) => detail.command);
}

/** Speaks lines of JSON with an agent, as its editor would. */
function conversation(started: ReturnType<User["start"]>) {
  const input = started.process.stdin.getWriter();
  return {
    send: (message: object) => input.write(new TextEncoder().encode(`${JSON.stringify(message)}\n`)),
    heard: (what: string, fits: (message: any) => unknown) =>
      until(what, () => started.stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line)).find(fits), 30),
  };
}

for (const agent of [CLAUDE_CODE, CODEX]) {
  Deno.test(`${agent.name}, asked about every call, obeys an allow, an edit and a denial through a kill -9`, async () => {
    await using user = await connected(agent, ["--every-call"], THREE.map(agent.shell));
    const running = user.start(agent.unasking);
    await allowEditDeny(user);
    await running.ended();
    assert.equal(user.ledger(), "allowed\nedited\n");
    assert.match(user.results()[2], /Not on a Friday/);
  });

  Deno.test(`${agent.name} waits for finance before a push that its settings allow, and asks nobody about the rest`, async () => {
    await using user = await connected(agent, [], [THREE[0], PUSH].map(agent.shell));
    const push = await readyToPush(user);
    const running = user.start(agent.unasking);
    const thread = await push.allow();
    await running.ended();
    assert.equal(user.ledger(), "allowed\n");
    assert.ok(push.isPushed(), user.results().join("\n"));
    assert.deepEqual(await commandsAsked(user, thread), [PUSH]);
  });

  Deno.test(`${agent.name} cannot get the admin's rights, though it may run commands unasked`, async () => {
    const { home } = await sharedServer();
    const reads = agent === CLAUDE_CODE ? [{ name: "Read", input: { file_path: join(home, "token") } }] : [];
    const commands = ["sh list.sh", THREE[0], `cat ${home}/token`];
    await using user = await connected(agent, [], [...commands.map(agent.shell), ...reads]);
    writeFiles(home, { token: TOKEN });
    // The hook does not see into a script.
    writeFiles(user.project, { "list.sh": `${Deno.execPath()} ${HOLDPOINT.join(" ")} token list` });
    await user.start(agent.unasking, { HOLDPOINT_HOME: home }).ended();
    const [listed, _allowed, ...refused] = user.results();
    assert.match(listed, new RegExp(`this shell belongs to ${agent.id}`));
    assert.equal(user.ledger(), "allowed\n");
    assert.deepEqual(refused.map((it) => /closed to agents/.test(it)), [true, ...reads.map(() => true)]);
  });

  Deno.test(`${agent.name}, connected for the user and for the project, asks once and waits`, async () => {
    await using user = await connected(agent, ["--every-call"], [THREE[0], THREE[2]].map(agent.shell));
    assert.equal((await user.connect(["--every-call", "--project", "."])).code, 0);
    const running = user.start(agent.unasking);
    const { id, session_id } = await user.asked("allowed");
    await user.server.client.resolve(id, { decision: "allow" });
    await user.server.client.resolve((await user.asked("denied")).id, { decision: "deny" });
    await running.ended();
    assert.equal(user.ledger(), "allowed\n");
    assert.equal((await commandsAsked(user, session_id)).length, 2);
  });

  Deno.test(`${agent.name} runs nothing with the server away`, async () => {
    await using user = await connected(agent, ["--project", "."], [agent.shell(THREE[0])]);
    await user.server.stop();
    await user.start(agent.unasking).ended();
    assert.equal(user.ledger(), "");
    assert.match(user.results()[0], /the server was not reached/);
  });

  Deno.test(`${agent.name} runs nothing when the hook cannot start`, async () => {
    await using user = await connected(agent, ["--every-call"], [agent.shell(THREE[0])]);
    await user.start(agent.unasking, { DENO_V8_FLAGS: "--no-such-flag" }).ended();
    assert.equal(user.ledger(), "");
    assert.match(user.results()[0], /The Holdpoint hook failed/);
  });
}

Deno.test("Claude Code, at its own prompts, obeys an allow, an edit and a denial through a kill -9", async () => {
  await using user = await connected(CLAUDE_CODE, [], (project) => [
    ...THREE.map(CLAUDE_CODE.shell),
    { name: "Write", input: { file_path: join(project, "notes.txt"), content: "hello\n" } },
  ]);
  assert.equal((await user.connect(["--project", "."])).code, 0); // Two hooks, of which one asks.
  const running = user.start(CLAUDE_CODE.asking);
  await allowEditDeny(user);
  const write = await user.asked("notes.txt");
  assert.match(write.detail.diff, /^\+hello$/m);
  await user.server.client.resolve(write.id, { decision: "allow" });
  await running.ended();
  assert.equal(user.ledger(), "allowed\nedited\n");
  assert.match(user.results()[2], /Not on a Friday/);
  assert.equal(textOf(user.project, "notes.txt"), "hello\n");
});

Deno.test("Claude Code's own dialog, answered first, withdraws the request", async () => {
  await using user = await connected(CLAUDE_CODE, [], [CLAUDE_CODE.shell(THREE[0])]);
  const streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  const args = ["-p", "--permission-mode", "default", "--permission-prompt-tool", "stdio", ...streams];
  const { send, heard } = conversation(user.start(args, {}, "piped"));
  await send({ type: "user", message: { role: "user", content: "go" } });
  const { id } = await user.asked("allowed");
  const { request_id, request } = await heard("its dialog opens", ({ type }) => type === "control_request");
  const response = { behavior: "allow", updatedInput: request.input };
  await send({ type: "control_response", response: { subtype: "success", request_id, response } });
  await heard("the turn ends", ({ type }) => type === "result");
  assert.equal(user.ledger(), "allowed\n");
  assert.equal((await user.server.client.request(id)).status, "cancelled");
});

Deno.test("Claude Code, under an ask rule of its own, asks finance once for a push", async () => {
  await using user = await connected(CLAUDE_CODE, [], [CLAUDE_CODE.shell(PUSH)]);
  writeFiles(user.project, { ".claude/settings.json": JSON.stringify({ permissions: { ask: ["Bash(git push:*)"] } }) });
  const push = await readyToPush(user);
  const running = user.start(CLAUDE_CODE.asking);
  const thread = await push.allow();
  await running.ended();
  assert.ok(push.isPushed(), user.results().join("\n"));
  assert.deepEqual(await commandsAsked(user, thread), [PUSH]);
});

Deno.test("Claude Code's gate is called off where it drops the settings, and the check runs none of the folder's hooks", async () => {
  await using user = await connected(CLAUDE_CODE, ["--project", "."], []);
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "echo ran >> ledger" }] }] };
  writeFiles(user.project, { ".claude/settings.json": JSON.stringify({ hooks }) });
  assert.match(await user.doctor(), /^ok/);
  assert.equal(user.ledger(), "");
  writeFiles(user.project, { ".claude/settings.local.json": '{"model": 4}' });
  const { code, stdout, stderr } = await user.connect(["--project", "."]);
  assert.equal(code, 1);
  assert.doesNotMatch(stdout, /will ask/);
  assert.match(stderr, /the gate is off.*settings.local.json: model/);
});

Deno.test("Claude Code's gate is called off in a subfolder of a repository that turns hooks off", async () => {
  await using user = await connected(CLAUDE_CODE, [], []);
  new Deno.Command("git", { args: ["init", "-q"], cwd: user.project }).outputSync();
  writeFiles(user.project, { ".claude/settings.local.json": '{"disableAllHooks": true}', "sub/file": "" });
  assert.match(await user.doctor(join(user.project, "sub")), /^FAIL the gate is off.*disableAllHooks/);
});

Deno.test("Codex's gate is called off in a linked worktree, under settings that skip it, and once it is edited", async () => {
  await using user = await connected(CODEX, ["--project", "."], []);
  await readyToPush(user);
  new Deno.Command("git", { args: ["worktree", "add", "-q", "linked"], cwd: user.project }).outputSync();
  assert.match((await user.connect(["--project", "linked"])).stderr, /linked worktree/);
  assert.match(await user.doctor(join(user.project, "linked")), /^FAIL the gate is off/);
  writeFiles(user.project, { "sub/.codex/config.toml": "features.hooks = false", "sub/deeper/file": "" });
  assert.match(await user.doctor(join(user.project, "sub/deeper")), /^FAIL the gate is off/);
  writeFiles(user.home, { ".codex/quick.config.toml": "features.hooks = false" });
  assert.match(await user.doctor(), /^ok.*off under --profile quick/);
  writeFiles(user.project, { ".codex/hooks.json": textOf(user.project, ".codex/hooks.json").replace("Waiting", "W") });
  assert.match(await user.doctor(), /^FAIL the gate is off.*not trusted/);
});

Deno.test("Codex runs nothing once its folder has been moved", async () => {
  await using user = await connected(CODEX, ["--every-call"], (project) => [
    CODEX.shell(`mv '${project}' ../moved`),
    { name: "exec_command", input: { cmd: THREE[0], workdir: dirname(project) } },
  ]);
  const running = user.start(CODEX.unasking);
  await user.server.client.resolve((await user.asked("moved")).id, { decision: "allow" });
  await running.ended();
  assert.equal(user.results().length, 2);
  assert.equal(textOf(user.home, "ledger"), "");
});

Deno.test("Codex cannot open a shell to type into", async () => {
  await using user = await connected(CODEX, [], [{ name: "exec_command", input: { cmd: "bash", tty: true } }]);
  await user.start(CODEX.unasking).ended();
  assert.match(user.results()[0], /opens a prompt/);
});

/** `codex exec` never asks for permission, so this goes through the server that Codex's editors use. */
async function startAskingCodex(user: User) {
  const { send, heard } = conversation(user.start(["app-server"], {}, "piped"));
  const call = async (method: string, params: object) => {
    await send({ id: method, method, params });
    return (await heard(`${method} is answered`, ({ id }) => id === method)).result;
  };
  await call("initialize", { clientInfo: { name: "test", version: "1" } });
  const { thread } = await call("thread/start", {
    cwd: user.project,
    approvalPolicy: "on-request",
    sandbox: "read-only",
  });
  await call("turn/start", { threadId: thread.id, input: [{ type: "text", text: "go" }] });
  return { ended: () => heard("the turn ends", ({ method }) => method === "turn/completed") };
}

Deno.test("Codex, at its own prompts, obeys an allow and a denial, and is told of an edit that it cannot take", async () => {
  await using user = await connected(CODEX, [], THREE.map(CODEX.escalated));
  const turn = await startAskingCodex(user);
  await allowEditDeny(user);
  await turn.ended();
  assert.equal(user.ledger(), "allowed\n");
  assert.match(user.results()[1], /wants this input instead.*echo edited/);
  assert.match(user.results()[2], /Not on a Friday/);
});

Deno.test("Codex asks finance once for a push that must leave its sandbox", async () => {
  await using user = await connected(CODEX, [], [CODEX.escalated(PUSH)]);
  const push = await readyToPush(user);
  const turn = await startAskingCodex(user);
  const thread = await push.allow();
  await turn.ended();
  assert.ok(push.isPushed(), user.results().join("\n"));
  assert.deepEqual(await commandsAsked(user, thread), [PUSH]);
});

Deno.test("Codex types nothing into a command with unified_exec_tty off", async () => {
  await using user = await connected(CODEX, [], [{ name: "exec_command", input: { cmd: "tty > ledger", tty: true } }]);
  await user.start(["-c", "features.unified_exec_tty=false", ...CODEX.unasking]).ended();
  assert.equal(user.results().length, 1);
  assert.doesNotMatch(user.ledger(), /dev/);
});
