/** A product's backend, and the customers to whom it gives sessions. */
import assert from "node:assert/strict";
import { Client } from "../../src/client/mod.ts";
import { LIMITS } from "../../src/contract/mod.ts";
import { upstream } from "../gateway/upstream.ts";
import { fakeModel } from "../support/fake-model.ts";
import { writeFiles } from "../support/files.ts";
import { withNewToken } from "../support/members.ts";
import { ALLOW, call, calls, DENY, say, shell } from "../support/script.ts";
import { startServer, TestSession } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { openStream } from "../support/stream.ts";
import { seenWith } from "../support/team.ts";
import { until } from "../support/wait.ts";
import { claimant, REFUND } from "../support/workers.ts";

const CONFIG = `approvers = ["zelda"]
[rules]
allow = [{ match = "refund_order", when = "caller.on_behalf_of == 'trusted'" }]
[[approvals]]
match = ["refund_order"]
when = "args.amount > 100"
to = ["zelda", "treasury"]
`;

const world = shared(async () => {
  const resources = new AsyncDisposableStack();
  const model = resources.use(fakeModel([calls(call("no_such_tool", {}))]));
  const config = CONFIG + `[providers.fake]\nbase_url = "${model.url}"\n` +
    resources.use(upstream()).config("staff_tools", "members = true");
  const server = resources.use(await startServer({ config }));
  await server.client.createPerson({ name: "zelda" });
  const addBackend = async () => {
    const made = await server.client.createToken({
      name: "shop",
      scope: "service",
      sessions: true,
      tools: [REFUND.name],
    });
    return { ...made, ...seenWith(server, made.token) };
  };
  return Object.assign(resources, {
    server,
    addBackend,
    shop: await addBackend(),
    zelda: await withNewToken(server, "zelda"),
  });
});

const refund = (amount) => calls(call(REFUND.name, { order: "A1", amount }, "call_1"));

/** A customer with a session, who has sent one prompt if there is a `script`. */
async function customer(script, more = {}, backend = undefined) {
  const { server, shop } = await world();
  const { client } = backend ?? shop;
  const settings = { on_behalf_of: "cust-7", tools: [REFUND], instructions: "PRIVATE", metadata: { tier: "PRIVATE" } };
  const { id } = await client.createSession({ script: script ?? [say("hi")], ...settings, ...more });
  const user = seenWith(server, (await client.createSessionToken(id)).token);
  const session = new TestSession(server, id);
  if (script) session.turnId = (await user.client.prompt(id, { prompt: "Refund me" })).id;
  const asked = async () => (await session.settled()).open_requests[0];
  const resolve = (request, answer) => user.http("POST", `/v1/inbox/${request.id}/resolve`, answer);
  return { ...user, id, session, asked, resolve, prompt: (body) => user.http("POST", `${session.path}/prompts`, body) };
}

Deno.test("a customer confirms a small refund, of which the staff hear nothing, and the worker is told whose it is", async () => {
  const { server, shop, zelda } = await world();
  using stream = await openStream(server, "/v1/inbox/events");
  const ana = await customer([refund(20), say("done")]);
  const request = await ana.asked();
  assert.partialDeepStrictEqual(request, { for_user: true, on_behalf_of: "cust-7" });
  for (const staff of [server, zelda]) assert.deepEqual((await staff.client.inbox({ status: "all" })).items, []);
  assert.equal((await server.client.inbox({ session_id: ana.id })).items.length, 1);

  for (const more of [{ arguments: { order: "A1", amount: 90 } }, { scope: "session" }]) {
    assert.equal((await ana.resolve(request, { ...ALLOW, ...more })).status, 403);
  }
  assert.equal((await ana.resolve(request, ALLOW)).json.resolved_by.name, "cust-7");
  const { json } = await claimant(server, ana.id, shop.headers).claim();
  assert.partialDeepStrictEqual(json, { on_behalf_of: "cust-7", metadata: { tier: "PRIVATE" } });
  const [closing] = (await server.client.audit({ session_id: ana.id, type: "request_closed" })).items;
  assert.partialDeepStrictEqual(closing, {
    actor: { name: "shop", end_user: "cust-7" },
    call: { on_behalf_of: "cust-7" },
  });
  const marker = await server.client.file({ title: "For the staff" });
  assert.equal((await stream.frame("request_opened")).data.request.id, marker.id);
});

Deno.test("a large refund waits for the staff, of whom the customer learns no name, nor any setting", async () => {
  const { server, shop, zelda } = await world();
  const ana = await customer([refund(400), say("done")]);
  const request = await ana.asked();
  const { ticket } = await ana.client.call("POST", "/v1/tickets", { body: { path: `${ana.session.path}/events` } });
  using stream = await openStream(server, `${ana.session.path}/events?ticket=${ticket}`, { Authorization: "" });
  assert.partialDeepStrictEqual((await stream.frame("open_requests")).items, [{
    may_allow: false,
    to: ["staff"],
    can_allow: null,
  }]);
  for (const answer of [ALLOW, DENY]) {
    assert.equal((await ana.resolve(request, answer)).status, 403);
    assert.equal((await shop.http("POST", `/v1/inbox/${request.id}/resolve`, answer)).status, 403);
  }
  await zelda.resolve(request.id, ALLOW);
  const worker = claimant(server, ana.id, shop.headers);
  await worker.claim();
  await worker.report("refunded");
  await stream.frame("turn_completed");
  const seen = [
    stream.raw,
    (await ana.http("GET", `${ana.session.path}/messages`)).text,
    (await ana.http("GET", `${ana.session.path}/events`, undefined, { Accept: "application/json" })).text,
    (await ana.http("POST", `${ana.session.path}/turns/${ana.session.turnId}/cancel`)).text,
    (await ana.resolve(request, ALLOW)).text,
  ].join("\n");
  assert.match(seen, /refunded/);
  assert.doesNotMatch(seen, /zelda|treasury|PRIVATE|args\.amount|tok_|per_/);
});

Deno.test("a budget and a second run are for the staff to allow", async () => {
  const { server, shop, zelda } = await world();
  const ana = await customer([refund(20), say("done")], { on_behalf_of: "trusted" });
  await claimant(server, ana.id, shop.headers).claim({ lease_seconds: 1 });
  const ben = await customer([], { script: null, model: "fake/m", budget: { tokens: 50 } });
  for (const [user, kind] of [[ben, "budget"], [ana, "recovery"]]) {
    const request = await until(kind, async () => (await zelda.client.inbox()).items.find((it) => it.kind === kind));
    assert.equal((await user.resolve(request, ALLOW)).status, 403);
    assert.equal((await zelda.resolve(request.id, ALLOW)).status, 200);
  }
});

Deno.test("new approvers get what waits for the staff in a backend's session, and not what waits for its user", async () => {
  await using server = await startServer({ config: 'approvers = ["zelda"]' });
  await server.client.createPerson({ name: "yuri" });
  const yuri = await withNewToken(server, "yuri");
  const made = { name: "shop", scope: "service", sessions: true, tools: [REFUND.name] };
  const shop = seenWith(server, (await server.client.createToken(made)).token);
  const ask = async () => {
    const { id } = await shop.client.createSession({ script: [refund(20), say("done")], tools: [REFUND] });
    return (await shop.http("POST", `/v1/sessions/${id}/prompts?wait=10`, { prompt: "Go" })).json.open_requests[0];
  };
  const [forUser, { id, session_id }] = [await ask(), await ask()];
  await shop.client.resolve(id, ALLOW);
  await claimant(server, session_id, shop.headers).claim({ lease_seconds: 1 });
  const recovery = await until("the staff are asked", async () => (await server.client.inbox()).items[0]);

  writeFiles(server.home, { "config.toml": 'approvers = ["yuri"]' });
  await server.http("POST", "/v1/policy/reload");
  await until("it reaches them", async () => (await yuri.client.inbox()).items.length > 0);
  assert.equal((await yuri.resolve(recovery.id, ALLOW)).status, 200);
  assert.equal((await yuri.resolve(forUser.id, ALLOW)).status, 404);
  assert.equal((await server.client.request(forUser.id)).for_user, true);
});

Deno.test("a backend's session has no way to the server's machine or its MCP servers", async () => {
  const { server, shop } = await world();
  const wishes = [{ workspace: server.workspace }, { builtin_tools: ["run_shell"] }, {
    mcp_servers: { a: { command: "sh" } },
  }];
  for (const wish of wishes) await assert.rejects(shop.client.createSession(wish), { status: 403 });
  const script = [calls(shell("true"), call("mcp__staff_tools__look", {})), say("done")];
  const ana = await customer(script, { approval_mode: "bypass-approvals" });
  assert.deepEqual((await ana.session.settled()).calls, { succeeded: 0, failed: 2, denied: 0 });
  const { tools } = (await server.http("GET", `${ana.session.path}/preamble`)).json;
  assert.deepEqual(tools.map(({ name }) => name), ["ask_user", REFUND.name]);
  await assert.rejects(shop.client.updateSession(ana.id, wishes[2]), { status: 403 });
});

Deno.test("a backend lists only its own sessions, by user too, and runs only their calls", async () => {
  const { server, shop, addBackend } = await world();
  const other = await addBackend();
  const [ana, ben] = [await customer([refund(5)], { on_behalf_of: "trusted" }, other), await customer(null, {}, other)];
  const listed = async (query) => (await other.client.sessions(query)).items.map(({ id }) => id);
  assert.deepEqual([await listed({}), await listed({ on_behalf_of: "trusted" })], [[ben.id, ana.id], [ana.id]]);
  await until("it is on offer", async () => (await ana.session.events("tool_dispatched")).length > 0);
  assert.equal((await claimant(server, ana.id, shop.headers).claim({}, 0)).status, 204);
  assert.equal((await claimant(server, ana.id, other.headers).claim()).status, 200);
});

Deno.test("a person on whose behalf a session runs cannot allow its calls", async () => {
  const { zelda } = await world();
  const ana = await customer([refund(400)], { on_behalf_of: "Zelda" });
  assert.equal((await zelda.resolve((await ana.asked()).id, ALLOW)).json.code, "not_an_approver");
});

Deno.test("a session token ends with its time, its session or its maker, and a turn outlives its expiry", async () => {
  const { server, shop, zelda, addBackend } = await world();
  const { id } = await customer(null, { script: [refund(400), say("done")] });
  const brief = new Client({
    url: server.url,
    token: (await shop.client.createSessionToken(id, { seconds: 1 })).token,
  });
  const session = Object.assign(new TestSession(server, id), { turnId: (await brief.prompt(id, { prompt: "go" })).id });
  await until("it expires", () => brief.messages(id).then(() => false, ({ status }) => status === 401));
  await zelda.resolve((await session.settled()).open_requests[0].id, ALLOW);
  assert.equal((await claimant(server, id, shop.headers).claim()).status, 200);

  const other = await addBackend();
  const [deleted, orphaned] = [await customer(null), await customer(null, {}, other)];
  assert.equal((await server.http("POST", "/v1/login", { token: deleted.token })).status, 403);
  await shop.client.deleteSession(deleted.id);
  await server.client.revokeToken(other.id);
  for (const user of [deleted, orphaned]) assert.equal((await user.prompt({ prompt: "hi" })).status, 401);
});

Deno.test("a customer's prompts are limited in size, in number waiting and in number an hour [long]", async () => {
  const ana = await customer([refund(20)]);
  await ana.asked();
  assert.equal((await ana.prompt({ prompt: "x".repeat(LIMITS.userPromptChars + 1) })).status, 413);
  assert.equal((await ana.prompt({ prompt: "x", steer: true })).status, 403);
  const racing = await Promise.all(Array.from({ length: 9 }, () => ana.prompt({ prompt: "more" })));
  assert.equal(racing.filter(({ status }) => status === 202).length, LIMITS.userQueuedPrompts);

  const ben = await customer(null);
  for (let sent = 0; sent < LIMITS.userPromptsPerHour; sent++) {
    await ben.client.prompt(ben.id, { prompt: "hi" }, { wait: 30, until: "ended" });
  }
  assert.equal((await ben.prompt({ prompt: "hi" })).json.code, "too_many_prompts");
});
