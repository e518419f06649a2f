import assert from "node:assert/strict";
import { Webhook } from "standardwebhooks";
import { Client } from "../../src/client/mod.ts";
import { LIMITS } from "../../src/contract/mod.ts";
import { checkedCallbackUrl } from "../../src/inbox/outside/callback-url.ts";
import { rowsOf } from "../support/outbox.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { mockReceiver } from "../support/receiver.ts";
import { holdpoint, startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { until } from "../support/wait.ts";

const sharedServer = shared(() => startServer({ config: '[rules]\ndeny = ["run_shell(rm *)"]\n' }));
const status = (code, headers = {}) => new Response(null, { status: code, headers });

/** A service whose token may be called back under /hooks of a receiver of its own. */
async function service(server) {
  const receiver = mockReceiver();
  const prefix = `${receiver.url}/hooks`;
  const made = await server.client.createToken({ name: "fn", scope: "service", callback_prefix: prefix });
  const client = new Client({ url: server.url, token: made.token });
  return Object.assign(receiver, {
    made,
    client,
    prefix,
    file: (more = {}) => client.file({ title: "Go?", callback_url: prefix, ...more }),
    verified: ({ text, headers }) => new Webhook(made.callback_secret).verify(text, headers),
  });
}

const drained = (server, { made }) =>
  until("nothing is queued", async () => !(await rowsOf(server, "outbox")).some((it) => it.target.endsWith(made.id)));

const CLOSINGS = {
  "an answer": [{}, (admin, id) => admin.resolve(id, { decision: "deny" }), ["deny"]],
  "an expiry": [{ timeout_seconds: 0.05 }, () => {}, ["expired"]],
  "a withdrawal": [{}, (admin, id) => admin.withdraw(id), ["cancelled"]],
  "a rule": [{ detail: { command: "rm x" } }, () => {}, ["deny"]],
  "a yes that is taken back": [{}, async (admin, id) => {
    await admin.resolve(id, { decision: "allow" });
    await admin.resolve(id, { decision: "deny" });
  }, ["allow", "deny"]],
  "a yes that has lapsed": [{ valid_seconds: 0.001 }, async (admin, id, asker) => {
    const { valid_until } = await admin.resolve(id, { decision: "allow" });
    await until("it has lapsed", () => Date.now() > Date.parse(valid_until) + 5);
    await assert.rejects(asker.claim(id, { claimant: "a" }), { status: 409 });
  }, ["allow", "expired"]],
};

for (const [how, [fields, close, expected]] of Object.entries(CLOSINGS)) {
  Deno.test(`a callback tells of ${how}, signed, and of nothing else`, async () => {
    const server = await sharedServer();
    await using fn = await service(server);
    await server.client.resolve((await fn.file({ callback_url: undefined })).id, { decision: "allow" });
    const { id } = await fn.file({ ...fields, callback_url: `${fn.prefix}/7?job=1` });
    await close(server.client, id, fn.client);
    await fn.wait(expected.length);
    await drained(server, fn);
    const told = fn.received.map(fn.verified)
      .map(({ type, data: { request } }) => [type, request.id, request.answer?.decision ?? request.status]);
    assert.deepEqual(told, expected.map((it) => ["request_closed", id, it]));
    assert.equal(fn.received[0].path, "/hooks/7");
  });
}

Deno.test("a callback_url that is not under the token's prefix is a 422, and files nothing", async () => {
  const server = await sharedServer();
  await using fn = await service(server);
  await using other = mockReceiver();
  const paths = ["-other", "/../x", "/%2e%2E/x", "/..%2fx", "/a/%252e%252e%252fx", "/..;/x", "\\..\\x", "/..%5cx"];
  const urls = [
    ...[...paths, "/.%09./x", "%2f..", "/x#y", `/${"é".repeat(400)}`].map((path) => fn.prefix + path),
    fn.url,
    `${other.url}/hooks`,
    fn.prefix.replace("http:", "https:"),
    fn.prefix.replace("//", "//me:pw@"),
    `${fn.url}@${new URL(other.url).host}/hooks`,
    `blob:${fn.prefix}`,
    "/hooks",
    "",
  ];
  for (const callback_url of urls) {
    await assert.rejects(fn.file({ callback_url, key: "k" }), { status: 422, message: /callback_url/ }, callback_url);
  }
  assert.equal((await fn.file({ key: "k", callback_url: `${fn.prefix}/a%2Fb..c?next=../x` })).status, "pending");
  const { status, text } = await server.http("POST", "/v1/inbox", { title: "Go?", callback_url: fn.prefix });
  assert.deepEqual([status, /has none/.test(text)], [422, true]);
});

Deno.test("a prefix without a path does not cover a longer host name", () => {
  assert.throws(() => checkedCallbackUrl("https://a.example.evil/", "https://a.example"), { status: 422 });
  assert.equal(checkedCallbackUrl("HTTPS://A.example:443/x", "https://a.example"), "https://a.example/x");
});

Deno.test("only an admin gives a prefix, which is a plain URL, to a token that files requests", async () => {
  const server = await sharedServer();
  await using receiver = mockReceiver();
  const asked = { name: "fn", scope: "service", callback_prefix: receiver.url };
  const wrong = ["", "hooks", `${receiver.url}?a`, receiver.url.replace("http", "ftp")];
  for (const more of [{ scope: "inbox" }, ...wrong.map((callback_prefix) => ({ callback_prefix }))]) {
    await assert.rejects(server.client.createToken({ ...asked, ...more }), { status: 422 });
  }
  await server.http("POST", "/v1/people", { name: "ana" });
  const { token } = await server.client.createToken({ name: "ana", scope: "member", person: "ana" });
  await assert.rejects(new Client({ url: server.url, token }).createToken(asked), { status: 403 });
});

Deno.test("a repeat of a key must have the same callback_url", async () => {
  await using fn = await service(await sharedServer());
  assert.equal((await fn.file({ key: "k" })).id, (await fn.file({ key: "k" })).id);
  await assert.rejects(fn.file({ key: "k", callback_url: `${fn.prefix}/2` }), { code: "key_reused" });
});

Deno.test("no reply, event or audit entry has the callback's URL or secret", async () => {
  const server = await sharedServer();
  await using fn = await service(server);
  const { id, session_id } = await fn.file({ callback_url: `${fn.prefix}/private-path` });
  await server.client.resolve(id, { decision: "allow" });
  for (const path of [`inbox/${id}`, "inbox?status=all", `sessions/${session_id}/events`, "audit", "tokens"]) {
    const { status, text } = await server.http("GET", `/v1/${path}`, undefined, { Accept: "application/json" });
    assert.equal(status, 200);
    assert.doesNotMatch(text, /private-path|whsec_/, path);
  }
  await drained(server, fn);
});

async function outlastsItsThread(server) {
  await using fn = await service(server);
  fn.reply = () => status(307, { Location: `${fn.url}/elsewhere` });
  const { id, session_id } = await fn.file();
  assert.equal((await server.http("DELETE", `/v1/sessions/${session_id}`)).status, 204);
  const count = (await fn.wait(1)).length;
  fn.reply = () => status(204);
  const { request } = fn.verified((await fn.wait(count + 1)).at(-1)).data;
  assert.deepEqual([request.id, request.status], [id, "cancelled"]);
  assert.deepEqual([...new Set(fn.received.map(({ path }) => path))], ["/hooks"]);
}

Deno.test("a callback follows no redirect, and outlasts its thread", async () => {
  await outlastsItsThread(await sharedServer());
});

testOnPostgres("a callback outlasts its thread on PostgreSQL [long]", async () => {
  await using postgres = await startPostgres();
  await using server = await startServer({ args: ["--db", postgres.url()] });
  await outlastsItsThread(server);
});

Deno.test("a URL that hangs holds up no other callback of its token, even in its thread [long]", async () => {
  const server = await sharedServer();
  await using fn = await service(server);
  fn.reply = ({ path }) => path === "/hooks/dead" ? fn.hang() : status(204);
  const refused = { detail: { command: "rm x" } };
  for (let at = 0; at < LIMITS.callbacksAtOnce + 1; at++) {
    await fn.file({ ...refused, thread: `t${at}`, callback_url: `${fn.prefix}/dead` });
  }
  await fn.file({ ...refused, thread: "t0" });
  await fn.wait(1, ({ path }) => path === "/hooks");
  assert.doesNotMatch(server.stderr, /no reply in/);
  assert.equal(fn.received.length, LIMITS.deliveriesAtOnce + 1);
  await server.client.revokeToken(fn.made.id);
});

Deno.test("a URL that is down is only probed, while the other callbacks of its token arrive", async () => {
  const server = await sharedServer();
  await using fn = await service(server);
  fn.reply = ({ path }) => status(path === "/hooks/dead" ? 503 : 204);
  const refused = { detail: { command: "rm x" } };
  for (let at = 0; at < 40; at++) await fn.file({ ...refused, callback_url: `${fn.prefix}/dead` });
  await fn.file(refused);
  await fn.wait(1, ({ path }) => path === "/hooks");
  assert.ok(fn.received.length < 30, `${fn.received.length} attempts`);
  await server.client.revokeToken(fn.made.id);
});

Deno.test("a revoked token is called no more, neither again nor for the requests that end with it", async () => {
  const server = await sharedServer();
  await using fn = await service(server);
  const revoked = Promise.withResolvers();
  fn.reply = () => revoked.promise;
  await fn.file();
  await server.client.resolve((await fn.file()).id, { decision: "allow" });
  await fn.wait(1);
  await server.client.revokeToken(fn.made.id);
  revoked.resolve(status(500));
  await drained(server, fn);
  assert.equal(fn.received.length, 1);
});

Deno.test("token create shows the callback secret, and token rotate a new one that signs from then on", async () => {
  const server = await sharedServer();
  await using receiver = mockReceiver();
  const token = (...args) => holdpoint(["token", ...args], { ...server.env, HOLDPOINT_URL: server.url });
  const made = await token("create", "rotated", "--scope", "service", "--callback-prefix", receiver.url);
  const body = { title: "Go?", callback_url: receiver.url };
  const { id } = await new Client({ url: server.url, token: made.stdout.trim() }).file(body);
  const rotated = await token("rotate", "rotated");
  await server.client.resolve(id, { decision: "allow" });
  const [{ text, headers }] = await receiver.wait(1);
  const [before, after] = [made, rotated].map(({ stderr }) => new Webhook(/whsec_\S+/.exec(stderr)[0]));
  assert.throws(() => before.verify(text, headers));
  assert.equal(after.verify(text, headers).data.request.id, id);
});
