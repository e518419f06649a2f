/** A person is not a name, and waiting requests follow who comes and goes. */
import assert from "node:assert/strict";
import { Client } from "../../src/client/mod.ts";
import { noteRecount } from "../../src/store/recounts.ts";
import { addMember, withNewToken } from "../support/members.ts";
import { ALLOW, call, calls, DENY, say, shell } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { openStore } from "../support/store.ts";
import { openStream } from "../support/stream.ts";
import { until } from "../support/wait.ts";

const CONFIG = `sandbox = "off"
approvers = ["oncall"]
[[approvals]]
match = ["refund"]
to = ["finance"]
quorum = 2
[[approvals]]
match = ["deploy"]
to = ["sam"]
escalate_after = 0.5
escalate_to = ["cto"]
`;
const sharedServer = shared(() => startServer({ config: CONFIG }));

const file = (server, more = {}) => server.client.file({ title: "Go?", ...more });
const votersOf = ({ votes }) => votes.map(({ by }) => by.person);
const statusOf = async (who, path) => (await who.http("GET", path)).status;
const idsIn = async (who, status = "all") => (await who.client.inbox({ status })).items.map(({ id }) => id);
const mayAllow = async (who, id) => (await who.client.request(id)).may_allow;

async function addNamed(server, name, groups = []) {
  const { id } = await server.client.createPerson({ name, groups, folders: [server.workspace] });
  return { id, ...await withNewToken(server, name) };
}

const HEIRS = {
  person: (server, name) => addNamed(server, name),
  group: (server, name) => addMember(server, [name]),
};

for (const [kind, addHeir] of Object.entries(HEIRS)) {
  Deno.test(`a new ${kind} under a removed person's name gets none of their sessions, requests or entries`, async () => {
    const server = await sharedServer();
    const first = await addMember(server);
    const session = await first.start([say("private")], { builtin_tools: [] });
    await session.settled();
    const [sent, decided] = [await file(server, { to: [first.name] }), await file(server, { to: [first.name] })];
    await first.resolve(decided.id, ALLOW);
    await server.client.deletePerson(first.name);

    const heir = await addHeir(server, first.name);
    assert.deepEqual([(await heir.client.sessions()).items, await idsIn(heir)], [[], []]);
    assert.equal(await statusOf(heir, session.path), 404);
    assert.equal((await heir.http("DELETE", session.path)).status, 404);
    assert.equal((await heir.resolve(sent.id, ALLOW)).status, 404);
    assert.deepEqual((await heir.audit()).map(({ type }) => type), ["person_created", "token_created"]);
    assert.equal((await server.client.request(sent.id)).could_allow, 0);
    assert.equal((await server.client.session(session.id)).owner, first.name);

    const later = await file(server, { to: [first.name] });
    assert.equal((await heir.resolve(later.id, ALLOW)).status, 200);
  });
}

Deno.test("a person does not inherit an emptied group's requests, and a new member of a group does", async () => {
  const server = await sharedServer();
  const [legal, press] = [await addMember(server, ["legal"]), await addMember(server, ["press"])];
  const [toLegal, toPress] = [await file(server, { to: ["legal"] }), await file(server, { to: ["press"] })];
  for (const { name } of [legal, press]) await server.client.deletePerson(name);
  assert.equal(await statusOf(await addNamed(server, "legal"), `/v1/inbox/${toLegal.id}`), 404);
  assert.equal((await (await addMember(server, ["press"])).resolve(toPress.id, ALLOW)).status, 200);
});

Deno.test("an escalation does not pass a request to the next holder of its approver's name", async () => {
  const server = await sharedServer();
  await addNamed(server, "sam");
  const { id } = await file(server, { tool: "deploy" });
  await server.client.deletePerson("sam");
  const sam = await addNamed(server, "sam");
  await until("it escalates", async () => (await server.client.request(id)).to.includes("cto"));
  assert.equal((await sam.resolve(id, ALLOW)).status, 404);
});

Deno.test("a vote lapses as soon as its person goes, and the next holder of the name has a vote of their own", async () => {
  await using server = await startServer({ config: CONFIG });
  const [sam, fay] = [await addNamed(server, "sam", ["finance"]), await addMember(server, ["finance"])];
  const { id } = await file(server, { tool: "refund" });
  assert.equal((await sam.resolve(id, ALLOW)).json.votes[0].by.person_id, sam.id);
  using stream = await openStream(server, "/v1/inbox/events");
  await stream.frame("open_requests");
  await server.client.deletePerson("sam");
  assert.partialDeepStrictEqual((await stream.frame("request_updated")).data, {
    cause: "people",
    request: { could_allow: 1 },
  });
  assert.deepEqual(votersOf(await server.client.request(id)), []);
  assert.match((await server.client.audit({ type: "vote_lapsed" })).items[0].reason, /^sam can no longer/);

  const next = await addNamed(server, "sam", ["finance"]);
  assert.notEqual(next.id, sam.id);
  assert.equal((await server.client.request(id)).could_allow, 2);
  assert.equal((await fay.resolve(id, ALLOW)).status, 202);
  assert.equal((await next.resolve(id, ALLOW)).status, 200);
});

Deno.test("a recount that a crash cut short is finished at the next start", async () => {
  await using server = await startServer({ config: CONFIG });
  const fay = await addMember(server, ["finance"]);
  const { id } = await file(server, { tool: "refund" });
  await fay.resolve(id, ALLOW);
  await using store = await openStore(`file:${server.home}/holdpoint.db`);
  await store.write(async (db) => {
    await db.deleteFrom("inbox_readers").where("inbox", "=", "finance").execute();
    await noteRecount(db, "rec_1", ["finance"]);
  });
  await server.reopen();
  await until("the vote lapses", async () => (await server.client.request(id)).votes.length === 0);
});

Deno.test("the requests of a token that has expired are withdrawn", async () => {
  await using server = await startServer({ config: CONFIG });
  const { token } = await server.client.createToken({
    name: "ci",
    scope: "service",
    expires_at: "2999-01-01T00:00:00Z",
  });
  const { json: { id } } = await server.http("POST", "/v1/inbox", { title: "Go?" }, {
    Authorization: `Bearer ${token}`,
  });
  await using store = await openStore(`file:${server.home}/holdpoint.db`);
  await store.write((db) => db.updateTable("tokens").set({ expires_at: 1 }).execute());
  await server.reopen();
  await until("it is withdrawn", async () => (await server.client.request(id)).status === "cancelled");
});

Deno.test("a turn of a token that has expired neither goes on after an answer nor starts from the queue", async () => {
  const server = await sharedServer();
  const { id: tokenId, token } = await server.client.createToken({ name: "ci", scope: "admin" });
  const client = new Client({ url: server.url, token });
  const session = await server.session([calls(call("ask_user", { question: "Go?" })), say("one"), say("two")]);
  const first = await client.prompt(session.id, { prompt: "first" });
  const queued = await client.prompt(session.id, { prompt: "queued" });
  session.turnId = first.id;
  const { open_requests: [question] } = await session.settled();
  await using store = await openStore(`file:${server.home}/holdpoint.db`);
  await store.write((db) => db.updateTable("tokens").set({ expires_at: 1 }).where("id", "=", tokenId).execute());
  await server.client.resolve(question.id, { answer: "Yes" });
  for (const { id } of [first, queued]) {
    session.turnId = id;
    assert.equal((await session.ended()).status, "cancelled");
  }
  assert.doesNotMatch((await server.http("GET", `${session.path}/messages`)).text, /queued/);
});

Deno.test("a vote that was written into the database does not count", async () => {
  await using server = await startServer({ config: CONFIG });
  const [sam, fay] = [await addNamed(server, "sam", ["finance"]), await addMember(server, ["finance"])];
  const { id } = await file(server, { tool: "refund" });
  await using store = await openStore(`file:${server.home}/holdpoint.db`);
  const by = { kind: "user", name: "sam", person: "sam", person_id: sam.id };
  const votes = JSON.stringify([{ by, decision: "allow", reason: null, surface: "web", at: new Date().toISOString() }]);
  await store.write((db) => db.updateTable("requests").set({ votes }).execute());
  await server.reopen();
  assert.deepEqual(votersOf((await fay.resolve(id, ALLOW)).json), [fay.name]);
  assert.equal(
    (await server.client.audit({ type: "vote_lapsed" })).items[0].reason,
    "The audit log has no vote of sam.",
  );
});

Deno.test("a member who leaves a group still sees what they decided, and nothing else of it", async () => {
  const server = await sharedServer();
  const [fay] = [await addMember(server, ["ops"]), await addMember(server, ["ops"])];
  const [denied, voted, untouched] = await Promise.all(
    [1, 2, 1].map((quorum) => file(server, { to: ["ops"], quorum })),
  );
  const usual = await file(server);
  await server.client.updatePerson(fay.name, { groups: ["ops", "oncall"] });
  await Promise.all([fay.resolve(denied.id, DENY), fay.resolve(voted.id, ALLOW), fay.resolve(usual.id, ALLOW)]);
  await server.client.updatePerson(fay.name, { groups: [] });
  assert.deepEqual(new Set(await idsIn(fay)), new Set([denied.id, voted.id, usual.id]));
  assert.equal(await statusOf(fay, `/v1/inbox/${untouched.id}`), 404);
  assert.deepEqual(votersOf(await fay.client.request(voted.id)), []);
  for (const answer of [ALLOW, DENY]) assert.equal((await fay.resolve(voted.id, answer)).json.code, "not_an_approver");
});

Deno.test("an admin hands a request on: its quorum and its votes stay, and whoever asked cannot allow it", async () => {
  await using server = await startServer({ config: CONFIG });
  const [fay, gil, ida] = [
    await addMember(server, ["finance"]),
    await addMember(server, ["finance"]),
    await addMember(server, ["finance"]),
  ];
  const [ana, hal] = [await addMember(server), await addMember(server)];
  const { id } = await ana.client.file({ title: "Refund?", tool: "refund" });
  await fay.resolve(id, ALLOW);
  await server.client.deletePerson(gil.name);
  const handing = { to: [hal.name, ana.name], reason: "Gil has left." };
  await assert.rejects(fay.client.reassign(id, handing), { status: 403 });
  await assert.rejects(server.client.reassign(id, { ...handing, to: ["nobody"] }), { status: 422 });
  const handed = await server.client.reassign(id, handing);
  assert.deepEqual([handed.to, handed.quorum, handed.could_allow, votersOf(handed)], [handing.to, 2, 2, [fay.name]]);

  await server.reopen();
  assert.deepEqual([(await ana.resolve(id, ALLOW)).status, (await ida.resolve(id, ALLOW)).status], [403, 403]);
  assert.deepEqual(votersOf((await hal.resolve(id, ALLOW)).json), [fay.name, hal.name]);
  assert.ok((await ana.client.claim(id, { claimant: "job" })).claimed_at);
  await assert.rejects(server.client.reassign(id, handing), { code: "already_closed" });
  const [{ actor, reason }] = await hal.audit({ type: "request_reassigned" });
  assert.deepEqual([actor.name, reason], ["admin", `It needs 2 of ${hal.name}, ${ana.name}. Gil has left.`]);
});

Deno.test("an agent's call that had no approvers runs on the yes of the one to whom it is handed", async () => {
  const server = await sharedServer();
  const hal = await addMember(server);
  const session = await server.session([calls(shell("true")), say("done")]);
  const { open_requests: [{ id }] } = await session.prompt();
  await server.client.reassign(id, { to: [hal.name], reason: "Yours." });
  assert.equal((await hal.resolve(id, ALLOW)).status, 200);
  assert.equal((await session.settled()).calls.succeeded, 1);
});

Deno.test("may_allow says whether the caller's yes would count, in replies and in streams", async () => {
  const server = await sharedServer();
  const [ana, fay, gil] = [
    await addMember(server, ["audit"]),
    await addMember(server, ["audit"]),
    await addMember(server, ["audit"]),
  ];
  const boss = await addMember(server, ["audit"], "admin");
  const open = (who) => openStream(server, "/v1/inbox/events", { Authorization: `Bearer ${who.token}` });
  using streams = new DisposableStack();
  const [ofAna, ofFay, ofBoss] = (await Promise.all([ana, fay, boss].map(open))).map((it) => streams.use(it));
  for (const stream of [ofAna, ofFay, ofBoss]) await stream.frame("open_requests");
  const { id, may_allow } = await ana.client.file({ title: "Go?", to: ["audit"], quorum: 2, on_behalf_of: gil.name });
  const opened = async (stream) => (await stream.frame("request_opened")).data.request.may_allow;
  assert.deepEqual([may_allow, await opened(ofAna), await opened(ofFay), await opened(ofBoss)], [
    false,
    false,
    true,
    true,
  ]);
  assert.deepEqual(await Promise.all([server, ana, gil, fay, boss].map((who) => mayAllow(who, id))), [
    false,
    false,
    false,
    true,
    true,
  ]);
  assert.equal((await fay.client.inbox({ view: "summary" })).items[0].may_allow, true);
  assert.equal((await streams.use(await open(fay)).frame("open_requests")).items[0].may_allow, true);

  await fay.resolve(id, ALLOW);
  assert.equal((await ofFay.frame("request_updated")).data.request.may_allow, false);
  assert.equal((await ofBoss.frame("request_updated")).data.request.may_allow, true);

  const { token } = await server.client.createToken({ name: "ci", scope: "service" });
  const filed = (await server.http("POST", "/v1/inbox", { title: "Go?" }, { Authorization: `Bearer ${token}` })).json;
  assert.deepEqual([filed.may_allow, await mayAllow(server, filed.id)], [false, true]);
});
