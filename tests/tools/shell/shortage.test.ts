import assert from "node:assert/strict";
import { join } from "node:path";
import { tempFolder, textOf } from "../../support/files.ts";
import { commandsIn, heldCommand, isAlive } from "../../support/held-command.ts";
import { findProgram, testNeeding } from "../../support/needs.ts";
import { BYPASS, commands } from "../../support/outside.ts";
import { calls, say } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";

const canMount = findProgram("unshare") &&
  new Deno.Command("unshare", { args: ["-rm", "mount", "-t", "tmpfs", "none", "/tmp"] }).outputSync().success;
const test = testNeeding("prlimit, and unshare with user namespaces", canMount && findProgram("prlimit"));

/** A server whose state folder is a disk of 24 MB. `disk` leads there from outside. */
const sharedMachine = shared(async () => {
  await using resources = new AsyncDisposableStack();
  const { path } = resources.use(tempFolder());
  const mount = `mount -t tmpfs -o size=24m none "$0" && echo 'sandbox = "off"' > "$0/config.toml" && exec "$@"`;
  const under = ["unshare", "-rm", "sh", "-c", mount, path];
  const server = resources.use(await startServer({ under, env: { HOLDPOINT_HOME: path } }));
  return Object.assign(resources.move(), { server, disk: () => `/proc/${server.process.pid}/root${path}` });
});

/** Starts a held command. `finish` lets it end, and `result` waits for what the model is told. */
async function running(server, name) {
  const { begun, release, runs } = commandsIn(server);
  const session = await server.session([calls(heldCommand(name)), say("done")], BYPASS);
  await session.send();
  const pid = await begun(name);
  await session.event("tool_output");
  return {
    async finish() {
      release(name);
      await until("the command has ended", () => !isAlive(pid));
    },
    async result() {
      const { status } = await session.settled();
      const { exit_code, output } = JSON.parse((await session.calls())[0].result) ?? {};
      return { status, exit_code, output, runs: runs(name).length };
    },
  };
}

const REAL_RESULT = { status: "completed", exit_code: 7, output: "begun\nended\n", runs: 1 };

test("output larger than the disk leaves the database its room, and the command its exit code and end [long]", async () => {
  const { server } = await sharedMachine();
  const [{ exit_code, output }] = await commands(server, ["echo HEAD; yes | head -c 100000000; echo TAIL"]);
  assert.equal(exit_code, 0);
  assert.match(output, /^HEAD\n(y\n)+y?\n\[… cut, as the disk had no room for all of it …\]\n+(y\n)+TAIL\n$/);
  assert.doesNotMatch(server.stderr, /database unavailable/);
  assert.equal((await server.http("GET", "/healthz")).status, 200);
});

test("endless output stops at its limit on a small disk too", async () => {
  const { server } = await sharedMachine();
  assert.match((await commands(server, ["yes"]))[0].output, /reached its limit/);
});

test("a command that ends while the disk is full gives its real result", async () => {
  const { server, disk } = await sharedMachine();
  const command = await running(server, "full");
  const filler = join(disk(), "filler");
  assert.throws(() => Deno.writeFileSync(filler, new Uint8Array(25 << 20)));
  await command.finish();
  const health = await server.http("GET", "/healthz");
  Deno.removeSync(filler);
  assert.equal(health.status, 503);
  assert.deepEqual(await command.result(), REAL_RESULT);
  assert.equal((await server.http("GET", "/healthz")).status, 200);
});

test("a command that ends while the server has no descriptors gives its real result", async () => {
  const { server } = await sharedMachine();
  const { pid } = server.process;
  const [, usual] = /open files +(\d+)/.exec(textOf("/proc", String(pid), "limits"));
  const limitTo = (count) => new Deno.Command("prlimit", { args: [`--pid=${pid}`, `--nofile=${count}:`] }).outputSync();
  const command = await running(server, "descriptors");
  limitTo(0);
  try {
    await until("the shortage is logged", () => /command held up.*Too many open files/.test(server.stderr));
    await command.finish();
  } finally {
    limitTo(usual);
  }
  assert.deepEqual(await command.result(), REAL_RESULT);
});
