import assert from "node:assert/strict";
import { join } from "node:path";
import { LIMITS } from "../../src/contract/mod.ts";
import { chunk, httpError, NEVER, sse } from "../support/fake-model.ts";
import { exists, textOf, writeFiles } from "../support/files.ts";
import { commandsIn, heldCommand, isAlive, processGroupOf } from "../support/held-command.ts";
import { ALLOW, call, calls, DENY, say, shell } from "../support/script.ts";
import { sharedServer } from "../support/shared-server.ts";
import { stageEarlierBoot, stageStartedWrite } from "../support/staged-crash.ts";
import { until } from "../support/wait.ts";

const setup = sharedServer((model) => ({
  process: true,
  config: model.config(),
  env: { HOLDPOINT_RETRY_DELAYS: "600" },
}));

/** Starts a turn in which the model makes `toolCalls`, and they run without approval. */
async function startTurn({ server, model }, ...toolCalls) {
  model.replies.push(calls(...toolCalls));
  const session = await server.session(undefined, { approval_mode: "bypass-approvals" });
  await session.send();
  return session;
}

Deno.test("after kill -9, turns that were in mid-stream, in a retry wait or queued go on by themselves", async () => {
  const { server, model } = await setup();
  const [streaming, retrying] = [await server.session(), await server.session()];
  model.replies.push(sse(chunk({ content: "half" }), NEVER), httpError(503, "busy"));
  const first = await streaming.send();
  const { message_id } = (await streaming.event("text_delta")).data;
  await streaming.send("queued");
  await retrying.send();
  await retrying.event("provider_retry");
  await server.restart();
  for (const turn of [streaming.ended(first.id), streaming.ended(), retrying.ended()]) {
    assert.equal((await turn).reply, "done");
  }
  assert.deepEqual((await streaming.events("message_discarded")).map(({ data }) => data), [{ message_id }]);
  assert.deepEqual((await streaming.messages()).map(({ text }) => text), ["go", "done", "queued", "done"]);
});

Deno.test("restarts during a long command do not count against its turn [long]", async () => {
  const { server, model } = await setup();
  const { begun, release, runs } = commandsIn(server);
  const session = await startTurn({ server, model }, heldCommand("long"));
  await begun("long");
  for (let kills = 0; kills <= LIMITS.takeovers; kills++) await server.restart();
  release("long");
  assert.equal((await session.ended()).reply, "done");
  assert.equal(runs("long").length, 1);
});

Deno.test("a turn that kills each server that takes it up is stopped at the third [long]", async () => {
  const { server, model } = await setup();
  model.replies.push(...Array(LIMITS.takeovers).fill(() => NEVER));
  const session = await server.session();
  await session.send();
  for (let tries = 1; tries <= LIMITS.takeovers; tries++) {
    await until("the model is called", () => model.requests.length === tries);
    await server.restart();
  }
  assert.partialDeepStrictEqual((await session.settled()).open_requests, [{
    kind: "recovery",
    detail: { crashes: 3 },
  }]);
  const failed = await session.answer({ decision: "deny" });
  assert.partialDeepStrictEqual(failed, { status: "failed", error: { code: "too_many_crashes" } });
  assert.equal((await session.prompt()).reply, "done");
});

const STOPS = [
  { name: "running", signal: "SIGKILL", endsWhileDown: false },
  { name: "ended", signal: "SIGKILL", endsWhileDown: true },
  { name: "term", signal: "SIGTERM", endsWhileDown: false },
];

for (const { name, signal, endsWhileDown } of STOPS) {
  const state = endsWhileDown ? "ended meanwhile" : "is still running";
  Deno.test(`after ${signal}, the result of a command that ${state} is collected`, async () => {
    const { server, model } = await setup();
    const { runs, begun, release } = commandsIn(server);
    const session = await startTurn({ server, model }, shell("echo first"), heldCommand(name));
    const pid = await begun(name);
    await server.stop(signal);
    assert.ok(isAlive(pid));
    if (endsWhileDown) {
      release(name);
      await until("it has ended", () => !isAlive(pid));
    }
    await server.start();
    release(name);
    assert.equal((await session.ended()).status, "completed");
    const { exit_code, output } = JSON.parse(model.results()[1]);
    assert.deepEqual({ exit_code, output }, { exit_code: 7, output: "begun\nended\n" });
    assert.deepEqual(runs(name), [pid]);
    assert.equal(
      (await session.events("tool_output")).map(({ data }) => data.text).join(""),
      "first\nbegun\nended\n",
    );
    assert.equal((await session.prompt()).reply, "done");
  });
}

Deno.test("a command's time limit holds while no server runs [long]", async () => {
  const { server, model } = await setup();
  const { begun } = commandsIn(server);
  const session = await startTurn({ server, model }, heldCommand("limit", { timeout_seconds: 1 }));
  const pid = await begun("limit");
  await server.stop();
  await until("it is stopped", () => !isAlive(pid));
  await server.start();
  await session.ended();
  assert.equal(JSON.parse(model.results()[0]).timed_out, true);
});

Deno.test("a command's time limit holds even if nothing can be written to its spool", async () => {
  const { server, model } = await setup();
  const { begun } = commandsIn(server);
  const session = await startTurn({ server, model }, heldCommand("unwritable", { timeout_seconds: 1 }));
  const pid = await begun("unwritable");
  await server.stop();
  Deno.removeSync(join(server.home, "work", session.id), { recursive: true });
  await until("it is stopped", () => !isAlive(pid), 20);
  await server.start();
  await session.cancel();
});

for (const restart of [false, true]) {
  Deno.test(`cancel stops the whole process group ${restart ? "after a restart" : "of a command"}`, async () => {
    const { server, model } = await setup();
    const { begun } = commandsIn(server);
    const name = `group-${restart}`;
    const session = await startTurn(
      { server, model },
      shell("true"),
      shell(`sleep 300 & echo $! > ${name}; wait`),
      shell("touch never"),
    );
    const pid = await begun(name);
    if (restart) await server.restart();
    assert.equal((await session.cancel()).status, "cancelled");
    await until("its child is gone", () => !isAlive(pid), 5);
    assert.deepEqual((await session.calls()).map(({ status }) => status), ["succeeded", "cancelled", "cancelled"]);
    assert.equal((await session.prompt()).reply, "done");
    assert.ok(!exists(server.workspace, "never"));
  });
}

/** Kills the server together with a command and its wrapper, and checks that a person is asked what to do. */
async function loseCommand({ server, model }, name) {
  const { runs, begun, release } = commandsIn(server);
  const session = await startTurn({ server, model }, heldCommand(name));
  const group = processGroupOf(await begun(name));
  await server.stop();
  Deno.kill(-group, "SIGKILL");
  release(name);
  await server.start();
  const [request] = (await session.settled()).open_requests;
  assert.partialDeepStrictEqual(request, { kind: "recovery", tool: "run_shell" });
  assert.equal(runs(name).length, 1);
  assert.ok(Date.parse(request.detail.started_at) <= Date.now());
  await server.restart();
  return session;
}

Deno.test("a command killed with its wrapper is put to a person in any mode, and runs again if allowed [long]", async () => {
  const { server, model } = await setup();
  const session = await loseCommand({ server, model }, "lost-allow");
  assert.equal((await session.answer(ALLOW)).status, "completed");
  const [{ result }] = await session.calls();
  assert.equal(JSON.parse(result).exit_code, 7);
  assert.equal(commandsIn(server).runs("lost-allow").length, 2);
});

Deno.test("a command killed with its wrapper has an unknown outcome if a person denies a second run", async () => {
  const { server, model } = await setup();
  const session = await loseCommand({ server, model }, "lost-deny");
  assert.equal((await session.answer(DENY)).status, "completed");
  const [{ status, result }] = await session.calls();
  assert.equal(status, "unknown");
  assert.match(result, /outcome unknown/);
  assert.equal(commandsIn(server).runs("lost-deny").length, 1);
});

Deno.test("a command whose spool is gone is put to a person, and not started again", async () => {
  const { server, model } = await setup();
  const { runs, begun, release } = commandsIn(server);
  const session = await startTurn({ server, model }, heldCommand("gone"));
  const pid = await begun("gone");
  await server.stop();
  release("gone");
  await until("it has ended", () => !isAlive(pid));
  Deno.renameSync(join(server.home, "work", session.id), join(server.folder.path, "moved"));
  await server.start();
  assert.equal((await session.settled()).open_requests[0].kind, "recovery");
  await session.cancel();
  assert.equal((await session.calls())[0].status, "unknown");
  assert.equal(runs("gone").length, 1);
});

Deno.test("an interrupted write is finished unless the file was changed by someone else, and leaves no draft", async () => {
  const { server } = await setup();
  // What each file holds when the server comes back.
  const contents = { done: "new", unbegun: "old", overtaken: "other" };
  const sessions = [];
  for (const name of Object.keys(contents)) {
    writeFiles(server.workspace, { [`writes/${name}`]: "old" });
    const edit = call("edit_file", { path: `writes/${name}`, old_text: "old", new_text: "new" });
    sessions.push(await server.session([calls(edit), say("done")]));
    await sessions.at(-1).prompt();
  }
  await server.stop();
  for (const [at, [name, text]] of Object.entries(contents).entries()) {
    const draft = await stageStartedWrite(sessions[at], `writes/${name}`);
    writeFiles(server.workspace, { [`writes/${name}`]: text, [draft]: "ne" });
  }
  await server.start();
  const [done, unbegun, overtaken] = sessions;
  assert.equal((await overtaken.settled()).open_requests[0].kind, "recovery");
  await overtaken.answer(DENY);
  for (const [session, status] of [[done, "succeeded"], [unbegun, "succeeded"], [overtaken, "unknown"]]) {
    assert.equal((await session.ended()).reply, "done");
    assert.deepEqual((await session.calls())[0].status, status);
  }
  const files = [...Deno.readDirSync(join(server.workspace, "writes"))]
    .map(({ name }) => [name, textOf(server.workspace, "writes", name)]);
  assert.deepEqual(Object.fromEntries(files), { done: "new", unbegun: "new", overtaken: "other" });
});

Deno.test("a command of another boot is collected if it ended or still runs, and is otherwise lost", async () => {
  const { server, model } = await setup();
  const { runs, begun, release } = commandsIn(server);
  const sessions = [];
  for (const name of ["b1", "b2", "b3"]) {
    sessions.push(await startTurn({ server, model }, heldCommand(name)));
    await begun(name);
  }
  const [ended, running, lost] = sessions;
  await server.stop();
  for (const name of ["b1", "b3"]) release(name);
  for (const session of sessions) {
    const spool = await stageEarlierBoot(session);
    if (session !== running) await until("its wrapper has ended", () => !isAlive(parseInt(textOf(spool, "claim"))));
    if (session === lost) {
      // A power cut may lose the claim file too. The command must not then be taken for one that never began.
      for (const name of ["claim", "status"]) Deno.removeSync(join(spool, name));
    }
  }
  await server.start();
  assert.equal((await lost.settled()).open_requests[0].kind, "recovery");
  release("b2");
  for (const session of [ended, running]) {
    assert.equal((await session.settled()).status, "completed");
    assert.equal(JSON.parse((await session.calls())[0].result).exit_code, 7);
  }
  assert.deepEqual(["b1", "b2", "b3"].map((name) => runs(name).length), [1, 1, 1]);
});
