import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { LIMITS } from "../../../src/contract/mod.ts";
import { runJob, runQuickJob } from "../../../src/support/jobs/run.ts";
import { ROOT, textOf } from "../files.ts";
import { testNeeding } from "../needs.ts";
import { until } from "../wait.ts";
import { echo, hoard, spin } from "./samples.ts";

const PATIENT = { seconds: 60 };

const testOnLinux = testNeeding("Linux", Deno.build.os === "linux");

function isRunning(pid) {
  try {
    return !Deno.readTextFileSync(`/proc/${pid}/stat`).includes(") Z ");
  } catch {
    return false;
  }
}

Deno.test("a job gets its input and gives its result or its error, in a helper that is used again [long]", async () => {
  const value = { bytes: new Uint8Array(300_000).fill(7), text: "é\ud800" };
  const first = await runJob(echo, value, PATIENT);
  assert.deepEqual(first.value, value);
  assert.notEqual(first.pid, Deno.pid);
  await assert.rejects(runJob(echo, "throw", PATIENT), { message: "as asked" });
  assert.equal((await runJob(echo, 1, PATIENT)).pid, first.pid);
});

Deno.test("a quick job runs in this process", async () => {
  assert.equal((await runQuickJob(echo, 1, { ...PATIENT, isQuick: true })).pid, Deno.pid);
});

Deno.test("only jobs that always run in a helper use a time limit of node:vm, which can stop other code", () => {
  const users = globSync("{src,routes}/**/*.ts", { cwd: ROOT })
    .filter((name) => /"node:vm"|\/time-limit\.ts"/.test(textOf(ROOT, name)));
  assert.deepEqual(users.sort(), ["src/support/jobs/time-limit.ts", "src/tools/files/walk-jobs.ts"]);
});

testOnLinux("a job that passes its time limit is stopped, and its process is gone", async () => {
  const { pid } = await runJob(echo, 1, PATIENT);
  await assert.rejects(runQuickJob(spin, null, { seconds: 0.1, isQuick: false }), {
    name: "JobTooCostly",
    message: /0.1 s/,
  });
  await until("the helper has gone", () => !isRunning(pid));
});

Deno.test("a job that passes the memory limit is stopped", async () => {
  await assert.rejects(runJob(hoard, null, PATIENT), { name: "JobTooCostly", message: /memory/ });
});

Deno.test("a short job gets a place while endless ones would fill them all, and those can be cancelled [long]", async () => {
  const cancel = new AbortController();
  const endless = Array.from(
    { length: LIMITS.jobProcesses },
    () => runJob(spin, null, { seconds: 600, signal: cancel.signal }).catch((reason) => reason),
  );
  assert.equal((await runJob(echo, "through", PATIENT)).value, "through");
  cancel.abort("cancelled");
  assert.deepEqual(new Set(await Promise.all(endless)), new Set(["cancelled"]));
});

testOnLinux("a busy helper dies with the process that started it", async () => {
  const program = `
    import { runJob } from "./src/support/jobs/run.ts";
    import { echo, spin } from "./tests/support/jobs/samples.ts";
    console.log(String((await runJob(echo, 1, { seconds: 60 })).pid));
    setTimeout(() => Deno.kill(Deno.pid, "SIGKILL"), 200);
    await runJob(spin, null, { seconds: 60 });`;
  const { stdout } = await new Deno.Command(Deno.execPath(), { args: ["eval", program], cwd: ROOT }).output();
  const pid = Number(new TextDecoder().decode(stdout));
  assert.ok(pid > 0);
  await until("the helper has gone", () => !isRunning(pid));
});

Deno.test("a client's job does not wait behind those of tools", async () => {
  const stop = new AbortController();
  let ended = 0;
  const spinning = Array.from(
    { length: 2 * LIMITS.jobProcesses },
    () => runJob(spin, null, { ...PATIENT, signal: stop.signal }).catch(() => ended++),
  );
  const behind = runJob(echo, "tool", { ...PATIENT, signal: stop.signal }).catch(() => {});
  const first = await Promise.race([behind, runJob(echo, "client", { ...PATIENT, owner: "clients" })]);
  assert.deepEqual([first.value, ended], ["client", 0]);
  stop.abort();
  await Promise.all([behind, ...spinning]);
});
