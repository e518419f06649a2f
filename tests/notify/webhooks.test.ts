import assert from "node:assert/strict";
import { createECDH } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { tempFolder, writeFiles } from "../support/files.ts";
import { rowsOf } from "../support/outbox.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { mockReceiver } from "../support/receiver.ts";
import { call, calls, DENY, say, shell } from "../support/script.ts";
import { holdpoint, holdpointArgs, startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { Running } from "../support/terminal.ts";
import { until } from "../support/wait.ts";

const SECRET = `whsec_${btoa("thirty-two bytes of test secret!")}`;
const env = { HOOK_SECRET: `${SECRET}\n` };
const configFor = (url) => `[[webhooks]]\nurl = "${url}"\nsecret_env = "HOOK_SECRET"\n`;
const verified = ({ text, headers }) => new Webhook(SECRET).verify(text, headers);
const idOf = ({ headers }) => headers["webhook-id"];
const from = (session) => ({ text }) => text.includes(session.id);
const status = (code, headers = {}) => new Response(null, { status: code, headers });

/** A server whose webhook, with a password and a secret path in its URL, leads to a mock receiver. */
async function startHooked(kills = 0) {
  await using resources = new AsyncDisposableStack();
  const receiver = resources.use(mockReceiver());
  const url = `${receiver.url.replace("//", "//me:p%40ss@")}/hook/secret-path`;
  const server = resources.use(await startServer({ kills, config: configFor(url), env }));
  const drained = () => until("the outbox is empty", async () => (await rowsOf(server, "outbox")).length === 0);
  return Object.assign(resources.move(), { receiver, server, drained });
}

const sharedHooked = shared(startHooked);

Deno.test("webhooks carry the stored events of requests and turn ends, signed and in order", async () => {
  const { receiver, server, drained } = await sharedHooked();
  receiver.reply = () => status(204);
  const session = await server.session([calls(shell("echo 'é \u{1F600}'")), say("no"), calls(shell("rm x"))]);
  await session.prompt();
  await session.answer(DENY);
  await session.prompt();
  await session.cancel();
  await session.prompt();
  const received = await receiver.wait(7, from(session));
  const stored = (await session.events()).filter(({ type }) => /^request_|^turn_(comp|fail|canc)/.test(type));
  assert.deepEqual(received.map(verified), stored);
  assert.equal(stored.at(-1).type, "turn_failed");
  assert.equal(new Set(received.map(idOf)).size, 7);
  assert.equal(received[0].headers.authorization, `Basic ${btoa("me:p@ss")}`);
  await drained();
});

Deno.test("a failed delivery is tried again under its id, and a redirect is not followed", async () => {
  const { receiver, server, drained } = await sharedHooked();
  const replies = [status(500), status(307, { Location: "/elsewhere" })];
  receiver.reply = () => replies.shift() ?? status(200);
  const session = await server.session([say("done")]);
  await session.prompt();
  const received = await receiver.wait(3, from(session));
  assert.equal(new Set(received.map(idOf)).size, 1);
  assert.deepEqual(received.map(verified).map(({ type }) => type), Array(3).fill("turn_completed"));
  assert.deepEqual(received.map(({ path }) => path), Array(3).fill("/hook/secret-path"));
  await drained();
  assert.match(server.stderr, /will be tried again.*it replied 500/);
  assert.doesNotMatch(server.stderr, /secret-path|p%40ss|whsec/);
});

Deno.test("a reply of 410 ends a delivery", async () => {
  const { receiver, server, drained } = await sharedHooked();
  receiver.reply = () => status(410);
  const session = await server.session([say("done")]);
  await session.prompt();
  await drained();
  assert.equal(receiver.received.filter(from(session)).length, 1);
});

Deno.test("two servers on one database send each event once", async () => {
  const { receiver, server, drained } = await sharedHooked();
  receiver.reply = () => new Promise((resolve) => setTimeout(() => resolve(status(200)), 250));
  await using second = await startServer({ beside: server, env });
  const sessions = await Promise.all(
    Array.from({ length: 20 }, (_, at) => [server, second][at % 2].session([say("")])),
  );
  await Promise.all(sessions.map((session) => session.prompt()));
  await drained();
  assert.deepEqual(sessions.map((it) => receiver.received.filter(from(it)).length), Array(20).fill(1));
});

Deno.test("Retry-After puts a delivery off", async () => {
  await using own = await startHooked();
  const { receiver, server } = own;
  receiver.reply = () => status(429, { "Retry-After": "600" });
  const session = await server.session([say("done")]);
  await session.prompt();
  await until("it is put off", async () => (await rowsOf(server, "outbox"))[0].due_at > Date.now() + 500_000);
});

Deno.test("a receiver that is down is probed, logged once and in the metrics, and then gets everything", async () => {
  await using own = await startHooked();
  const { receiver, server, drained } = own;
  const metrics = async () => (await server.http("GET", "/metrics")).text;
  receiver.reply = () => status(503);
  for (let at = 0; at < 40; at++) await server.client.file({ title: "Go?" });
  const text = await metrics();
  assert.match(text, /^holdpoint_queued_deliveries\{kind="webhook"\} 40$/m);
  assert.match(text, /^holdpoint_queued_delivery_age_seconds\{kind="webhook"\} (?!0$)/m);
  assert.match(text, /^holdpoint_peer_failures_total\{kind="webhook"\} [1-9]/m);
  assert.match(text, /^holdpoint_failing_peers\{kind="webhook"\} [1-9]/m);
  assert.ok(receiver.received.length < 30, `${receiver.received.length} attempts`);

  const taken = new Set();
  receiver.reply = (it) => (taken.add(idOf(it)), status(204));
  await drained();
  assert.equal(taken.size, 40);
  assert.equal(server.stderr.match(/will be tried again/g).length, 1);
});

Deno.test("events that a receiver always refuses keep no later one from it", async () => {
  await using own = await startHooked();
  const { receiver, server } = own;
  receiver.reply = ({ text }) => status(text.includes("Refused") ? 500 : 204);
  for (let at = 0; at < 5; at++) await server.client.file({ title: "Refused" });
  await receiver.wait(5);
  await receiver.wait(1, from(await server.client.file({ title: "Taken" })));
});

Deno.test("a deleted session's deliveries still arrive, with those of the deletion, and then nothing of it is left", async () => {
  await using own = await startHooked();
  const { receiver, server, drained } = own;
  receiver.reply = () => status(500);
  const content = "A long line. ".repeat(10_000);
  const session = await server.session([calls(call("write_file", { path: "long.txt", content }))]);
  await session.prompt();
  const opened = (await session.events()).find(({ type }) => type === "request_opened");
  await server.http("DELETE", session.path);
  const undelivered = new Set((await rowsOf(server, "outbox")).map(({ id }) => id));
  assert.equal(undelivered.size, 3);

  const received = [];
  receiver.reply = (delivery) => (received.push(delivery), status(204));
  await drained();
  const events = new Map(received.map((it) => [idOf(it), verified(it)]));
  assert.deepEqual(new Set(events.keys()), undelivered);
  const [first, closed, ended] = [...events.values()].sort((a, b) => a.seq - b.seq);
  assert.deepEqual(first, opened);
  assert.partialDeepStrictEqual(closed, { type: "request_closed", data: { request: { arguments: { content } } } });
  assert.equal(ended.type, "turn_cancelled");
  for (const table of ["events", "blobs", "blob_chunks"]) assert.deepEqual(await rowsOf(server, table), []);
});

Deno.test("a receiver that hangs holds up neither the turn nor a shutdown, and loses nothing [long]", async () => {
  await using own = await startHooked(1);
  const { receiver, server, drained } = own;
  receiver.reply = receiver.hang;
  const session = await server.session([calls(shell("rm x")), say("done")]);
  await session.prompt();
  await receiver.wait(1, from(session));
  assert.equal((await session.answer(DENY)).status, "completed");
  assert.equal((await server.stop("SIGTERM")).code, 0);
  receiver.reply = () => status(200);
  await server.start();
  assert.equal(new Set((await receiver.wait(4, from(session))).map(idOf)).size, 3);
  await drained();
});

Deno.test("a delivery survives kill -9 [long]", async () => {
  await using own = await startHooked(1);
  const { receiver, server, drained } = own;
  receiver.reply = () => status(503);
  const session = await server.session([say("done")]);
  await session.prompt();
  await until("the failure is stored", () => server.stderr.includes("it replied 503"));
  await server.stop();
  receiver.reply = () => status(200);
  await server.start();
  await drained();
  const received = receiver.received.filter(from(session));
  assert.ok(received.length >= 2);
  assert.equal(new Set(received.map(idOf)).size, 1);
});

Deno.test("serve does not start with a webhook that it could not sign", async () => {
  await using receiver = mockReceiver();
  using home = tempFolder();
  writeFiles(home.path, { "config.toml": configFor(receiver.url) });
  for (const [HOOK_SECRET, fault] of [[undefined, "is not set"], ["not base64!", "must be whsec_"]]) {
    const { code, stderr } = await holdpoint(["serve", "--port", "0"], { HOLDPOINT_HOME: home.path, HOOK_SECRET });
    assert.notEqual(code, 0);
    assert.ok(stderr.includes(`webhooks[0].secret_env: the variable HOOK_SECRET ${fault}`), stderr);
  }
});

Deno.test("a local run sends the end of its turn before it exits", async () => {
  await using receiver = mockReceiver();
  using folder = tempFolder();
  writeFiles(folder.path, { "home/config.toml": configFor(receiver.url), "work/script.json": '[{"text": "done"}]' });
  const settings = { HOLDPOINT_HOME: `${folder.path}/home`, ...env };
  const args = holdpointArgs(["run", "--scripted", "script.json", "go"]);
  const { code, stderr } = await new Running(Deno.execPath(), args, settings, `${folder.path}/work`, "null").ended;
  assert.equal(code, 0, stderr);
  assert.deepEqual(receiver.received.map(verified).map(({ data }) => data), [{ reply: "done" }]);
});

testOnPostgres(
  "on PostgreSQL, two servers try each webhook and push until it is taken, and no more [long]",
  async () => {
    await using postgres = await startPostgres();
    await using receiver = mockReceiver();
    const isFirst = (it) =>
      receiver.received.find((other) => other.path === it.path && idOf(other) === idOf(it)) === it;
    receiver.reply = (it) => status(isFirst(it) ? 500 : 200);
    const options = { env, args: ["--db", postgres.url()] };
    const config = `${configFor(receiver.url)}[push]\nservices = ["${receiver.url}"]\n`;
    await using one = await startServer({ ...options, config });
    await using other = await startServer({ ...options, beside: one });
    const keys = { p256dh: createECDH("prime256v1").generateKeys("base64url"), auth: "A".repeat(22) };
    await other.http("POST", "/v1/push/subscriptions", { endpoint: `${receiver.url}/push`, keys });

    const scripts = [[calls(shell("true"))], ...Array(9).fill([say("done")])];
    await Promise.all(scripts.map(async (script, at) => (await [one, other][at % 2].session(script)).prompt()));
    await receiver.wait(22);
    await Promise.all([one.close(), other.close()]);
    const tries = Map.groupBy(receiver.received, idOf);
    assert.deepEqual([...tries.values()].map(({ length }) => length), Array(11).fill(2));
  },
);

Deno.test("webhooks tell of an outside request, its answer, its claim and its outcome", async () => {
  const { receiver, server: { client }, drained } = await sharedHooked();
  receiver.reply = () => status(204);
  const allow = ({ id }) => client.resolve(id, { decision: "allow" });
  const { request } = await client.gate({ title: "Ship it?" }, () => "shipped", { onPending: allow });
  const received = (await receiver.wait(4, from(request))).map(verified);
  assert.deepEqual(received, (await client.events(request.session_id)).items);
  assert.equal(received.at(-1).data.request.outcome.result, "shipped");
  await drained();
});
