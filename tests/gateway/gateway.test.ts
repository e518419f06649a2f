import assert from "node:assert/strict";
import { forgetOldCalls } from "../../src/gateway/forget.ts";
import { writeFiles } from "../support/files.ts";
import { addMember } from "../support/members.ts";
import { ALLOW, DENY } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { openStore } from "../support/store.ts";
import { until } from "../support/wait.ts";
import { idIn, mcpClient, textOf } from "./client.ts";
import { IMAGE, TOOLS, upstream } from "./upstream.ts";

const POLICY = `[gateway]
hold_seconds = 0.05
[rules]
allow = [
  { match = "mcp__shop__*", when = "annotations.readOnlyHint" },
  { match = "mcp__shop__total", when = "args.amount < 10" },
  "mcp__shop__slow",
  "mcp__shop__broken",
]
deny = ["mcp__shop__drop", { match = "mcp__shop__pay", when = "args.amount > 1000", reason = "Use the bank." }]
`;
const SECRET = "upstream-secret-0123456789";

async function world(options = {}, policy = POLICY) {
  const resources = new AsyncDisposableStack();
  const shop = resources.use(upstream());
  const config = policy + shop.config("shop", 'headers = { Authorization = "Bearer ${SHOP_KEY}" }') +
    shop.config("staff", "members = true") + '[mcp.down]\ncommand = "/no/such/program"\n';
  const server = resources.use(await startServer({ config, env: { SHOP_KEY: SECRET }, ...options }));
  const requestsOf = async ({ id }) => (await server.client.inbox()).items.filter((it) => it.requested_by.id === id);
  const shown = async (id) => (await server.http("GET", `/v1/inbox/${id}`)).json;
  return { shop, server, config, requestsOf, shown, [Symbol.asyncDispose]: () => resources.disposeAsync() };
}

const sharedWorld = shared(world);
const patientWorld = shared(() => world({}, POLICY.replace("0.05", "45")));
const runsOf = ({ ran }, amount) => ran.filter((it) => it.amount === amount).length;

for (const mode of [undefined, "auto"]) {
  const era = mode ? "2026" : "2025";

  Deno.test(`on the ${era} revision, tools and results pass through unchanged`, async () => {
    const { server } = await patientWorld();
    await using mcp = await mcpClient(server, { mode, servers: ["shop", "down"] });
    const offered = TOOLS.filter(({ name }) => name !== "drop").map((it) => ({ ...it, name: `shop__${it.name}` }));
    const tools = await mcp.tools();
    assert.deepEqual(tools.slice(0, -2), offered);
    assert.deepEqual(tools.slice(-2).map(({ name }) => name), ["holdpoint_wait", "holdpoint_ask"]);
    const { content, structuredContent, isError } = await mcp.call("shop__total", { amount: 5 });
    assert.deepEqual([content, structuredContent, isError], [[IMAGE], { sum: 5 }, undefined]);
    await assert.rejects(mcp.call("shop__broken"), { code: -32050, data: { part: 7 } });
  });

  Deno.test(`on the ${era} revision, a reply that is held gives the real result, with progress`, async () => {
    const { server, shop, requestsOf } = await patientWorld();
    await using mcp = await mcpClient(server, { mode });
    const reports = [];
    const onprogress = (report) => reports.push(report);
    const paying = mcp.call("shop__pay", { amount: 7 }, { onprogress });
    await until("it is told that it waits", () => /Not run yet/.test(reports[0]?.message));
    await server.client.resolve((await requestsOf(mcp))[0].id, ALLOW);
    assert.equal(textOf(await paying), "paid 7");

    const slow = mcp.call("shop__slow", {}, { onprogress });
    await until("its server reports", () => reports.at(-1).message === "half");
    assert.deepEqual(reports.at(-1), { progress: 1, total: 2, message: "half" });
    shop.release();
    assert.equal(textOf(await slow), "done");
  });

  Deno.test(`on the ${era} revision, a caller that leaves untold has its request withdrawn, unless it is back`, async () => {
    const { server, requestsOf, shown } = await patientWorld();
    await using store = await openStore(`file:${server.home}/holdpoint.db`);
    await using mcp = await mcpClient(server, { mode });
    const timers = () => store.read((db) => db.selectFrom("timers").selectAll().execute());
    const leaveAfter = async (what, condition) => {
      const leaving = new AbortController();
      const call = mcp.call("shop__pay", { amount: 8 }, { signal: leaving.signal });
      await until(what, condition);
      leaving.abort();
      await assert.rejects(call);
      return await until("its leaving is noted", async () => (await timers())[0]);
    };
    const { due_at } = await leaveAfter("it asks", async () => (await requestsOf(mcp))[0]);
    assert.ok(Math.abs(due_at - Date.now() - 60_000) < 10_000);
    await leaveAfter("it is back", async () => (await timers()).length === 0);
    const [request, ...others] = await requestsOf(mcp);
    assert.deepEqual(others, []);
    await store.write((db) => db.updateTable("timers").set({ due_at: 0 }).execute());
    await until("it is withdrawn", async () => (await shown(request.id)).status === "cancelled");
  });
}

Deno.test("a call that is repeated while it waits makes one card and one run, which needs nobody to wait", async () => {
  const { server, shop, requestsOf, shown } = await sharedWorld();
  await using mcp = await mcpClient(server);
  const replies = await Promise.all(Array.from({ length: 5 }, () => mcp.call("shop__pay", { amount: 11 })));
  const [request, ...others] = await requestsOf(mcp);
  assert.deepEqual([others, new Set(replies.map(idIn))], [[], new Set([request.id])]);
  assert.ok(replies.every(({ isError, content }) => isError && content.length === 1));
  assert.partialDeepStrictEqual(request, {
    origin: "gateway",
    tool: "mcp__shop__pay",
    requested_by: { name: "cursor" },
  });

  await server.client.resolve(request.id, ALLOW);
  await until("it has run", async () => (await shown(request.id)).outcome?.result === "paid 11");
  assert.equal(textOf(await mcp.call("shop__pay", { amount: 11 })), "paid 11");
  assert.equal(textOf(await mcp.result(request.id)), "paid 11");
  assert.equal(runsOf(shop, 11), 1);

  const again = await shown(idIn(await mcp.call("shop__pay", { amount: 11 })));
  assert.notEqual(again.id, request.id);
  assert.ok(again.gateway.last_ran_at);
});

Deno.test("a denial gives its reason, and a rule's refusal is audited", async () => {
  const { server, shop } = await sharedWorld();
  await using mcp = await mcpClient(server);
  const id = idIn(await mcp.call("shop__pay", { amount: 12 }));
  await server.client.resolve(id, { ...DENY, reason: "Wrong order." });
  const denied = await mcp.result(id);
  assert.deepEqual([denied.isError, textOf(denied)], [true, "Not run: denied by user. Reason: Wrong order."]);
  assert.match(textOf(await mcp.call("shop__pay", { amount: 5000 })), /Use the bank/);
  assert.match(textOf(await mcp.call("shop__drop")), /deny rule/);
  assert.equal(runsOf(shop, 12) + runsOf(shop, 5000), 0);
  const { items } = await server.client.audit({ type: "call_refused" });
  assert.partialDeepStrictEqual(items, [{ tool: "mcp__shop__pay", call: { origin: "gateway", token: "cursor" } }]);
});

Deno.test("an edit says what really ran, where a client that shows only structured content sees it too", async () => {
  const { server, requestsOf } = await patientWorld();
  await using mcp = await mcpClient(server);
  await mcp.tools();
  const calling = mcp.call("shop__total", { amount: 50 });
  const { id } = await until("it asks", async () => (await requestsOf(mcp))[0]);
  await assert.rejects(server.client.resolve(id, { ...ALLOW, arguments: { amonut: 40 } }), { status: 422 });
  await server.client.resolve(id, { ...ALLOW, arguments: { amount: 40 } });
  const closed = await calling;
  assert.equal(closed.structuredContent, undefined);
  assert.match(textOf(closed), /ran with \{"amount":40\}.*do not call it again.*\{"sum":40\}/);
  assert.match((await mcp.result(id)).structuredContent.holdpoint_note, /ran with \{"amount":40\}/);
});

Deno.test("bad JSON-RPC, an unknown tool and wrong arguments get the protocol's errors, and open no request", async () => {
  const { server, requestsOf } = await sharedWorld();
  await using mcp = await mcpClient(server);
  for (
    const [name, args] of [["shop__none", {}], ["pay", {}], ["shop__pay", {}], ["shop__pay", { amount: "x" }], [
      "holdpoint_ask",
      {},
    ], ["holdpoint_wait", {}]]
  ) {
    await assert.rejects(mcp.call(name, args), { code: -32602 }, name);
  }
  const headers = { ...mcp.headers, "Content-Type": "application/json", Accept: "application/json, text/event-stream" };
  const codeOf = async (body) => (await server.http("POST", "/mcp", body, headers)).json.error.code;
  assert.equal(await codeOf("{"), -32700);
  assert.equal(await codeOf({ id: 1, method: 5 }), -32600);
  assert.equal((await server.http("POST", "/mcp", "{}", { ...headers, Origin: "http://evil.example" })).status, 403);
  assert.deepEqual(await requestsOf(mcp), []);
});

Deno.test("a token reaches only its own servers and calls", async () => {
  const { server } = await sharedWorld();
  const ana = await addMember(server);
  const { token } = await ana.client.createToken({ name: "laptop", scope: "gateway" });
  await assert.rejects(ana.client.createToken({ name: "a", scope: "gateway", servers: ["shop"] }), { status: 403 });
  await assert.rejects(server.client.createToken({ name: "a", scope: "gateway", servers: ["shpo"] }), { status: 422 });
  await using mine = await mcpClient(server, { token, path: "/mcp/staff" });
  await using other = await mcpClient(server);
  await assert.rejects(mcpClient(server, { token, path: "/mcp/shop" }));
  assert.equal((await server.http("POST", "/v1/login", { token })).status, 403);

  const pending = await mine.call("pay", { amount: 13 });
  assert.match(textOf(pending), new RegExp(`${ana.name} must approve`));
  assert.match(textOf(await other.call("holdpoint_wait", { id: idIn(pending) })), /has no call with the id/);
  assert.equal((await ana.resolve(idIn(pending), ALLOW)).status, 200);
  assert.equal(textOf(await mine.result(idIn(pending))), "paid 13");
});

Deno.test("any agent can ask a person a question", async () => {
  const { server } = await sharedWorld();
  await using mcp = await mcpClient(server);
  const id = idIn(await mcp.call("holdpoint_ask", { question: "Which?", options: ["Red", "Blue"] }));
  await server.client.resolve(id, { answer: "Blue" });
  assert.deepEqual(await mcp.result(id), { content: [{ type: "text", text: '{"answer":"Blue"}' }] });
});

Deno.test("a server's credential reaches no client and no card, and an argument that holds it still works", async () => {
  const { server, shop, shown } = await sharedWorld();
  await using mcp = await mcpClient(server);
  assert.equal(textOf(await mcp.call("shop__look", { text: SECRET })), "saw [redacted]");
  const id = idIn(await mcp.call("staff__look", { text: `my ${SECRET}` }));
  await server.client.resolve(id, ALLOW);
  assert.equal(textOf(await mcp.result(id)), "saw my [redacted]");
  assert.equal(shop.ran.at(-1).text, `my ${SECRET}`);
  assert.ok(!(JSON.stringify([await shown(id), await server.client.audit()]) + server.stderr).includes(SECRET));
});

Deno.test("one token's calls run side by side, and a server that is down costs only its own tools", async () => {
  const { server, shop } = await patientWorld();
  await using mcp = await mcpClient(server);
  const slow = ["a", "b", "b"].map((tag) => mcp.call("shop__slow", { tag }));
  await until("all three run", () => shop.ran.filter(({ tag }) => tag).length === 3);
  assert.match(textOf(await mcp.call("down__anything")), /Not run.*down could not be started/);
  assert.equal(textOf(await mcp.call("shop__look", { text: "it" })), "saw it");
  shop.release();
  assert.deepEqual((await Promise.all(slow)).map(textOf), ["done", "done", "done"]);
});

Deno.test("the error for a number that would lose digits has the id of its call", async () => {
  const { server } = await sharedWorld();
  await using mcp = await mcpClient(server);
  const headers = { ...mcp.headers, "Content-Type": "application/json", Accept: "application/json, text/event-stream" };
  const params = '{"name": "shop__pay", "arguments": {"amount": 9007199254740993}}';
  for (const [given, id] of [["0", 0], ['"a"', "a"], ["9007199254740993", null]]) {
    const body = `{"jsonrpc": "2.0", "method": "tools/call", "params": ${params}, "id": ${given}}`;
    const { json } = await server.http("POST", "/mcp", body, headers);
    assert.partialDeepStrictEqual(json, { id, error: { code: -32602 } });
  }
});

Deno.test("a reply that is lost is an unknown outcome, which a repeat joins and only a person runs again", async () => {
  await using it = await world();
  const { server, shop, requestsOf } = it;
  await using mcp = await mcpClient(server);
  await mcp.tools();
  shop.intercept = async (request) =>
    /tools\/call/.test(await request.text()) ? new Response("", { status: 502 }) : undefined;
  const lost = await mcp.call("shop__look", { text: "once" });
  assert.match(textOf(lost), /^Outcome unknown/);
  shop.intercept = () => undefined;
  assert.equal(idIn(await mcp.call("shop__look", { text: "once" })), idIn(lost));
  assert.deepEqual([shop.ran, (await requestsOf(mcp)).map(({ kind }) => kind)], [[], ["recovery"]]);
  await server.client.resolve(idIn(lost), ALLOW);
  assert.equal(textOf(await mcp.result(idIn(lost))), "saw once");
});

Deno.test("a kill in mid-call makes a recovery request and no second run, and the cut call is told so [long]", async () => {
  await using it = await world({ kills: 1 }, POLICY.replace("0.05", "2"));
  const { server, shop, requestsOf } = it;
  await using mcp = await mcpClient(server);
  const cut = mcp.call("shop__slow", { tag: "killed" });
  await until("it runs", () => shop.ran.length === 1);
  await server.restart();
  const [repeat, resumed] = await Promise.all([mcp.call("shop__slow", { tag: "killed" }), cut]);
  const [request, ...others] = await requestsOf(mcp);
  assert.deepEqual([request.kind, others, idIn(repeat), idIn(resumed)], ["recovery", [], request.id, request.id]);
  await server.client.resolve(request.id, DENY);
  assert.match(textOf(await mcp.result(request.id)), /outcome unknown/);
  assert.equal(shop.ran.length, 1);
});

Deno.test("a yes does not run a tool that has gone, or on a server that is now another", async () => {
  await using it = await world();
  const { server, shop, config } = it;
  await using mcp = await mcpClient(server);
  const [gone, moved] = [
    idIn(await mcp.call("staff__pay", { amount: 1 })),
    idIn(await mcp.call("shop__total", { amount: 20 })),
  ];
  shop.tools = TOOLS.slice(1);
  writeFiles(server.home, { "config.toml": config.replace("/mcp", "/other") });
  await server.reopen();
  for (const id of [gone, moved]) await server.client.resolve(id, ALLOW);
  assert.match(textOf(await mcp.result(gone)), /Not run: .* no longer has the tool pay/);
  assert.match(textOf(await mcp.result(moved)), /Not run: the settings of the MCP server shop changed/);
  assert.deepEqual(shop.ran, []);
});

Deno.test("results are deleted when their time is up, and their audit entries stay", async () => {
  await using it = await world();
  const { server } = it;
  await using mcp = await mcpClient(server);
  await mcp.call("shop__look", { text: "a" });
  const [asked, waiting] = [
    idIn(await mcp.call("shop__pay", { amount: 1 })),
    idIn(await mcp.call("shop__pay", { amount: 2 })),
  ];
  await server.client.resolve(asked, ALLOW);
  await mcp.result(asked);
  await using store = await openStore(`file:${server.home}/holdpoint.db`);
  await store.write((db) => db.updateTable("calls").set({ forget_at: 1 }).where("forget_at", "is not", null).execute());
  await forgetOldCalls(store, new AbortController().signal);
  assert.equal((await store.read((db) => db.selectFrom("logs").select("id").execute())).length, 1);
  assert.match(textOf(await mcp.result(asked)), /no longer kept/);
  assert.match(textOf(await mcp.call("holdpoint_wait", { id: waiting })), /Not run yet/);
  assert.equal((await server.client.audit({ type: "call_allowed" })).items.length, 1);
});
