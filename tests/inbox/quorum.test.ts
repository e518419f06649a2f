import assert from "node:assert/strict";
import { createECDH } from "node:crypto";
import { describeCard } from "../../src/contract/cards/mod.ts";
import { writeFiles } from "../support/files.ts";
import { addMember, withNewToken } from "../support/members.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { mockReceiver } from "../support/receiver.ts";
import { ALLOW, call, calls, DENY, say, shell } from "../support/script.ts";
import { holdpoint, startServer } from "../support/server.ts";
import { sharedServer } from "../support/shared-server.ts";
import { shared } from "../support/shared.ts";
import { until } from "../support/wait.ts";
import { claimant, REFUND, refunding } from "../support/workers.ts";

const FINANCE = '[[approvals]]\nmatch = ["refund_order"]\nto = ["finance"]\nquorum = 2\n';
const ENTRIES = `${FINANCE}
[[approvals]]
match = ["run_shell(git push*)", "ask_user", "request_network_access(bank.example)", "budget"]
to = ["finance"]
[[approvals]]
match = ["self_service"]
to = ["finance"]
allow_requester = true
[[approvals]]
match = ["wire"]
to = ["treasury"]
quorum = 2
`;

const running = sharedServer((model) => ({ config: model.config() + ENTRIES }));

/** The requester is in finance too. The outsider is in no group. */
async function hire(server) {
  const finance = () => addMember(server, ["finance"]);
  return { ana: await finance(), fay: await finance(), gil: await finance(), ben: await addMember(server) };
}

const team = shared(async () => ({ ...await hire((await running()).server), [Symbol.dispose]() {} }));
const setup = async () => ({ ...await running(), ...await team() });

/** A session of `person`'s that has called a tool of its own, which it says needs no approval. */
async function refund(person, tool = {}, more = {}) {
  const definition = { ...REFUND, approval: "never", ...tool };
  const script = [calls(call(definition.name, { order: "A1" }, "call_1")), say("done")];
  const session = await person.start(script, { tools: [definition], builtin_tools: [], ...more });
  return { session, request: (await session.settled()).open_requests[0] };
}

const refusal = ({ json: { status, code } }) => ({ status, code });
const NOT_AN_APPROVER = { status: 403, code: "not_an_approver" };

Deno.test("a yes short of the quorum is a 202, and the last is the 200 that lets the call go", async () => {
  const { server, ana, fay, gil } = await setup();
  const { session, request } = await refund(ana, {}, { approval_mode: "bypass-approvals" });
  assert.partialDeepStrictEqual(request, { to: ["finance"], quorum: 2, detail: { grant: null } });

  const first = await fay.resolve(request.id, { ...ALLOW, reason: "Checked." });
  assert.equal(first.status, 202);
  assert.partialDeepStrictEqual(first.json, { status: "pending", votes: [{ by: { person: fay.name } }] });
  assert.deepEqual((await session.event("request_updated")).data, { request: first.json, cause: "vote" });
  const card = describeCard(first.json);
  assert.equal(card.editable, undefined);
  assert.deepEqual(card.facts.slice(-3, -1), [
    { label: "Allowed by", text: `${fay.name}: Checked.` },
    { label: "Needs", text: "1 more of finance" },
  ]);
  assert.equal((await claimant(server, session.id).claim({}, 0)).status, 204);

  assert.equal((await gil.resolve(request.id, ALLOW)).status, 200);
  assert.equal((await claimant(server, session.id).claim()).status, 200);
  const seenByFay = await fay.audit({ session_id: session.id });
  assert.deepEqual(seenByFay.map(({ type }) => type), ["request_opened", "vote", "vote", "request_closed"]);
});

Deno.test("the worker is told of everyone who allowed a call, and the model of each one's reason", async () => {
  const { server, ana, fay, gil } = await setup();
  const { session, request } = await refund(ana);
  await fay.resolve(request.id, { ...ALLOW, reason: "Tell the customer." }, { "Holdpoint-Surface": "web" });
  await gil.resolve(request.id, { ...ALLOW, reason: "Only this once." });
  const worker = claimant(server, session.id);
  assert.partialDeepStrictEqual((await worker.claim()).json.decisions, [
    { by: { person: fay.name }, surface: "web", request_id: request.id },
    { by: { person: gil.name }, surface: "api", request_id: request.id },
  ]);
  await worker.report({ refunded: true });
  assert.equal(JSON.parse((await session.calls())[0].result).user_note, "Tell the customer.\nOnly this once.");
});

Deno.test("the requester, an admin and an inbox token cannot allow, and an outsider cannot see", async () => {
  const { server, ana, ben } = await setup();
  const { request } = await refund(ana);
  const { token } = await server.client.createToken({ name: "phone", scope: "inbox" });
  const path = `/v1/inbox/${request.id}/resolve`;
  assert.deepEqual(refusal(await ana.resolve(request.id, ALLOW)), NOT_AN_APPROVER);
  assert.deepEqual(refusal(await server.http("POST", path, ALLOW)), NOT_AN_APPROVER);
  assert.deepEqual(
    refusal(await server.http("POST", path, ALLOW, { Authorization: `Bearer ${token}` })),
    NOT_AN_APPROVER,
  );
  assert.equal((await ben.resolve(request.id, DENY)).status, 404);
});

Deno.test("whoever has prompted the session does not count, unless the entry allows the requester", async () => {
  const { server, ana, fay } = await setup();
  const { session, request } = await refund(ana);
  await (await withNewToken(server, fay.name, "admin")).client.prompt(session.id, { prompt: "and hurry", steer: true });
  assert.deepEqual(refusal(await fay.resolve(request.id, ALLOW)), NOT_AN_APPROVER);
  assert.equal((await ana.resolve((await refund(ana, { name: "self_service" })).request.id, ALLOW)).status, 200);
});

Deno.test("a person counts once whatever the token, and cannot make another person", async () => {
  const { server, ana, fay } = await setup();
  const { request } = await refund(ana);
  await fay.resolve(request.id, ALLOW);
  const phone = await withNewToken(server, fay.name, "inbox");
  assert.deepEqual(refusal(await phone.resolve(request.id, ALLOW)), { status: 409, code: "already_voted" });
  assert.equal((await fay.http("POST", "/v1/people", { name: "twin", groups: ["finance"] })).status, 403);
  assert.equal((await fay.http("POST", "/v1/tokens", { name: "x", scope: "inbox", person: ana.name })).status, 403);
});

Deno.test("the vote of a person who has left the group lapses", async () => {
  const { server, ana, fay } = await setup();
  const { request } = await refund(ana);
  const leaver = await addMember(server, ["finance"]);
  await leaver.resolve(request.id, ALLOW);
  await server.http("PATCH", `/v1/people/${leaver.name}`, { groups: [] });
  const { status, json } = await fay.resolve(request.id, ALLOW);
  assert.equal(status, 202);
  assert.deepEqual(json.votes.map(({ by }) => by.person), [fay.name]);
});

Deno.test("one denial closes it, and a repeated vote is never taken for the answer that won", async () => {
  const { ana, fay } = await setup();
  const { session, request } = await refund(ana);
  const vote = () => fay.resolve(request.id, ALLOW, { "Idempotency-Key": request.id });
  await vote();
  assert.equal((await vote()).status, 202);
  assert.equal((await ana.resolve(request.id, DENY)).status, 200);
  assert.deepEqual(refusal(await vote()), { status: 409, code: "already_closed" });
  await session.ended();
  assert.equal((await session.calls())[0].status, "denied");
});

Deno.test("unattended can only deny what has approvers, even a question", async () => {
  const { server, ana } = await setup();
  const { session } = await refund(ana, {}, { unattended: ["approval"] });
  const asking = await server.session([calls(call("ask_user", { question: "Pay?" })), say("")], {
    unattended: ["question"],
  });
  await asking.prompt();
  for (const each of [session, asking]) assert.equal((await each.calls())[0].status, "denied");
});

Deno.test("the reviewer is not asked", async () => {
  const { server, model } = await setup();
  model.replies.push(calls(shell("git push")));
  const session = await server.session(undefined, { approval_mode: "auto-approve" });
  assert.deepEqual((await session.prompt()).open_requests[0].to, ["finance"]);
  assert.equal(model.requests.length, 1);
});

Deno.test("what several must allow cannot be edited, nor allowed for the session", async () => {
  const { server, ana, fay } = await setup();
  const { request } = await refund(ana);
  const editor = await withNewToken(server, fay.name, "admin");
  assert.equal((await editor.resolve(request.id, { ...ALLOW, arguments: { order: "B2" } })).json.field, "arguments");
  assert.equal((await editor.resolve(request.id, { ...ALLOW, scope: "session" })).json.field, "scope");
  assert.deepEqual((await server.client.request(request.id)).votes, []);
});

Deno.test("an edit cannot turn a call into one that has approvers", async () => {
  const { server } = await setup();
  const session = await server.session([calls(shell("git status")), say("done")]);
  const [request] = (await session.prompt()).open_requests;
  const edit = { ...ALLOW, arguments: { command: "git push" } };
  const { json } = await server.http("POST", `/v1/inbox/${request.id}/resolve`, edit);
  assert.partialDeepStrictEqual(json, { status: 422, field: "arguments" });
  assert.match(json.detail, /finance must allow/);
});

Deno.test("a member cannot start a session with a site that has approvers", async () => {
  const { ana } = await setup();
  assert.equal((await ana.http("POST", "/v1/sessions", { allowed_sites: ["bank.example"] })).status, 403);
});

Deno.test("a second run needs the quorum again, even of a tool that its session calls idempotent", async () => {
  const { server, ana, fay, gil } = await setup();
  const { session, request } = await refund(ana, { idempotent: true });
  for (const person of [fay, gil]) await person.resolve(request.id, ALLOW);
  await claimant(server, session.id).claim({ lease_seconds: 1 });
  const recovery = await until(
    "it is asked again",
    async () => (await session.events("request_opened"))[1]?.data.request,
  );
  assert.partialDeepStrictEqual(recovery, { kind: "recovery", to: ["finance"], quorum: 2 });
  assert.deepEqual(refusal(await ana.resolve(recovery.id, ALLOW)), NOT_AN_APPROVER);
  assert.equal((await fay.resolve(recovery.id, ALLOW)).status, 202);
});

Deno.test("an entry can send a member's budget request to others", async () => {
  const { model, ana, fay } = await setup();
  model.replies.push(calls(call("list_files")));
  const session = await ana.start(undefined, { budget: { tokens: 1 } });
  const [request] = (await session.settled()).open_requests;
  assert.deepEqual(refusal(await ana.resolve(request.id, ALLOW)), NOT_AN_APPROVER);
  await fay.resolve(request.id, ALLOW);
  assert.equal((await session.ended()).status, "completed");
});

Deno.test("an outside request names its own approvers, unless an entry matches its tool", async () => {
  const { ana, ben } = await setup();
  const file = async (more) => (await ana.http("POST", "/v1/inbox", { title: "Pay?", to: [ben.name], ...more })).json;
  assert.partialDeepStrictEqual(await file({ tool: "refund_order" }), { to: ["finance"], quorum: 2 });
  assert.equal((await file({ to: ["nobody"] })).field, "to[0]");
  const { id } = await file({});
  assert.deepEqual(refusal(await ana.resolve(id, ALLOW)), NOT_AN_APPROVER);
  assert.equal((await ben.resolve(id, ALLOW)).status, 200);
});

Deno.test("a card and doctor say when too few people could allow", async () => {
  const { server, ana } = await setup();
  const { request } = await refund(ana, { name: "wire" });
  assert.match(describeCard(request).body.at(-1).text, /^Too few people could allow this: it needs 2 people/);
  const checks = JSON.parse((await holdpoint(["doctor", "--json", "--model", "demo"], server.env)).stdout);
  assert.partialDeepStrictEqual(checks, [{ name: "approvals[0]", ok: true }, { name: "approvals[3]", ok: false }]);
});

Deno.test("a changed config neither lifts a quorum nor lets an older request past a new one", async () => {
  await using server = await startServer({ config: FINANCE.replace("refund_order", "wire") });
  const { ana, fay } = await hire(server);
  const guardedBefore = await refund(ana, { name: "wire" });
  const guardedAfter = await refund(ana, { approval: "always" });
  const { id: filed } = (await server.http("POST", "/v1/inbox", { title: "Pay?", tool: "refund_order" })).json;
  await server.client.resolve(filed, ALLOW);
  const onOffer = await refunding(server);
  await onOffer.event("tool_dispatched");
  writeFiles(server.home, { "config.toml": FINANCE });
  await server.reopen();

  for (const { request } of [guardedBefore, guardedAfter]) {
    assert.deepEqual(refusal(await ana.resolve(request.id, ALLOW)), NOT_AN_APPROVER);
    assert.equal((await fay.resolve(request.id, ALLOW)).status, 202);
  }
  assert.equal((await server.http("POST", `/v1/inbox/${filed}/claim`, { claimant: "a" })).json.code, "not_allowed");
  assert.equal((await claimant(server, onOffer.id).claim({}, 0)).status, 204);
  assert.match((await onOffer.calls())[0].result, /^Not run: .* finance must allow it/);
});

Deno.test("a call that was allowed before an entry was added does not start without its quorum", async () => {
  await using server = await startServer({ config: 'sandbox = "off"' });
  const script = [calls(shell("true"), call("refund_order", { order: "A1" })), say("done")];
  const session = await server.session(script, { tools: [REFUND] });
  const [command, allowedEarly] = (await session.prompt()).open_requests;
  await server.client.resolve(allowedEarly.id, ALLOW);
  writeFiles(server.home, { "config.toml": FINANCE });
  await server.reopen();
  await server.client.resolve(command.id, DENY);
  assert.partialDeepStrictEqual((await session.settled()).open_requests, [{ tool: "refund_order", to: ["finance"] }]);
  assert.deepEqual(await session.events("tool_started"), []);
});

Deno.test("a reminder and an escalation outlast a restart, and reach webhooks and phones", async () => {
  await using receiver = mockReceiver();
  const timers = 'remind_after = 0.5\nescalate_after = 0.6\nescalate_to = ["board"]\n';
  const config =
    `${FINANCE}${timers}[[webhooks]]\nurl = "${receiver.url}"\nsecret_env = "HOOK"\n[push]\nservices = ["${receiver.url}"]`;
  await using server = await startServer({ kills: 1, config, env: { HOOK: "whsec_c2VjcmV0" } });
  const [ana, director] = [await addMember(server), await addMember(server, ["board"])];
  const keys = { p256dh: createECDH("prime256v1").generateKeys("base64url"), auth: "A".repeat(22) };
  await director.http("POST", "/v1/push/subscriptions", { endpoint: `${receiver.url}/phone`, keys });
  const { request } = await refund(ana);
  await server.restart();

  await receiver.wait(1, ({ path }) => path === "/phone");
  for (const cause of ["reminder", "escalation"]) {
    await receiver.wait(1, ({ text }) => text.includes(`"cause":"${cause}"`));
  }
  assert.partialDeepStrictEqual((await director.resolve(request.id, ALLOW)).json, {
    to: ["finance", "board"],
    status: "pending",
  });
  assert.partialDeepStrictEqual(await director.audit(), [{ type: "request_opened" }, { type: "request_routed" }]);
});

testOnPostgres("of votes that race on two servers, each person's counts once and one is the 200", async () => {
  await using postgres = await startPostgres();
  await using server = await startServer({ config: FINANCE, args: ["--db", postgres.url()] });
  await using other = await startServer({ beside: server, args: ["--db", postgres.url()] });
  const { ana, fay, gil } = await hire(server);
  const voters = [fay, gil, await withNewToken(other, fay.name), await withNewToken(other, gil.name)];
  const { request } = await refund(ana);
  const replies = await Promise.all(voters.map((voter) => voter.resolve(request.id, ALLOW)));
  assert.deepEqual(replies.map(({ status }) => status).sort(), [200, 202, 409, 409]);
  const votes = await fay.audit({ type: "vote" });
  assert.deepEqual(votes.map(({ actor }) => actor.person).sort(), [fay.name, gil.name].sort());
});
