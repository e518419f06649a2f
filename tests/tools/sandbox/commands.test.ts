import assert from "node:assert/strict";
import { join } from "node:path";
import { exists, tempFolder, textOf, writeFiles } from "../../support/files.ts";
import { findProgram, testNeeding } from "../../support/needs.ts";
import { BYPASS, commands, ran } from "../../support/outside.ts";
import { calls, say, shell } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";

const test = testNeeding("bubblewrap, git, npm and cc", ["bwrap", "git", "npm", "cc"].every((it) => findProgram(it)));
const REQUIRED = 'sandbox = "required"';
const GIT = "git -c user.name=t -c user.email=t@example.com";

function onHost(cwd: string, script: string) {
  const { success, stderr } = new Deno.Command("sh", { args: ["-ec", script], cwd }).outputSync();
  assert.ok(success, new TextDecoder().decode(stderr));
}

const sharedServer = shared(() => startServer({ config: REQUIRED }));

/** A workspace with a C program, an npm package, a repository without a hooks folder, and another inside it. */
function project() {
  const folder = tempFolder();
  const files = {
    "main.c": 'int puts(const char *); int main() { puts("compiled"); }',
    "dep/package.json": '{"name": "dep", "version": "1.0.0"}',
    "package.json": '{"scripts": {"hi": "echo from npm"}}',
  };
  writeFiles(folder.path, files);
  onHost(folder.path, "git init -q; rm -r .git/hooks; git init -q libs/inner");
  return folder;
}

test("git, npm and a compiler work in the sandbox [long]", async () => {
  const server = await sharedServer();
  using repository = project();
  const workspace = repository.path;
  const results = await commands(server, [
    `git add main.c && ${GIT} commit -qm first && git checkout -qb topic && git log --format=%s`,
    "cc main.c -o main && ./main",
    "npm pack -s ./dep && npm install -s --offline --no-audit ./dep-1.0.0.tgz && ls node_modules && npm run -s hi",
  ], { workspace });
  assert.deepEqual(results.map(({ output }) => output), ["first\n", "compiled\n", "dep-1.0.0.tgz\ndep\nfrom npm\n"]);
});

test("git's hooks and config are read-only, and .git cannot be moved", async () => {
  const server = await sharedServer();
  using repository = project();
  const workspace = repository.path;
  const config = textOf(workspace, ".git/config");
  const results = await commands(server, [
    "mkdir -p .git/hooks && echo x > .git/hooks/pre-commit",
    "git config core.fsmonitor x",
    "echo x >> .git/config",
    "mv .git old",
    "echo x > libs/inner/.git/hooks/pre-commit",
  ], { workspace });
  assert.deepEqual(results.filter(({ exit_code }) => exit_code === 0), []);
  assert.equal(textOf(workspace, ".git/config"), config);
  assert.ok(!exists(workspace, ".git/hooks/pre-commit"));
});

test("a file that would lead git to other hooks and config does not outlast the command", async () => {
  const server = await sharedServer();
  using repository = project();
  const workspace = repository.path;
  const planted = [".git/commondir", ".git/config.worktree", "libs/inner/.git/commondir"];
  const [wrote, linked] = await commands(server, [
    `for file in ${planted.join(" ")}; do echo ../other > $file; done`,
    "ln -s ../main.c .git/commondir",
  ], { workspace });
  assert.equal(wrote.exit_code, 0);
  assert.equal(wrote.warnings.length, 3);
  assert.match(linked.warnings[0], /\.git\/commondir was removed/);
  assert.deepEqual([...planted, "main.c"].filter((path) => exists(workspace, path)), ["main.c"]);
});

test("a linked worktree can commit, and a .git file that only claims to be one opens nothing", async () => {
  const server = await sharedServer();
  using repository = project();
  const workspace = repository.path;
  using folder = tempFolder();
  const [linked, claimed] = [join(folder.path, "linked"), join(folder.path, "claimed")];
  onHost(workspace, `git add main.c; ${GIT} commit -qm first`);
  onHost(workspace, `git worktree add -q ${linked}; mkdir ${claimed}; cp ${linked}/.git ${claimed}`);
  const commit = `${GIT} commit -q --allow-empty -m second`;
  const lines = [commit, `echo x > ${workspace}/.git/hooks/x`, "echo x > .git"];
  const results = await commands(server, lines, { workspace: linked });
  assert.deepEqual(results.map(({ exit_code }) => exit_code), [0, 1, 1]);
  assert.equal((await commands(server, [commit], { workspace: claimed }))[0].exit_code, 128);
});

/** Waits until the command that holds the lock on `name` has ended, with all that it started. */
async function gone(name: string) {
  const server = await sharedServer();
  await until(`${name} is unlocked`, () => {
    using file = Deno.openSync(join(server.workspace, name));
    return file.tryLockSync(true);
  });
}
const holding = (name: string) => `exec 9> ${name}; flock 9; setsid sleep 300 &`;

test("a cancel sends TERM and leaves time to tidy up", async () => {
  const server = await sharedServer();
  const line = `${holding("a")} trap 'sleep 0.2; echo tidied; exit 3' TERM; echo ready; wait`;
  const session = await server.session([calls(shell(line))], BYPASS);
  await session.send();
  await session.event("tool_output");
  await session.cancel();
  const [{ status, result }] = await session.calls();
  assert.equal(status, "cancelled");
  assert.match(result!, /"exit_code":3.*tidied/);
  await gone("a");
});

test("the time limit holds against a command that ignores TERM [long]", async () => {
  const server = await sharedServer();
  const [{ result }] = await ran(server, [shell(`trap '' TERM; ${holding("b")} sleep 300`, { timeout_seconds: 2 })]);
  assert.equal(JSON.parse(result!).timed_out, true);
  await gone("b");
});

test("what a command leaves in the background ends with it, even after setsid", async () => {
  const server = await sharedServer();
  assert.equal((await commands(server, [`${holding("c")} echo hi`]))[0].output, "hi\n");
  await gone("c");
});

test("a sandboxed command's result is collected after the server is killed [long]", async () => {
  await using server = await startServer({ kills: 1, config: REQUIRED });
  const line = "echo once >> runs; echo ready; until [ -e go ]; do sleep 0.02; done; exit 7";
  const session = await server.session([calls(shell(line)), say("done")], BYPASS);
  await session.send();
  await session.event("tool_output");
  await server.restart();
  writeFiles(server.workspace, { go: "" });
  await session.ended();
  assert.equal(JSON.parse((await session.calls())[0].result!).exit_code, 7);
  assert.equal(textOf(server.workspace, "runs"), "once\n");
});
