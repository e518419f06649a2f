import assert from "node:assert/strict";
import { Client } from "../../../src/client/mod.ts";
import { exists, textOf } from "../../support/files.ts";
import { ALLOW, calls, DENY, say, shell } from "../../support/script.ts";
import { startServer, type TestServer, TOKEN } from "../../support/server.ts";
import { Computer, terminalTest } from "../../support/terminal.ts";
import { until } from "../../support/wait.ts";
import { sharedServer } from "../shared-server.ts";

const pending = (server: TestServer) =>
  until("a request is pending", async () => (await server.client.inbox()).items[0]);

async function phoneOf({ client, url }: TestServer) {
  return new Client({
    url,
    token: (await client.createToken({ name: "phone", scope: "inbox" })).token,
    surface: "web",
  });
}

const setUp = sharedServer();
const touch = (name: string) => calls(shell(`touch ${name}`));
const COUNT = [calls(shell("echo x >> count")), say("ok")];

terminalTest("run --server closes a card that somebody else answers, and drops what was typed for it", async () => {
  const server = await setUp();
  using computer = new Computer({}, { HOLDPOINT_TOKEN: TOKEN });
  const phone = await phoneOf(server);
  await using run = computer.terminal(computer.scripted([touch("a"), touch("b"), say("ok")], "--server", server.url));
  await run.card();
  // This key is typed without Enter, and must not answer the next card.
  await run.send("y");
  await run.says("> y");
  await phone.resolve((await pending(server)).id, { ...DENY, reason: "not that" });
  assert.match(await run.answer(""), /Already denied by phone \(web\): not that\n[^]*\$ touch b/);
  assert.match(await run.card(), /Type one of these/);
  await run.send("y\n");
  assert.equal((await run.ended).code, 0);
  assert.ok(!exists(computer.workspace, "a"));
  assert.ok(exists(computer.workspace, "b"));
});

terminalTest(
  "run --server takes an answer across a restart of the server, and resumes after its own kill [long]",
  async () => {
    await using server = await startServer({ kills: 1 });
    using computer = new Computer({}, { HOLDPOINT_TOKEN: TOKEN });
    const phone = await phoneOf(server);
    await using run = computer.terminal(computer.scripted([touch("b"), touch("c"), say("ok")], "--server", server.url));
    await run.card();
    const first = await pending(server);
    await server.restart();
    await run.send("y\n");
    assert.match(await run.card(), /\$ touch c/);
    await assert.rejects(phone.resolve(first.id, DENY), { code: "already_closed" });
    assert.equal((await phone.request(first.id)).surface, "terminal");

    await run.signal("SIGKILL");
    await phone.resolve((await pending(server)).id, ALLOW);
    const resumed = await computer.run(["run", "--resume", computer.record(run).id, "--server", server.url]);
    assert.equal(resumed.code, 0);
    assert.equal(resumed.stdout, "ok\n");
    assert.ok(exists(computer.workspace, "b"));
    assert.ok(exists(computer.workspace, "c"));
    assert.equal(computer.record(run).results().length, 2);
  },
);

Deno.test("run --server with no terminal waits for a person, and says where to answer", async () => {
  const server = await setUp();
  using computer = new Computer({}, { HOLDPOINT_TOKEN: TOKEN });
  const args = computer.scripted(COUNT, "--server", `${server.url}/`);
  await using run = computer.spawn(args);
  const { id } = await pending(server);
  await run.says(id);
  assert.ok(run.stderr.includes(`Answer at ${server.url}/`));
  await server.client.resolve(id, ALLOW);
  assert.equal((await run.ended).code, 0);
  assert.equal(run.stdout, "ok\n");
  assert.equal(textOf(computer.workspace, "count"), "x\n");
  assert.match(run.stderr, /allowed by admin/);
  assert.equal(computer.record(run).json("summary").args.auto_answer, false);
});

Deno.test("run --server exits 130 when its turn is cancelled on the server", async () => {
  const server = await setUp();
  using computer = new Computer({}, { HOLDPOINT_TOKEN: TOKEN });
  const args = computer.scripted(COUNT, "--server", `${server.url}/`);
  await using run = computer.spawn(args);
  const { session_id, turn_id } = await pending(server);
  await server.client.cancel(session_id, turn_id);
  assert.equal((await run.ended).code, 130);
  assert.equal(computer.record(run).json("summary").outcome, "interrupted");
});

Deno.test("run --server cancels its turn on the server when it gets a signal, and exits 130", async () => {
  const server = await setUp();
  using computer = new Computer({}, { HOLDPOINT_TOKEN: TOKEN });
  const args = computer.scripted(COUNT, "--server", `${server.url}/`);
  await using run = computer.spawn(args);
  await run.says("Waiting for a person");
  assert.equal((await run.kill("SIGTERM")).code, 130);
  assert.deepEqual((await server.client.inbox()).items, []);
});

Deno.test("run --server exits 2 on a wrong token, and leaves no record", async () => {
  const server = await setUp();
  using computer = new Computer({}, { HOLDPOINT_TOKEN: TOKEN });
  const args = computer.scripted(COUNT, "--server", `${server.url}/`);
  const { code, stderr } = await computer.run(args, { HOLDPOINT_TOKEN: "wrong" });
  assert.equal(code, 2);
  assert.match(stderr, /does not accept this token/);
  assert.deepEqual(computer.records(), []);
});

Deno.test("run --server exits 2 when nothing listens there, and leaves no record", async () => {
  using computer = new Computer({}, { HOLDPOINT_TOKEN: TOKEN });
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const url = `http://127.0.0.1:${listener.addr.port}/`;
  listener.close();
  const { code, stderr } = await computer.run(computer.scripted(COUNT, "--server", url));
  assert.equal(code, 2);
  assert.match(stderr, /cannot reach .*refused/);
  assert.deepEqual(computer.records(), []);
});
