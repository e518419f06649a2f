import assert from "node:assert/strict";
import { LIMITS } from "../../../src/contract/mod.ts";
import { textOf, writeFiles } from "../../support/files.ts";
import { commandsIn, heldCommand } from "../../support/held-command.ts";
import { findProgram, testNeeding } from "../../support/needs.ts";
import { BYPASS, ran } from "../../support/outside.ts";
import { calls, say, shell } from "../../support/script.ts";
import { startServer, TOKEN } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";

/** A user's settings, each of which would wait for that user. */
const WAITS = Object.fromEntries(
  ["VISUAL", "GIT_EDITOR", "KUBE_EDITOR", "GIT_PAGER", "MANPAGER", "GIT_ASKPASS", "SSH_ASKPASS"]
    .map((name) => [name, "wait-for-user"]),
);

const sharedServer = shared(() => startServer({ config: 'sandbox = "off"', env: WAITS }));

/** The status of a command's call, with the fields of its result. */
async function command(line: string, more = {}) {
  const [{ status, result }] = await ran(await sharedServer(), [shell(line, more)]);
  return { status, ...JSON.parse(result!) };
}

Deno.test("a command runs in the workspace, and gives its exit code and both streams", async () => {
  const { workspace } = await sharedServer();
  const failed = await command("echo out; echo err > /dev/stderr; pwd; exit 3");
  assert.partialDeepStrictEqual(failed, { status: "failed", exit_code: 3, output: `out\nerr\n${workspace}\n` });
});

Deno.test("the time limit stops a command, even one that ignores TERM", async () => {
  const { workspace } = await sharedServer();
  const stopped = await command("echo begun; trap '' TERM; echo $$ > stubborn; sleep 600", { timeout_seconds: 0.3 });
  assert.partialDeepStrictEqual(stopped, { status: "failed", timed_out: true, output: "begun\n" });
  await until("it is gone", () => textOf("/proc", textOf(workspace, "stubborn").trim(), "cmdline") === "");
});

Deno.test("a command's call does not wait for its background jobs", async () => {
  assert.equal((await command("sleep 600 & echo hi")).output, "hi\n");
});

const linuxTest = testNeeding("Linux", Deno.build.os === "linux");

linuxTest("a command that lasts runs at a low priority, and so does its session", async () => {
  const lowered = `[ $(nice) = 10 ] && { [ ! -e /proc/$$/autogroup ] || grep -q 'nice 10$' /proc/$$/autogroup; }`;
  const ended = await command(`until ${lowered}; do sleep 0.05; done`, { timeout_seconds: 60 });
  assert.equal(ended.status, "succeeded");
  assert.equal(ended.left_running, undefined);
});

linuxTest("what a command leaves running is noticed among many newer processes", async () => {
  const many = "for _ in $(seq 300); do (:); done";
  assert.match((await command(`sleep 600 >/dev/null 2>&1 & ${many}`)).left_running, /was stopped/);
  assert.equal((await command(many)).left_running, undefined);
});

linuxTest("another session's newer command is not taken for something that a command left running", async () => {
  const { begun, release } = commandsIn(await sharedServer());
  const results = [];
  for (const name of ["older", "newer"]) {
    results.push(ran(await sharedServer(), [heldCommand(name)]));
    await begun(name);
  }
  release("older");
  const [{ result }] = await results[0];
  release("newer");
  await results[1];
  assert.doesNotMatch(result!, /left_running/);
});

linuxTest("a command does not inherit the descriptor that marks the wrapper's processes", async () => {
  assert.equal((await command("test -e /proc/$$/fd/9")).exit_code, 1);
});

Deno.test("a command does not wait for input", async () => {
  assert.equal((await command("cat")).exit_code, 0);
});

Deno.test("a command is not given the user's editor, pager or password dialog", async () => {
  assert.doesNotMatch((await command("env")).output, /wait-for-user/);
});

testNeeding("git", findProgram("git"))("git does not wait for the editor or the dialog in its config", async () => {
  const git =
    "git -c core.editor='sleep 600;' -c core.askPass=wait-for-user -c user.name=a -c user.email=a@example.com";
  const commit = `git init -q repo; cd repo; ${git} commit -q --allow-empty`;
  const { output } = await command(
    `${commit}; echo url=https://example.com | ${git} -c credential.helper= credential fill`,
  );
  assert.match(output, /empty commit message.*terminal prompts disabled/s);
  assert.doesNotMatch(output, /wait-for-user/);
});

Deno.test("a command that kills its process group still gives its output", async () => {
  assert.equal((await command("trap 'kill 0' EXIT; echo kept")).output, "kept\n");
});

Deno.test("a command does not see the server's token", async () => {
  assert.doesNotMatch((await command("env")).output, /HOLDPOINT_TOKEN|test-admin-token/);
});

Deno.test("output streams while the command runs", async () => {
  const server = await sharedServer();
  const line = "echo early; until [ -e proceed ]; do sleep 0.01; done; echo late";
  const session = await server.session([calls(shell(line)), say("done")], BYPASS);
  await session.send();
  assert.equal((await session.event("tool_output")).data.text, "early\n");
  writeFiles(server.workspace, { proceed: "" });
  await session.ended();
  assert.equal((await session.events("tool_output")).map(({ data }) => data.text).join(""), "early\nlate\n");
});

Deno.test("long output keeps its head and tail, with more in a file [long]", async () => {
  const { output } = await command("printf HEAD; head -c 200000000 /dev/zero | tr '\\0' x; printf TAIL");
  assert.ok(output.length < LIMITS.resultChars + 500);
  const [, cut, path] = /^HEADx+\n\[… (\d+) bytes cut; more of the output is in (\S+) …\]\nx+TAIL$/.exec(output);
  assert.equal(Number(cut), 200_000_008 - LIMITS.resultChars);
  assert.ok(Deno.statSync(path).size < LIMITS.keptOutputBytes + 500);
});

Deno.test("the file of a long output has every character whole and no secret, wherever its pieces end", async () => {
  const { output } = await command(`yes '€€€€€€€€€€${TOKEN}' | head -n 60000`);
  const kept = Deno.readTextFileSync(/all of the output is in (\S+) …/.exec(output)[1]);
  assert.ok(kept === "€€€€€€€€€€[redacted]\n".repeat(60_000));
});

Deno.test("bytes of output that are not text are replaced", async () => {
  assert.equal((await command("printf 'a\\0b\\377c'")).output, "a\ufffdb\ufffdc");
});

Deno.test("endless output stops at a limit", async () => {
  assert.match((await command("yes")).output, /reached its limit/);
});
