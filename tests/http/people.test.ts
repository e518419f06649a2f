import assert from "node:assert/strict";
import { createECDH, randomBytes } from "node:crypto";
import { join } from "node:path";
import { rowsOf } from "../support/outbox.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { mockReceiver } from "../support/receiver.ts";
import { ALLOW, call, calls, say } from "../support/script.ts";
import { holdpoint, startServer, TOKEN } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { openStream } from "../support/stream.ts";
import { addPerson, seenWith } from "../support/team.ts";
import { until } from "../support/wait.ts";

const pushService = shared(() => mockReceiver());
const setup = shared(async () =>
  startServer({ config: `approvers = ["oncall"]\n[push]\nservices = ["${(await pushService()).url}/"]\n` })
);

const WRITE = [calls(call("write_file", { path: "note", content: "x" })), say("done")];

/** A new session of this caller's, and the request that it waits on. */
async function ask(caller) {
  const session = await caller.session(WRITE);
  return { session, request: (await session.prompt()).open_requests[0] };
}

const idsIn = async (caller, query = {}) => (await caller.client.inbox(query)).items.map(({ id }) => id);

Deno.test("a person is added, changed and removed, which revokes their tokens", async () => {
  const server = await setup();
  const member = await addPerson(server, ["support"]);
  const me = await member.client.me();
  assert.partialDeepStrictEqual(me, { token: { scope: "member" }, person: { name: member.name, groups: ["support"] } });
  const changed = await server.client.updatePerson(member.name, { slack: "U123" });
  assert.deepEqual(changed, { ...me.person, slack: "U123" });
  await server.client.deletePerson(member.name);
  assert.equal((await member.http("GET", "/v1/me")).status, 401);
  assert.ok(!(await server.client.people()).items.some(({ name }) => name === member.name));
});

Deno.test("a name is unique among people and groups, in whatever case", async () => {
  const server = await setup();
  const { name } = await addPerson(server, ["legal"]);
  const add = async (body) => (await server.http("POST", "/v1/people", body)).json;
  assert.equal((await add({ name: name.toUpperCase() })).code, "name_taken");
  assert.equal((await add({ name: "legal" })).code, "name_taken");
  assert.equal((await add({ name: "another", groups: [name] })).field, "groups[0]");
  assert.match((await add({ name: "another", groups: ["Legal"] })).detail, /spelled legal/);
});

Deno.test("a member makes, lists and revokes inbox tokens of their own, and no others", async () => {
  const server = await setup();
  const [member, other] = [await addPerson(server), await addPerson(server)];
  const refused = [{ scope: "admin" }, { scope: "member" }, { scope: "service", person: other.name }, {
    scope: "inbox",
    person: other.name,
  }];
  for (const body of refused) {
    assert.equal((await member.http("POST", "/v1/tokens", { name: "x", ...body })).status, 403);
  }
  const phone = await member.client.createToken({ name: "phone", scope: "inbox" });
  assert.equal(phone.person, member.name);
  assert.deepEqual((await member.client.tokens()).items.map(({ name }) => name), [member.name, "phone"]);
  assert.equal((await other.http("DELETE", `/v1/tokens/${phone.id}`)).status, 404);
  assert.equal((await member.http("DELETE", `/v1/tokens/${phone.id}`)).status, 204);
});

Deno.test("a token of scope member needs a person who exists", async () => {
  const server = await setup();
  for (const person of [undefined, "absent"]) {
    assert.equal(
      (await server.http("POST", "/v1/tokens", { name: "x", scope: "member", person })).json.field,
      "person",
    );
  }
});

Deno.test("a token's last use is recorded", async () => {
  const server = await setup();
  const made = await server.client.createToken({ name: "used", scope: "inbox" });
  assert.equal(made.last_used_at, null);
  await seenWith(server, made.token).client.me();
  await until("the use is listed", async () => (await server.client.tokens()).items.at(-1).last_used_at);
});

async function listsAreOwn(server) {
  const [member, other] = [await addPerson(server), await addPerson(server)];
  const [first, theirs, second] = [await ask(member), await ask(other), await ask(member)];
  const sessions = (await member.client.sessions()).items;
  assert.deepEqual(sessions.map(({ id }) => id), [second.session.id, first.session.id]);
  assert.equal(sessions[0].owner, member.name);

  const page = await member.client.inbox({ limit: 1 });
  assert.equal(page.items[0].id, first.request.id);
  assert.deepEqual(await idsIn(member, { cursor: page.next_cursor, view: "summary" }), [second.request.id]);
  assert.deepEqual(await idsIn(member, { order: "desc", limit: 1 }), [second.request.id]);
  assert.deepEqual(await idsIn(member, { session_id: theirs.session.id }), []);

  const { resolved_by } = await member.client.resolve(first.request.id, ALLOW);
  assert.equal(resolved_by.person, member.name);
  assert.deepEqual(await idsIn(member), [second.request.id]);
  assert.deepEqual(await idsIn(member, { status: "resolved" }), [first.request.id]);
}

async function streamIsOwn(server, elsewhere = server) {
  const [member, other] = [await addPerson(server), await addPerson(server)];
  const [earlier] = [await ask(member), await ask(other)];
  using stream = await openStream(elsewhere, "/v1/inbox/events", member.headers);
  assert.deepEqual((await stream.frame("open_requests")).items.map(({ id }) => id), [earlier.request.id]);
  const theirs = await ask(other);
  await other.client.deleteSession(theirs.session.id);
  const { request, session } = await ask(member);
  await member.client.resolve(request.id, ALLOW);
  await stream.frame("request_updated");
  await member.client.deleteSession(session.id);
  await until("the deletion is told", () => stream.frames.length === 5);
  const types = stream.frames.map(({ data }) => data.type);
  assert.deepEqual(types, ["open_requests", "request_opened", "request_closed", "request_updated", "open_requests"]);
  assert.ok(!stream.raw.includes(theirs.request.id));
}

Deno.test("a member's lists have only their own sessions and requests", async () => await listsAreOwn(await setup()));

Deno.test("a member's inbox stream has only their own requests", async () => await streamIsOwn(await setup()));

testOnPostgres("on PostgreSQL, a member's lists and stream are their own, from any server [long]", async () => {
  await using postgres = await startPostgres();
  const args = ["--db", postgres.url()];
  await using server = await startServer({ args });
  await using elsewhere = await startServer({ args, beside: server });
  await listsAreOwn(server);
  await streamIsOwn(server, elsewhere);
  assert.ok((await server.client.createTicket({ path: "/v1/inbox/events" })).ticket);
});

Deno.test("a member's ETag changes with their own requests, and with nobody else's", async () => {
  const server = await setup();
  const [member, other] = [await addPerson(server), await addPerson(server)];
  const unchanged = { "If-None-Match": (await member.http("GET", "/v1/inbox")).headers.get("etag") };
  const poll = member.http("GET", "/v1/inbox?wait=60", undefined, unchanged);
  await other.client.deleteSession((await ask(other)).session.id);
  assert.equal((await member.http("GET", "/v1/inbox", undefined, unchanged)).status, 304);
  const { request } = await ask(member);
  assert.deepEqual((await poll).json.items.map(({ id }) => id), [request.id]);
});

Deno.test("a request is pushed to its owner's phone, and not to another person's", async () => {
  const [server, service] = [await setup(), await pushService()];
  const [member, other] = [await addPerson(server), await addPerson(server)];
  const keys = {
    p256dh: createECDH("prime256v1").generateKeys().toString("base64url"),
    auth: randomBytes(16).toString("base64url"),
  };
  for (const { http, name } of [member, other]) {
    assert.equal(
      (await http("POST", "/v1/push/subscriptions", { endpoint: `${service.url}/${name}`, keys })).status,
      201,
    );
  }
  await ask(member);
  await until("the outbox is empty", async () => (await rowsOf(server, "outbox")).length === 0);
  assert.deepEqual(service.received.map(({ path }) => path), [`/${member.name}`]);
});

Deno.test("a login that is ended takes its push subscription and its tickets with it", async () => {
  const [server, service] = [await setup(), await pushService()];
  const member = await addPerson(server);
  const login = await fetch(`${server.url}/v1/login`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ token: (await server.client.invitePerson(member.name)).code }),
  });
  const browser = { Authorization: "", Origin: server.url, Cookie: login.headers.getSetCookie()[0].split(";")[0] };
  const keys = {
    p256dh: createECDH("prime256v1").generateKeys("base64url"),
    auth: randomBytes(16).toString("base64url"),
  };
  const count =
    async () => [(await rowsOf(server, "push_subscriptions")).length, (await rowsOf(server, "logins")).length];
  const [subscriptions, logins] = await count();
  await server.http("POST", "/v1/push/subscriptions", { endpoint: `${service.url}/lost`, keys }, browser);
  await server.http("POST", "/v1/tickets", { path: "/v1/inbox/events" }, browser);
  assert.deepEqual(await count(), [subscriptions + 1, logins + 1]);
  await member.client.endLogin((await member.client.logins()).items[0].id);
  assert.deepEqual(await count(), [subscriptions, logins - 1]);
});

Deno.test("a ticket opens its one stream, and nothing else", async () => {
  const server = await setup();
  const [session, other] = [await server.session(), await server.session()];
  const path = `${session.path}/events`;
  const { ticket } = await server.client.createTicket({ path });
  const none = { Authorization: "" };
  using stream = await openStream(server, `${path}?ticket=${ticket}`, none);
  await stream.frame("open_requests");

  const statusOf = async (path, more = {}) => (await server.http("GET", path, undefined, { ...none, ...more })).status;
  for (const elsewhere of [`${other.path}/events`, "/v1/inbox/events", session.path]) {
    assert.equal(await statusOf(`${elsewhere}?ticket=${ticket}`), 401, elsewhere);
  }
  assert.equal(await statusOf(`${path}?ticket=${ticket}`, { Accept: "application/json" }), 401);
  assert.equal(await statusOf(path, { Authorization: `Bearer ${ticket}` }), 401);
  assert.equal(
    await statusOf(path, { Cookie: `holdpoint=${encodeURIComponent(JSON.stringify([ticket, path]))}` }),
    401,
  );
  assert.ok(!(server.stdout + server.stderr).includes(ticket));
});

Deno.test("a ticket is only for a stream that its token could open", async () => {
  const server = await setup();
  const member = await addPerson(server);
  const path = `${(await server.session()).path}/events`;
  assert.equal((await member.http("POST", "/v1/tickets", { path })).status, 404);
  assert.equal((await member.http("POST", "/v1/tickets", { path: "/v1/sessions" })).json.field, "path");
});

Deno.test("revoking a token ends the streams of its tickets", async () => {
  const server = await setup();
  const { id, token } = await server.client.createToken({ name: "page", scope: "inbox" });
  const { ticket } = await seenWith(server, token).client.createTicket({ path: "/v1/inbox/events" });
  using stream = await openStream(server, `/v1/inbox/events?ticket=${ticket}`, { Authorization: "" });
  await stream.frame("open_requests");
  await server.client.revokeToken(id);
  await until("the stream ends", () => stream.ended);
});

Deno.test("holdpoint people adds a person, prints a link that logs them in, lists and removes them", async () => {
  const server = await setup();
  const run = (...args) => holdpoint(["people", ...args], { HOLDPOINT_URL: server.url, HOLDPOINT_TOKEN: TOKEN });
  const folder = join(server.folder.path, "typed");
  Deno.mkdirSync(folder);
  const added = await run("add", "typed", "--group", "sales", "--folder", folder);
  const [url, token] = added.stdout.trim().split("/#token=");
  assert.equal(url, server.url, added.stderr);
  assert.equal((await server.http("POST", "/v1/login", { token })).status, 204);
  assert.match((await run("list")).stdout, new RegExp(`typed +sales +${folder}`));
  assert.equal((await run("remove", "typed")).code, 0);
  assert.equal((await server.http("POST", "/v1/login", { token })).status, 401);
});
