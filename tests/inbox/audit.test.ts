import assert from "node:assert/strict";
import { allPages } from "../../src/client/mod.ts";
import { csvCell, readTime } from "../../src/surfaces/cli/audit.ts";
import { sha256 } from "../../src/support/ids.ts";
import { addMember } from "../support/members.ts";
import { ALLOW, call, calls, DENY, say } from "../support/script.ts";
import { holdpoint, startServer } from "../support/server.ts";
import { sharedServer } from "../support/shared-server.ts";
import { until } from "../support/wait.ts";

const setup = sharedServer();
const write = (content = "x", path = "note") => calls(call("write_file", { path, content }));
const entries = (server, query = {}) => allPages((page) => server.client.audit({ ...query, ...page }));
const types = (list) => list.map(({ type }) => type);

Deno.test("who asked and who allowed outlives the session and the person", async () => {
  const { server } = await setup();
  const member = await addMember(server);
  const session = await member.start([write(), say("done")]);
  const [request] = (await session.settled()).open_requests;
  await member.resolve(request.id, { ...ALLOW, scope: "session", reason: "Fine." }, { "Holdpoint-Surface": "web" });
  await session.ended();
  await member.client.deleteSession(session.id);
  await server.http("DELETE", `/v1/people/${member.name}`);

  const actor = { person: member.name };
  const about = { actor, request_id: request.id, tool: "write_file", arguments: { path: "note", content: "x" } };
  assert.partialDeepStrictEqual(await entries(server, { session_id: session.id }), [
    { type: "session_created", actor, arguments: { approval_mode: "ask" } },
    { type: "prompt_sent", actor },
    { type: "request_opened", ...about },
    { type: "request_closed", ...about, decision: "allow", reason: "Fine.", surface: "web" },
    { type: "grant_created", actor },
    { type: "outcome_reported", request_id: request.id, arguments: { status: "succeeded" } },
    { type: "session_deleted", actor },
  ]);
  assert.deepEqual(types((await entries(server)).slice(-2)), ["person_deleted", "token_revoked"]);
});

Deno.test("a change of mode is logged, and so is each change that it lets through, but no read", async () => {
  const { server } = await setup();
  const session = await server.session([calls(call("list_files")), write("y"), say("done")]);
  await server.client.updateSession(session.id, { approval_mode: "bypass-approvals" });
  await session.prompt();
  const logged = await entries(server, { session_id: session.id });
  assert.deepEqual(types(logged), ["session_created", "session_changed", "prompt_sent", "call_allowed"]);
  assert.deepEqual(logged[1].arguments, { approval_mode: "bypass-approvals" });
  assert.partialDeepStrictEqual(logged[3], { tool: "write_file", actor: { kind: "rule", name: "bypass-approvals" } });
});

Deno.test("an outside request's command, its claim and its outcome outlive its thread", async () => {
  const { server } = await setup();
  const detail = { command: "./deploy.sh", cwd: "/srv/shop" };
  const { id, session_id } = (await server.http("POST", "/v1/inbox", { title: "Ship it?", detail })).json;
  await server.client.resolve(id, ALLOW);
  const outcome = { claimant: "one", status: "failed", result: { exit_code: 3 } };
  for (const _repeat of [1, 2]) await server.http("POST", `/v1/inbox/${id}/claim`, { claimant: "one" });
  for (const _repeat of [1, 2]) await server.http("POST", `/v1/inbox/${id}/outcome`, outcome);
  await server.client.deleteSession(session_id);

  const logged = (await entries(server, { session_id })).filter(({ request_id }) => request_id === id);
  assert.deepEqual(logged.map(({ type, arguments: given, actor }) => ({ type, given, by: actor.name })), [
    { type: "request_opened", given: detail, by: "admin" },
    { type: "request_closed", given: detail, by: "admin" },
    { type: "request_claimed", given: detail, by: "admin" },
    { type: "outcome_reported", given: { status: "failed", exit_code: 3 }, by: "admin" },
  ]);
});

Deno.test("a revert is logged once, with who made it and its files", async () => {
  const { server } = await setup();
  const member = await addMember(server);
  const session = await member.start([write("x", "undone"), say("done")], { approval_mode: "bypass-approvals" });
  const { id: turn_id } = await session.ended();
  const { set_aside } = await member.client.revert(session.id, turn_id);
  await member.client.revert(session.id, turn_id);
  const logged = await member.audit({ type: "turn_reverted" });
  assert.deepEqual(logged.map(({ actor, arguments: given }) => ({ person: actor.person, given })), [
    { person: member.name, given: { turn_id, set_aside, files: ["undone"] } },
  ]);
});

Deno.test("long rules do not push a session's other settings out of its entry", async () => {
  const { server } = await setup();
  const allow = Array.from({ length: 200 }, (_, at) => `run_shell(make target${at})`);
  const session = await server.session([], {
    rules: { allow },
    unattended: ["question"],
    builtin_tools: ["run_shell"],
  });
  const [{ arguments: { truncated } }] = await entries(server, { session_id: session.id });
  assert.match(truncated, /"unattended":\["question"\].*"builtin_tools":\["run_shell"\].*make target0/);
});

Deno.test("long arguments are cut, with the SHA-256 of the whole", async () => {
  const { server } = await setup();
  // The second is long enough to be stored apart from its request.
  for (const content of ["é".repeat(5000), "é".repeat(50_000)]) {
    const session = await server.session([write(content), say("done")]);
    await session.send();
    await session.answer(DENY);
    const [closed] = await entries(server, { session_id: session.id, type: "request_closed" });
    const json = JSON.stringify({ path: "note", content });
    assert.deepEqual(closed.arguments, { truncated: json.slice(0, 4000), sha256: sha256(json) });
  }
});

Deno.test("the log keeps no secret of an MCP server or a token", async () => {
  const { server } = await setup();
  await server.session([], { mcp_servers: { crm: { command: "true", env: { KEY: "very-secret-key" } } } });
  const { token } = await server.client.createToken({ name: "phone", scope: "inbox" });
  const log = JSON.stringify(await entries(server));
  assert.match(log, /"mcp_servers":\["crm"\]/);
  for (const secret of ["very-secret-key", token, sha256(token)]) assert.ok(!log.includes(secret));
});

Deno.test("a person reads their own entries, and nobody else's by any filter", async () => {
  const { server } = await setup();
  const [member, other] = [await addMember(server), await addMember(server)];
  const { id } = await member.client.createSession();
  assert.deepEqual(types(await member.audit()), ["person_created", "token_created", "session_created"]);
  for (const query of [{ session_id: id }, { actor: member.name }, { type: "session_created" }]) {
    assert.deepEqual(await other.audit(query), []);
  }
});

Deno.test("a time that cannot be read is refused in plain words", async () => {
  const { server } = await setup();
  assert.match((await server.http("GET", "/v1/audit?since=yesterday")).json.detail, /^since: must be a date/);
});

Deno.test("audit_days deletes old entries, and the numbers go on", async () => {
  await using server = await startServer({ config: "audit_days = 0.000000001" });
  await server.session([]);
  await server.reopen();
  await until("the entry is deleted", async () => (await entries(server))[0].type === "audit_trimmed");
  await server.session([]);
  const [trim, created] = (await entries(server)).slice(-2);
  assert.deepEqual([trim.type, created.seq], ["audit_trimmed", trim.arguments.through_seq + 2]);
  const { code, stdout } = await holdpoint(["audit", "verify", "--server", server.url], server.env);
  assert.match(stdout, /Retention removed entries up to [12] /);
  assert.equal(code, 0);
});

Deno.test("holdpoint audit --json prints what the API lists", async () => {
  const { server } = await setup();
  await server.session([]);
  const { stdout } = await holdpoint(["audit", "--since", "7d", "--json", "--server", server.url], server.env);
  assert.deepEqual(JSON.parse(stdout), await entries(server));
});

Deno.test("no CSV cell begins a formula, whichever separator a spreadsheet expects", () => {
  const cells = {
    "=1+1": "'=1+1",
    "+1": "'+1",
    "-1": "'-1",
    "@SUM(A1)": "'@SUM(A1)",
    "＝1": "'＝1",
    " =1": "' =1",
    "\t=1": `"\t'=1"`,
    "\r=1": "\\r=1",
    "a;=1": `"a;'=1"`,
    "a\n=1": `"a\n'=1"`,
    'a",=1': `"a"",=1"`,
    "a-b": "a-b",
  };
  for (const [text, cell] of Object.entries(cells)) assert.equal(csvCell(text), cell);
});

Deno.test("--since takes an age, a date, or a time with or without its zone", () => {
  const times = {
    "7d": "2026-03-01T00:00:00.000Z",
    "90m": "2026-03-07T22:30:00.000Z",
    "2026-01-02": "2026-01-02T00:00:00.000Z",
    "2026-01-02 09:30": "2026-01-02T09:30:00.000Z",
    "2026-01-02T09:30:00+02:00": "2026-01-02T07:30:00.000Z",
  };
  const now = Date.parse("2026-03-08");
  for (const [text, time] of Object.entries(times)) assert.equal(readTime("--since", text, now), time);
  assert.throws(() => readTime("--since", "7", now), /--since must be an age/);
});
