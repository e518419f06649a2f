import assert from "node:assert/strict";
import { LIMITS } from "../../src/contract/mod.ts";
import { ALLOW, calls, DENY, shell } from "../support/script.ts";
import { sharedServer } from "../support/shared-server.ts";
import { until } from "../support/wait.ts";

const useServer = sharedServer();

/** Calls to the inbox with one token. Each gives the raw reply. */
function asker(server, token?: string) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const http = (method, path, body?) => server.http(method, path, body, headers);
  return {
    http,
    file: (body = {}, query = "") => http("POST", `/v1/inbox${query}`, { title: "Ship it?", ...body }),
    post: (id, verb, body = {}) => http("POST", `/v1/inbox/${id}/${verb}`, body),
  };
}

async function allowedRequest(server) {
  const { json: { id } } = await asker(server).file();
  return await server.client.resolve(id, ALLOW);
}

const unique = () => crypto.randomUUID();
const statuses = (replies) => replies.map(({ status }) => status).sort();

Deno.test("a filed request is in the inbox as it was sent, with no turn or call", async () => {
  const { server } = await useServer();
  const sent = { body: "**Now**\0", tool: "deploy", arguments: { to: "prod" }, metadata: { run: 7 } };
  const { status, json } = await asker(server).file({ ...sent, detail: { command: "./deploy.sh" } });
  assert.equal(status, 201);
  assert.partialDeepStrictEqual(json, {
    ...sent,
    origin: "outside",
    reason: null,
    kind: "approval",
    status: "pending",
    turn_id: null,
    tool_call_id: null,
    workspace: "",
    detail: { grant: null, command: "./deploy.sh" },
    requested_by: { name: "admin" },
    claimed_at: null,
    outcome: null,
  });
  assert.deepEqual((await server.client.inbox({ session_id: json.session_id })).items, [json]);
});

Deno.test("a wait on the POST and one on the request both end with the answer, edits included", async () => {
  const { server } = await useServer();
  const request = { key: unique(), arguments: { to: "prod" } };
  const { json: { id } } = await asker(server).file(request);
  const waits = [asker(server).file(request, "?wait=60"), server.http("GET", `/v1/inbox/${id}?wait=60`)];
  await until("both wait", async () => /^holdpoint_open_polls 2$/m.test((await server.http("GET", "/metrics")).text));
  const answer = { ...ALLOW, arguments: { to: "staging" } };
  await server.client.resolve(id, answer);
  for (const { json } of await Promise.all(waits)) assert.deepEqual(json.answer, answer);
});

Deno.test("racing uses of one key make one request, which a later use gets closed", async () => {
  const { server } = await useServer();
  const key = unique();
  const replies = await Promise.all([1, 2, 3].map(() => asker(server).file({ key })));
  assert.deepEqual(statuses(replies), [200, 200, 201]);
  const { id } = replies[0].json;
  await server.client.resolve(id, DENY);
  assert.partialDeepStrictEqual(await asker(server).file({ key, kind: "approval" }), {
    status: 200,
    json: { id, answer: DENY },
  });
});

Deno.test("a key with other content is refused", async () => {
  const { server } = await useServer();
  const key = unique();
  await asker(server).file({ key });
  const refused = await asker(server).file({ key, title: "Drop the database?" });
  assert.partialDeepStrictEqual(refused, { status: 422, json: { code: "key_reused", field: "key" } });
  assert.match(refused.json.detail, /its title was ".*", and is now "Drop the database\?"\. To go on with that one/);

  const [job, detail] = [unique(), { command: "make", cwd: "/a" }];
  await asker(server).file({ key: job, detail });
  const moved = await asker(server).file({ key: job, detail: { ...detail, cwd: "/b" } });
  assert.match(moved.json.detail, /something else: its folder \(cwd\) was "\/a", and is now "\/b"\./);
});

Deno.test("a withdrawn request is cancelled, and can be neither answered nor withdrawn again", async () => {
  const { server } = await useServer();
  const { file, post } = asker(server);
  const { json: { id } } = await file();
  assert.partialDeepStrictEqual(await post(id, "withdraw"), { status: 200, json: { status: "cancelled" } });
  const tooLate = { status: 409, json: { code: "already_closed", request: { status: "cancelled" } } };
  assert.partialDeepStrictEqual(await post(id, "withdraw"), tooLate);
  assert.partialDeepStrictEqual(await post(id, "resolve", ALLOW), tooLate);
});

Deno.test("of racing claimants one wins, and only its repeats succeed", async () => {
  const { server } = await useServer();
  const { id } = await allowedRequest(server);
  const claimAll = () => Promise.all(["a", "b", "c"].map((claimant) => asker(server).post(id, "claim", { claimant })));
  const first = await claimAll();
  assert.deepEqual(statuses(first), [200, 409, 409]);
  const { claimed_at } = first.find(({ status }) => status === 200).json;
  const loser = first.find(({ status }) => status === 409);
  assert.partialDeepStrictEqual(loser.json, { code: "already_claimed", request: { claimed_at } });
  assert.deepEqual((await claimAll()).map(({ json }) => json), first.map(({ json }) => json));
});

Deno.test("only the claimant records an outcome, and the first one stands", async () => {
  const { server } = await useServer();
  const { post } = asker(server);
  const { id } = await allowedRequest(server);
  const outcome = { claimant: "a", status: "succeeded", result: { refund: 7 } };
  assert.equal((await post(id, "outcome", outcome)).json.code, "not_claimed");
  await post(id, "claim", { claimant: "a" });
  assert.equal((await post(id, "outcome", { ...outcome, claimant: "b" })).json.code, "already_claimed");
  const { json } = await post(id, "outcome", outcome);
  assert.partialDeepStrictEqual(json.outcome, { status: "succeeded", result: { refund: 7 } });
  assert.deepEqual((await post(id, "outcome", outcome)).json, json);
  assert.equal((await post(id, "outcome", { ...outcome, status: "failed" })).json.code, "already_reported");
});

Deno.test("the requests of one thread share a log, which has their claims too", async () => {
  const { server } = await useServer();
  const { file, post } = asker(server);
  const thread = unique();
  const [{ json: first }, { json: second }] = await Promise.all([file({ thread }), file({ thread })]);
  assert.partialDeepStrictEqual(second, { session_id: first.session_id, session_title: thread });
  await post(first.id, "resolve", ALLOW);
  await post(first.id, "claim", { claimant: "a" });
  const { items } = await server.client.events(first.session_id);
  assert.deepEqual(items.map(({ type }) => type), [
    "request_opened",
    "request_opened",
    "request_closed",
    "request_updated",
  ]);
  assert.ok(items.every(({ turn_id }) => turn_id === null));
  assert.deepEqual((await server.client.session(first.session_id)).open_requests, [second]);
});

Deno.test("a thread is not among the sessions, and takes no prompts or settings", async () => {
  const { server } = await useServer();
  const { json: { session_id } } = await asker(server).file();
  assert.ok((await server.client.sessions()).items.every(({ id }) => id !== session_id));
  await assert.rejects(server.client.prompt(session_id, { prompt: "go" }), { status: 409, code: "is_thread" });
  await assert.rejects(server.client.updateSession(session_id, { unattended: ["approval"] }), { code: "is_thread" });
});

Deno.test("a form takes the values that fit its schema", async () => {
  const { server } = await useServer();
  const schema = { type: "object", properties: { count: { type: "integer", minimum: 1 } }, required: ["count"] };
  const { json: { id } } = await asker(server).file({ kind: "form", schema });
  await assert.rejects(server.client.resolve(id, { values: { count: 0 } }), {
    message: "values.count: must be at least 1",
  });
  assert.deepEqual((await server.client.resolve(id, { values: { count: 2 } })).answer, { values: { count: 2 } });
});

const service = async (server) =>
  asker(server, (await server.client.createToken({ name: "ci", scope: "service" })).token);

Deno.test("a service token has its own keys and threads, reaches only its own requests, and answers none", async () => {
  const { server } = await useServer();
  const [own, other] = [await service(server), await service(server)];
  const { json: { id, session_id } } = await own.file({ key: "k", thread: "t" });
  const others = await other.file({ key: "k", thread: "t" });
  assert.equal(others.status, 201);
  assert.notEqual(others.json.session_id, session_id);
  assert.equal((await own.post(id, "resolve", ALLOW)).status, 403);
  assert.equal((await other.http("GET", `/v1/inbox/${id}`)).status, 404);
  assert.equal((await other.post(id, "withdraw")).status, 404);
  assert.equal((await other.post(id, "claim", { claimant: "a" })).status, 404);
  assert.equal((await own.post(id, "withdraw")).status, 200);
});

Deno.test("nothing can be claimed but an outside approval that was allowed", async () => {
  const { server } = await useServer();
  const { file, post } = asker(server);
  const closedBy = async (answer, body = {}) => await server.client.resolve((await file(body)).json.id, answer);
  const [agents] = (await (await server.session([calls(shell("true"))])).prompt()).open_requests;
  assert.equal((await post(agents.id, "withdraw")).json.code, "not_outside");
  const unclaimable = [
    (await file()).json,
    await closedBy(DENY),
    await closedBy({ decision: "allow", answer: "no" }, { kind: "question", questions: [{ question: "Go?" }] }),
    await server.client.resolve(agents.id, ALLOW),
  ];
  for (const { id } of unclaimable) assert.equal((await post(id, "claim", { claimant: "a" })).json.code, "not_allowed");
});

Deno.test("bad input is refused by the name of its field, and files nothing", async () => {
  const { server } = await useServer();
  const over = (limit) => "x".repeat(limit + 1);
  const form = (a, more = {}) => ({ kind: "form", schema: { type: "object", properties: { a }, ...more } });
  const refusals = [
    ["title", { title: " " }],
    ["title", { title: over(LIMITS.titleChars) }],
    ["body", { body: over(LIMITS.filedTextChars) }],
    ["arguments", { arguments: { a: over(LIMITS.filedArgumentsChars) } }],
    ["metadata", { metadata: { a: over(LIMITS.filedMetadataChars) } }],
    ["key", { key: over(LIMITS.keyChars) }],
    ["thread", { thread: over(LIMITS.nameChars) }],
    ["detail.diff", { detail: { diff: over(LIMITS.diffChars) } }],
    ["detail.grant", { detail: { grant: "everything" } }],
    ["timeout_seconds", { timeout_seconds: 1e300 }],
    ["kind", { kind: "directory" }],
    ["questions", { kind: "question" }],
    ["questions", { questions: [{ question: "Why?" }] }],
    ["questions[0].options", { kind: "question", questions: [{ question: "Which?", allow_text: false }] }],
    ["schema.properties.a.type", form({ type: "object" })],
    ["schema.properties.a.items", form({ type: "array" })],
    ["schema.properties.a.minimum", form({ type: "number", minimum: 2, maximum: 1 })],
    ["schema.required", form({ type: "string" }, { required: ["b"] })],
    ["schema", form({ type: "string", pattern: "(?<=a)b(" })],
    ["schema", form({ type: "string" }, { $ref: "#" })],
  ];
  const before = await server.client.inbox({ status: "all", order: "desc", limit: 1 });
  for (const [field, body] of refusals) {
    const { status, json } = await asker(server).file(body);
    assert.deepEqual({ status, field: json.field }, { status: 422, field });
  }
  assert.deepEqual(await server.client.inbox({ status: "all", order: "desc", limit: 1 }), before);
});

Deno.test("a pattern that would backtrack for ever refuses its answer like any other", async () => {
  const { server } = await useServer();
  const schema = { properties: { a: { type: "string", pattern: "^(a+)+$" } } };
  const { json: { id } } = await asker(server).file({ kind: "form", schema });
  await assert.rejects(server.client.resolve(id, { values: { a: `${"a".repeat(500)}!` } }), { message: /must match/ });
  await assert.rejects(server.client.resolve(id, { values: { b: "" } }), { message: /not a field of this form/ });
});

Deno.test("a token at its limit of pending requests can repeat a key, and file again once one has closed [long]", async () => {
  const { server } = await useServer();
  const { file, post } = await service(server);
  const { json: first } = await file({ key: "first" });
  const replies = [];
  while (replies.length < LIMITS.filedPerToken) {
    replies.push(...await Promise.all(Array.from({ length: 50 }, () => file())));
  }
  assert.equal(replies.filter(({ status }) => status === 201).length, LIMITS.filedPerToken - 1);
  assert.partialDeepStrictEqual(await file(), { status: 429, json: { code: "too_many_requests" } });
  assert.equal((await file({ key: "first" })).status, 200);
  await post(first.id, "withdraw");
  assert.equal((await file()).status, 201);
});
