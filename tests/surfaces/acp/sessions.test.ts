import assert from "node:assert/strict";
import { chunk, httpError, NEVER, sse } from "../../support/fake-model.ts";
import { exists, textOf } from "../../support/files.ts";
import { calls, say, shell } from "../../support/script.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";
import { sessionIds, startEditor, TestEditor, text } from "./editor.ts";
import { PNG, world } from "./world.ts";

const KEY = { idempotencyKey: "clé 🔑\n1" };

/** Gives a new session two ended turns, and a third that waits for an approval. */
async function waitingSession(editor: TestEditor, next: (...replies: object[]) => void) {
  next({ text: "Looking.", ...calls(shell("echo one")) }, say("Seen."), httpError(404, "No such model"));
  const session = await editor.open();
  const end = session.prompt([...text("Look"), { type: "image", mimeType: "image/png", data: PNG }]);
  await (await session.asked()).choose("allow");
  await end;
  await session.prompt("Again");
  const loaded = await editor.load(session.id);
  next(calls(shell("echo ran >> count")));
  const prompt = loaded.draft("Count", KEY);
  await editor.write(prompt);
  await loaded.asked();
  return { id: session.id, prompt };
}

/** An editor whose predecessor was killed with two sessions at an approval and a third in the middle of a reply. */
async function startAfterKill(version: number) {
  await using stack = new AsyncDisposableStack();
  const { model, next, server } = stack.use(world());
  const killed = stack.use(await startEditor(version, server, { process: true }));
  const toReplay = await waitingSession(killed, next);
  const toRepeat = await waitingSession(killed, next);
  next(sse(chunk({ content: "half a rep" }), NEVER));
  const streaming = await killed.open();
  await killed.write(streaming.draft());
  await streaming.sees(/half a rep/);
  next(say("A whole reply."));
  await killed.stop("SIGKILL");

  const editor = stack.use(await startEditor(version, server));
  const cutOff = await editor.load(streaming.id);
  await until("the model is called again", () => model.replies.length === 0);
  return Object.assign(stack.move(), { model, next, server, killed, editor, toReplay, toRepeat, cutOff });
}

for (const version of [1, 2]) {
  const setUp = shared(() => startAfterKill(version));

  Deno.test(`ACP ${version}: after a kill, a load replays the history before it replies, and then asks again [long]`, async () => {
    const { editor, toReplay } = await setUp();
    const session = await editor.load(toReplay.id);
    const history = session.beforeReply;
    assert.equal(session.text(/^user_message/, history), "LookAgainCount");
    assert.match(session.text(/^agent_message/, history), /^Looking\.Seen\.\s*The turn failed: .*No such model/);
    assert.ok(JSON.stringify(history).includes(PNG));
    assert.deepEqual(session.calls(history).map(({ status }) => status), ["completed", "pending"]);
    assert.ok(history.every((message) => !("id" in message)));
    if (version === 2) {
      const last = session.updates(/./, history).slice(-2);
      assert.deepEqual(last.map((it) => it.state ?? it.sessionUpdate), ["replay_complete", "requires_action"]);
    }
    assert.equal((await session.asked()).call.title, "echo ran >> count");
  });

  Deno.test(`ACP ${version}: a reply that a kill cut off is made again`, async () => {
    const { cutOff } = await setUp();
    await cutOff.sees(/A whole reply/);
  });

  if (version === 2) {
    Deno.test(`ACP ${version}: after a kill, a prompt repeated under its key gives the same message`, async () => {
      const { model, next, killed, editor, toRepeat } = await setUp();
      const { messageId } = (await killed.replyTo(toRepeat.prompt)).result;
      const session = await editor.load(toRepeat.id);
      next(say("Counted."));
      await (await session.asked()).choose("allow");
      await session.sees(/Counted\./);
      assert.equal(session.updates(/^user_message/).at(-1).messageId, messageId);
      const modelCalls = model.requests.length;
      assert.deepEqual(await editor.request("session/prompt", toRepeat.prompt.params), { messageId });
      assert.equal((await editor.send("session/prompt", session.draft("Other", KEY).params)).error.code, -32602);
      const empty = session.draft("Other", { idempotencyKey: "" });
      assert.equal((await editor.send("session/prompt", empty.params)).error.code, -32602);
      assert.equal(await session.prompt("New"), "end_turn");
      assert.equal(model.requests.length, modelCalls + 1);
    });
  }

  Deno.test(`ACP ${version}: a load in another folder says where the session works`, async () => {
    const { server, editor } = await setUp();
    const { id } = await editor.open();
    assert.match((await editor.load(id, { cwd: server.folder.path })).text(), /This session works in /);
  });

  Deno.test(`ACP ${version}: close cancels the work and keeps the session, which can be loaded again`, async () => {
    const { next, server, editor } = await setUp();
    next(calls(shell("touch closed")));
    const session = await editor.open();
    const end = session.prompt();
    const asked = await session.asked();
    const closed = await editor.send("session/close", { sessionId: session.id });
    assert.equal(await end, "cancelled");
    await asked.withdrawn();
    assert.equal((await session.prompt()).code, -32002);
    assert.ok(editor.messages.indexOf(session.messages.at(-1)) < editor.messages.indexOf(closed));
    assert.ok(sessionIds(await editor.request("session/list", {})).includes(session.id));
    next();
    assert.equal(await (await editor.load(session.id)).prompt(), "end_turn");
    assert.ok(!exists(server.workspace, "closed"));
  });

  Deno.test(`ACP ${version}: delete cancels the work and removes the session, and can be repeated`, async () => {
    const { next, server, editor } = await setUp();
    next(calls(shell("touch deleted")));
    const session = await editor.open();
    const end = session.prompt();
    await session.asked();
    for (const method of ["delete", "delete", "close"]) {
      await editor.request(`session/${method}`, { sessionId: session.id });
    }
    assert.equal(await end, "cancelled");
    assert.ok(!sessionIds(await editor.request("session/list", {})).includes(session.id));
    assert.equal((await editor.send(...editor.loading(session.id))).error.code, -32002);
    assert.ok(!exists(server.workspace, "deleted"));
  });

  Deno.test(`ACP ${version}: a request outlives the end of stdin, and a resume asks it with no replay [long]`, async () => {
    await using it = world();
    const { next, server } = it;
    const cwd = server.workspace;
    await using first = await startEditor(version, server, { process: true });
    const { id } = await waitingSession(first, next);
    assert.equal((await first.stop()).code, 0);

    await using editor = await startEditor(version, server);
    await editor.request("session/resume", { sessionId: id, cwd });
    const asked = await editor.wait("it asks", () => editor.messages.find((it) => it.method && "id" in it));
    const updates = editor.messages.flatMap(({ params }) => params?.update ?? []);
    const expected = version === 1 ? ["tool_call"] : ["tool_call_update", "state_update"];
    assert.deepEqual(updates.map(({ sessionUpdate }) => sessionUpdate), [...expected, "available_commands_update"]);
    next(say("Counted."));
    await editor.write({ id: asked.id, result: { outcome: { outcome: "selected", optionId: "allow" } } });
    await editor.wait("the turn ends", () => JSON.stringify(editor.messages).includes("Counted."));
    assert.equal(textOf(cwd, "count"), "ran\n");
  });

  Deno.test(`ACP ${version}: a cancel that is sent just before the end of stdin is stored [long]`, async () => {
    await using it = world();
    const { next, server } = it;
    await using editor = await startEditor(version, server, { process: true });
    next(calls(shell("true")));
    const session = await editor.open();
    await editor.write(session.draft());
    await session.asked();
    // A prompt with an image cannot steer, so it is a turn of its own.
    const queued = () => session.draft([{ type: "image", mimeType: "image/png", data: PNG }]);
    await Promise.all([editor.write(queued(), queued(), session.cancellation), editor.stop()]);
    await server.start();
    const { items } = await server.client.turns(session.id);
    assert.deepEqual(items.map(({ status }) => status), ["cancelled", "cancelled", "cancelled"]);
  });
}
