import assert from "node:assert/strict";
import { join } from "node:path";
import { LIMITS } from "../src/contract/mod.ts";
import { acceptRequest } from "../src/inbox/close.ts";
import { settle } from "../src/engine/state/turns.ts";
import { updateCall } from "../src/store/messages.ts";
import { openDatabase } from "../src/store/open.ts";
import { pendingRequests } from "../src/store/requests.ts";
import { Store } from "../src/store/store.ts";
import { newId } from "../src/support/ids.ts";
import { draftOf } from "../src/tools/files/file-content.ts";
import { chunk, fakeModel, httpError, NEVER, sse } from "./support/fake-model.ts";
import { exists, textOf, writeFiles } from "./support/files.ts";
import { ALLOW, call, calls, DENY, say, shell } from "./support/script.ts";
import { startServer } from "./support/server.ts";
import { openStream } from "./support/stream.ts";
import { until } from "./support/wait.ts";

/** A command that notes its run and its process, then waits for the file `NAME.go`. */
const held = (name, more?) =>
  shell(`echo begun; echo $$ >> ${name}; until [ -e ${name}.go ]; do sleep 0.02; done; echo ended; exit 7`, more);
const alive = (pid) => {
  try {
    return textOf("/proc", String(pid), "cmdline") !== "";
  } catch {
    return false;
  }
};

function commandsIn(server) {
  const runs = (name) => textOf(server.workspace, name).split("\n").filter(Boolean).map(Number);
  return {
    runs,
    begun: (name) => until(`${name} has begun`, () => runs(name)[0]),
    release: (name) => writeFiles(server.workspace, { [`${name}.go`]: "" }),
  };
}

Deno.test("after kill -9", async (t) => {
  using model = fakeModel();
  await using server = await startServer({ config: model.config(), env: { HOLDPOINT_RETRY_DELAYS: "600" } });
  const { runs, begun, release } = commandsIn(server);
  const start = async (...made) => {
    model.replies.push(calls(...made));
    const session = await server.session(undefined, { approval_mode: "bypass-approvals" });
    await session.send();
    return session;
  };

  await t.step("turns that were in mid-stream, in a retry wait or queued go on by themselves", async () => {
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

  for (
    const [name, signal, endsWhileDown] of [["running", "SIGKILL", false], ["ended", "SIGKILL", true], [
      "term",
      "SIGTERM",
      false,
    ]]
  ) {
    await t.step(
      `a command's real result is collected: ${signal}, ${endsWhileDown ? "ended meanwhile" : "still running"}`,
      async () => {
        const session = await start(shell("echo first"), held(name));
        const pid = await begun(name);
        await server.stop(signal);
        assert.ok(alive(pid));
        if (endsWhileDown) {
          release(name);
          await until("it has ended", () => !alive(pid));
        }
        await server.start();
        release(name);
        assert.equal((await session.ended()).status, "completed");
        const { exit_code, output } = JSON.parse(model.results()[1]);
        assert.deepEqual([exit_code, output, runs(name)], [7, "begun\nended\n", [pid]]);
        assert.equal(
          (await session.events("tool_output")).map(({ data }) => data.text).join(""),
          "first\nbegun\nended\n",
        );
        assert.equal((await session.prompt()).reply, "done");
      },
    );
  }

  await t.step("the time limit holds with no server", async () => {
    const session = await start(held("limit", { timeout_seconds: 1 }));
    const pid = await begun("limit");
    await server.stop();
    await until("it is stopped", () => !alive(pid));
    await server.start();
    await session.ended();
    assert.equal(JSON.parse(model.results()[0]).timed_out, true);
  });

  await t.step("the time limit holds even if nothing can be written to the spool", async () => {
    const session = await start(held("unwritable", { timeout_seconds: 1 }));
    const pid = await begun("unwritable");
    await server.stop();
    Deno.removeSync(join(server.home, "work", session.id), { recursive: true });
    await until("it is stopped", () => !alive(pid), 20);
    await server.start();
    await session.cancel();
  });

  for (const restart of [false, true]) {
    await t.step(`cancel stops the whole process group${restart ? ", after a restart too" : ""}`, async () => {
      const name = `group-${restart}`;
      const session = await start(shell("true"), shell(`sleep 300 & echo $! > ${name}; wait`), shell("touch never"));
      const pid = await begun(name);
      if (restart) await server.restart();
      assert.equal((await session.cancel()).status, "cancelled");
      await until("its child is gone", () => !alive(pid), 5);
      assert.deepEqual((await session.calls()).map(({ status }) => status), ["succeeded", "cancelled", "cancelled"]);
      assert.equal((await session.prompt()).reply, "done");
      assert.ok(!exists(server.workspace, "never"));
    });
  }

  for (const answer of [ALLOW, DENY]) {
    await t.step(`if the wrapper was killed too, a person is asked, in any mode: ${answer.decision}`, async () => {
      const name = `lost-${answer.decision}`;
      const session = await start(held(name));
      const group = Number(textOf("/proc", String(await begun(name)), "stat").split(") ")[1].split(" ")[2]);
      await server.stop();
      Deno.kill(-group, "SIGKILL");
      release(name);
      await server.start();
      const [request] = (await session.settled()).open_requests;
      assert.deepEqual([request.kind, request.tool, runs(name).length], ["recovery", "run_shell", 1]);
      assert.ok(Date.parse(request.detail.started_at) <= Date.now());
      await server.restart();
      assert.equal((await session.answer(answer)).status, "completed");
      const [{ status, result }] = await session.calls();
      if (answer === ALLOW) assert.deepEqual([JSON.parse(result).exit_code, runs(name).length], [7, 2]);
      else assert.deepEqual([status, /outcome unknown/.test(result), runs(name).length], ["unknown", true, 1]);
    });
  }

  await t.step("a command whose traces are gone is lost, not taken for one that never began", async () => {
    const session = await start(held("gone"));
    const pid = await begun("gone");
    await server.stop();
    release("gone");
    await until("it has ended", () => !alive(pid));
    Deno.renameSync(join(server.home, "work", session.id), join(server.folder.path, "moved"));
    await server.start();
    assert.equal((await session.settled()).open_requests[0].kind, "recovery");
    await session.cancel();
    assert.deepEqual([(await session.calls())[0].status, runs("gone").length], ["unknown", 1]);
  });

  /** Changes the stored rows of a server that is down, to stage a death at an instant too brief to aim a kill at. */
  const stage = async (session, work) => {
    const database = await openDatabase(`file:${join(server.home, "holdpoint.db")}`);
    await new Store(database, newId).change(session.id, work).finally(() => database.close());
  };

  await t.step("a file write is found done, not begun or overtaken, and leaves no draft", async () => {
    const left = { done: "new", unbegun: "old", overtaken: "other" };
    const sessions = [];
    for (const name of Object.keys(left)) {
      writeFiles(server.workspace, { [`writes/${name}`]: "old" });
      const edit = call("edit_file", { path: `writes/${name}`, old_text: "old", new_text: "new" });
      sessions.push(await server.session([calls(edit), say("done")]));
      await sessions.at(-1).prompt();
    }
    await server.stop();
    for (const [at, [name, text]] of Object.entries(left).entries()) {
      const run = { id: newId("run"), boot: "any", started_at: Date.now() };
      writeFiles(server.workspace, { [`writes/${name}`]: text, [draftOf(`writes/${name}`, run.id)]: "ne" });
      await stage(sessions[at], async (change) => {
        const [request] = await pendingRequests(change.db, change.session);
        await acceptRequest(change, request, { by: { kind: "user", name: "admin" }, surface: "api" }, ALLOW, {
          allow: {},
        });
        await updateCall(change.db, (await change.calls())[0], { status: "started", run });
        await settle(change);
      });
    }
    await server.start();
    const [done, unbegun, overtaken] = sessions;
    assert.equal((await overtaken.settled()).open_requests[0].kind, "recovery");
    await overtaken.answer(DENY);
    for (const [session, status] of [[done, "succeeded"], [unbegun, "succeeded"], [overtaken, "unknown"]]) {
      assert.deepEqual([(await session.ended()).reply, (await session.calls())[0].status], ["done", status]);
    }
    const files = [...Deno.readDirSync(join(server.workspace, "writes"))]
      .map(({ name }) => [name, textOf(server.workspace, "writes", name)]);
    assert.deepEqual(Object.fromEntries(files), { done: "new", unbegun: "new", overtaken: "other" });
  });

  await t.step("a command of another boot is collected if it ended or still runs, and is otherwise lost", async () => {
    const sessions = [];
    for (const name of ["b1", "b2", "b3"]) {
      sessions.push(await start(held(name)));
      await begun(name);
    }
    const [ended, running, lost] = sessions;
    await server.stop();
    for (const name of ["b1", "b3"]) release(name);
    for (const session of sessions) {
      let spool;
      await stage(session, async (change) => {
        const [started] = await change.calls();
        spool = join(server.home, "work", session.id, "spool", started.run.id);
        await updateCall(change.db, started, { run: { ...started.run, boot: "another" } });
      });
      if (session !== running) await until("its wrapper has ended", () => !alive(parseInt(textOf(spool, "claim"))));
      // A power cut may lose the claim with the rest, and that must not read as never begun.
      if (session === lost) { for (const name of ["claim", "status"]) Deno.removeSync(join(spool, name)); }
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

  assert.deepEqual(model.rejected, []);
});

Deno.test("several processes on one database file", async (t) => {
  using model = fakeModel();
  await using one = await startServer({ config: model.config() });
  const { runs, begun, release } = commandsIn(one);

  await t.step("a newcomer leaves a live owner's turn alone, and takes it over when the owner dies", async () => {
    const stream = Promise.withResolvers();
    model.replies.push(sse(chunk({ content: "a" }), stream.promise, chunk({ content: "b" }, "stop")));
    const talking = await one.session();
    await talking.send();
    await talking.event("text_delta");
    const working = await one.session([calls(held("shared")), say("done")], { approval_mode: "bypass-approvals" });
    await working.send();
    await begun("shared");

    await using two = await startServer({ beside: one });
    talking.server = working.server = two;
    stream.resolve();
    assert.equal((await talking.ended()).reply, "ab");
    await one.stop();
    release("shared");
    assert.equal((await working.ended()).reply, "done");
    assert.deepEqual([model.requests.length, runs("shared").length, (await working.calls())[0].status], [
      1,
      1,
      "failed",
    ]);
    await one.start();
  });

  await using two = await startServer({ beside: one });

  await t.step("each sees the other's events and requests, and can answer and cancel", async () => {
    const session = await one.session([calls(held("across"))]);
    using events = await openStream(two, `${session.path}/events`);
    using inbox = await openStream(two, "/v1/inbox/events");
    await session.send();
    const { request } = (await inbox.frame("request_opened")).data;
    await one.client.resolve(request.id, ALLOW);
    const pid = await begun("across");
    assert.equal((await two.client.cancel(session.id, session.turnId)).status, "cancelled");
    assert.ok(!alive(pid));
    await events.frame("turn_cancelled");
    assert.deepEqual(events.frames.slice(1).map(({ data }) => data), await session.events());
  });

  await t.step("one that is full goes on serving when another dies, and takes over once it has room", async () => {
    const held = [];
    await two.stop();
    model.replies.push(...Array(LIMITS.runningTurns + 1).fill(() => new Promise((release) => held.push(release))));
    for (let count = 0; count < LIMITS.runningTurns; count++) await (await one.session()).send();
    await two.start();
    const orphan = await two.session();
    const { id } = await orphan.send();
    await until("all are running", () => model.replies.length === 0);
    await two.stop();
    assert.equal((await one.client.turn(orphan.id, id, { wait: 0.5 })).status, "running");
    for (const release of held) release(say("done"));
    orphan.server = one;
    assert.equal((await orphan.ended()).reply, "done");
    await until("all have ended", async () => (await one.client.sessions()).items.every((it) => it.status === "idle"));
  });

  await t.step("one that is full still cancels a command that another has let go of", async () => {
    const replies = [];
    await two.stop();
    model.replies.push(...Array(LIMITS.runningTurns).fill(() => new Promise((reply) => replies.push(reply))));
    for (let count = 0; count < LIMITS.runningTurns; count++) await (await one.session()).send();
    await two.start();
    const left = await two.session([calls(held("left"))], { approval_mode: "bypass-approvals" });
    await left.send();
    const pid = await begun("left");
    await two.stop("SIGTERM");
    await (await one.session([])).send();
    left.server = one;
    assert.equal((await left.cancel()).status, "cancelled");
    assert.ok(!alive(pid));
    for (const reply of replies) reply(say("done"));
    await until("all have ended", async () => (await one.client.sessions()).items.every((it) => it.status === "idle"));
  });

  await t.step("one that was stopped past its lease commits nothing when it wakes", async () => {
    const stale = Promise.withResolvers();
    await two.stop();
    model.replies.push(() => stale.promise, say("from the successor"));
    const session = await one.session(undefined, { approval_mode: "bypass-approvals" });
    await session.send();
    await until("the model is called", () => model.replies.length === 1);
    one.process.kill("SIGSTOP");
    try {
      await two.start();
      stale.resolve({ text: "from the sleeper", ...calls(shell("touch sleeper")) });
      session.server = two;
      assert.equal((await session.ended()).reply, "from the successor");
    } finally {
      one.process.kill("SIGCONT");
    }
    const log = await session.events();
    assert.equal((await (await one.session([say("awake")])).prompt()).reply, "awake");
    await one.stop("SIGTERM");
    assert.deepEqual(await session.events(), log);
    assert.ok(!exists(one.workspace, "sleeper"));
  });
});
