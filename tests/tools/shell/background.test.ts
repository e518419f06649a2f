import assert from "node:assert/strict";
import { join } from "node:path";
import { Redactor } from "../../../src/config/secrets.ts";
import { LIMITS } from "../../../src/contract/mod.ts";
import { readLog } from "../../../src/tools/shell/background/log.ts";
import { namesIn } from "../../../src/support/files.ts";
import { exists, tempFolder, textOf, writeFiles } from "../../support/files.ts";
import { findProgram, testNeeding } from "../../support/needs.ts";
import { BYPASS, mockSite } from "../../support/outside.ts";
import { ALLOW, call, calls, say, shell } from "../../support/script.ts";
import { startServer, type TestServer, type TestSession } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";

const plain = shared(() => startServer({ process: true, config: 'sandbox = "off"' }));
const sandboxed = shared(() => startServer({ process: true, config: 'sandbox = "required"' }));
const sandboxTest = testNeeding("bubblewrap and curl", findProgram("bwrap") && findProgram("curl"));

const background = (command: string, more = {}) => shell(command, { background: true, ...more });
const read = call("read_process", { process_id: "proc_1" });
const stop = call("stop_process", { process_id: "proc_1" });
const IDLE = "echo up; sleep 100";
const after = (file: string) => `until [ -e ${file} ]; do sleep 0.05; done`;

/** A session in which each prompt makes the next list of calls. It has had its first prompt. */
async function play(server: TestServer, turns: ReturnType<typeof call>[][], more = {}) {
  const session = await server.session(turns.flatMap((it) => [calls(...it), say("done")]), { ...BYPASS, ...more });
  await session.prompt();
  return session;
}

const results = async (session: TestSession) =>
  (await session.calls()).map(({ result }) => result!.startsWith("{") ? JSON.parse(result!) : result);
const listed = async ({ server, id }: TestSession) => (await server.client.processes(id)).items;

function isRunning(pidFile: string) {
  const stat = new Deno.Command("ps", { args: ["-o", "stat=", "-p", textOf(pidFile).trim()] }).outputSync().stdout;
  return /^[^Z]/.test(new TextDecoder().decode(stat).trim());
}

Deno.test("a background process outlives its turn, gives each piece of output once, and can be stopped", async () => {
  const server = await plain();
  const command = `echo $$ >a.pid; echo first; ${after("a.go")}; echo second; sleep 100`;
  const session = await play(server, [[background(command)], [read, stop]]);
  assert.partialDeepStrictEqual(await listed(session), [{ process_id: "proc_1", status: "running", command }]);
  writeFiles(server.workspace, { "a.go": "" });
  await session.prompt();
  assert.partialDeepStrictEqual(await results(session), [
    { process_id: "proc_1", status: "running", output: "first\n" },
    { status: "running", output: "second\n" },
    { status: "stopped", output: "" },
  ]);
  assert.equal(isRunning(join(server.workspace, "a.pid")), false);
});

Deno.test("a background command that fails at once is a failed call with its output", async () => {
  const session = await play(await plain(), [[background("echo oops; exit 3")]]);
  assert.equal((await session.calls())[0].status, "failed");
  assert.partialDeepStrictEqual(await results(session), [{ status: "exited", exit_code: 3, output: "oops\n" }]);
});

Deno.test("a process is started once when the server is killed during its call [long]", async () => {
  const server = await plain();
  const command = "echo run >>once.txt; for n in $(seq 500); do echo tick; sleep 0.2; done";
  const session = await server.session([calls(background(command)), say("done")], BYPASS);
  await session.send();
  await until("it has started", () => exists(join(server.workspace, "once.txt")));
  await server.restart();
  await session.ended();
  assert.partialDeepStrictEqual(await results(session), [{ process_id: "proc_1", status: "running" }]);
  assert.equal(textOf(join(server.workspace, "once.txt")), "run\n");
  await server.client.stopProcess(session.id, "proc_1");
  assert.partialDeepStrictEqual(await listed(session), [{ status: "stopped" }]);
});

for (const end of ["closeSession", "deleteSession"] as const) {
  Deno.test(`${end} ends a process and its children`, async () => {
    const server = await plain();
    const session = await play(server, [[background(`(trap '' TERM; sleep 100) & echo $! >${end}; ${IDLE}`)]]);
    assert.equal(isRunning(join(server.workspace, end)), true);
    await server.client[end](session.id);
    assert.equal(isRunning(join(server.workspace, end)), false);
  });
}

Deno.test("a process ends at its time limit", async () => {
  const session = await play(await plain(), [[background(IDLE, { timeout_seconds: 1 })]]);
  await until("it has timed out", async () => (await listed(session))[0].status === "timed_out");
});

Deno.test("a process that prints more than is kept goes on, and the model gets the end", async () => {
  const server = await plain();
  const command = `yes 0123456789 | head -c ${3 * LIMITS.processLogBytes}; echo END; sleep 100`;
  const session = await play(server, [[background(command)]]);
  await until("all is printed", async () => (await listed(session))[0].output.endsWith("END\n"));
  const spool = join(server.home, "work", session.id, "spool");
  const folder = join(spool, namesIn(spool).find((name) => name.startsWith("run_"))!);
  const bytes = namesIn(folder).reduce((sum, name) => sum + Deno.statSync(join(folder, name)).size, 0);
  assert.ok(bytes <= LIMITS.processLogBytes + 1024, `${bytes} bytes are kept`);
  assert.equal((await listed(session))[0].status, "running");
  assert.match((await results(session))[0].output, /^\[… \d+ earlier bytes left out …\]/);
  await server.client.closeSession(session.id);
});

Deno.test("a session cannot start more processes than the limit [long]", async () => {
  const server = await plain();
  const many = Array.from({ length: LIMITS.sessionProcesses + 1 }, (_, at) => background(`echo ${at}; sleep 100`));
  const session = await play(server, [many]);
  assert.match((await results(session)).at(-1), /which is the limit\. Stop one with stop_process: proc_1, /);
  assert.equal((await listed(session)).length, LIMITS.sessionProcesses);
  await server.client.closeSession(session.id);
});

Deno.test("a grant for a command covers neither another folder nor the background", async () => {
  const server = await plain();
  writeFiles(server.workspace, { "sub/file": "" });
  const script = [shell("pwd"), shell("pwd", { cwd: "sub" }), background("pwd")].map((it) => calls(it));
  const session = await server.session([...script, calls(shell("pwd", { cwd: "sub" })), say("done")]);
  await session.prompt();
  const inFolder = (await session.answer({ ...ALLOW, scope: "session" })).open_requests[0];
  assert.partialDeepStrictEqual(inFolder, { title: "Run in sub: pwd", detail: { cwd: join(server.workspace, "sub") } });
  const inBackground = (await session.answer({ ...ALLOW, scope: "session" })).open_requests[0];
  assert.partialDeepStrictEqual(inBackground, { title: "Run in the background: pwd", detail: { background: true } });
  assert.equal((await session.answer(ALLOW)).status, "completed");
  assert.equal((await results(session))[3].output, `${join(server.workspace, "sub")}\n`);
});

Deno.test("a cwd that is missing or out of bounds, and an unknown process, are named", async () => {
  const session = await play(await plain(), [[shell("pwd", { cwd: "none" }), shell("pwd", { cwd: ".." }), read]]);
  const [missing, outside, unknown] = await results(session);
  assert.match(missing, /there is no folder .*none/);
  assert.match(outside, /outside the granted folders/);
  assert.match(unknown, /no background process "proc_1"/);
  assert.equal((await session.server.http("DELETE", `${session.path}/processes/proc_1`)).status, 404);
});

async function leftoversAreReported(server: TestServer) {
  const commands = ["sleep 100 &", "sleep 100 >/dev/null 2>&1 &", "sleep 100 & kill $!", "echo a | cat"];
  const session = await play(server, [commands.map((command) => shell(command))]);
  assert.deepEqual((await results(session)).map((result) => "left_running" in result), [true, true, false, false]);
}

testNeeding("Linux", Deno.build.os === "linux")(
  "a foreground command's result says when something that it left running was stopped",
  async () => await leftoversAreReported(await plain()),
);

sandboxTest("the same is said in the sandbox", async () => await leftoversAreReported(await sandboxed()));

sandboxTest(
  "in the sandbox, a process's port is reached by its own session alone, also after a restart [long]",
  async () => {
    const server = await sandboxed();
    using site = mockSite(() => new Response("from outside"));
    const code = `Deno.serve({ hostname: "127.0.0.1", port: 18321 }, () => fetch("${site.url}"))`;
    const serve = background(`NO_PROXY= no_proxy= /dev/.holdpoint/deno eval '${code}'`);
    const query = shell("curl -sS --retry 30 --retry-connrefused --retry-delay 1 localhost:18321 2>/dev/null");
    const session = await play(server, [[serve, query], [query]], { allowed_sites: [site.site] });
    const other = await play(server, [[shell("curl -sS localhost:18321")]]);
    assert.match((await results(other))[0].output, /Failed to connect/);
    await server.restart();
    await session.prompt();
    assert.deepEqual((await results(session)).slice(1).map(({ output }) => output), ["from outside", "from outside"]);
    await server.client.closeSession(session.id);
  },
);

Deno.test("a secret that is split between two files of the log, or not yet whole, is never shown", () => {
  using folder = tempFolder();
  const redactor = new Redactor(["secret-value"]);
  writeFiles(folder.path, { "log.0": "a secret", "log.8": "-value b secr" });
  assert.deepEqual(readLog(folder.path, 0, 100, redactor, true), { text: "a [redacted] b ", skipped: 0, next: 17 });
  assert.doesNotMatch(readLog(folder.path, 0, 10, redactor, true).text, /lue/);
});

Deno.test("revoking a folder stops the processes that started with it, and no others", async () => {
  using folder = tempFolder();
  const server = await plain();
  const ask = call("request_directory", { path: folder.path, writable: true, reason: "r" });
  const session = await play(server, [[background(IDLE)], [ask], [background(IDLE)]]);
  await session.prompt();
  await session.answer(ALLOW);
  await session.prompt();
  const [grant] = (await server.client.grants(session.id)).items;
  await server.client.revokeGrant(session.id, grant.id);
  assert.deepEqual((await listed(session)).map(({ status }) => status), ["running", "stopped"]);
  await server.http("POST", `${session.path}/close`);
});
