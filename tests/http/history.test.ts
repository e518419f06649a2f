import assert from "node:assert/strict";
import { addMember } from "../support/members.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { ALLOW, calls, DENY, say, shell } from "../support/script.ts";
import { startServer } from "../support/server.ts";

const titles = async (client, query = {}) => (await client.history(query)).items.map(({ title }) => title);

Deno.test("history is in the order of the decisions, in pages, and has a yes that was taken back once", async () => {
  await using server = await startServer();
  const { client } = server;
  const ids = [];
  for (const title of ["late", "taken back", "denied"]) ids.push((await client.file({ title })).id);
  for (const [at, answer] of [[1, ALLOW], [2, DENY], [1, DENY], [0, ALLOW]]) await client.resolve(ids[at], answer);
  assert.deepEqual(await titles(client), ["late", "taken back", "denied"]);
  assert.deepEqual(await titles(client, { result: "allowed", since: "2020-01-01" }), ["late"]);
  const { next_cursor: cursor } = await client.history({ limit: 2 });
  assert.deepEqual(await titles(client, { cursor }), ["denied"]);
});

Deno.test("a search of history takes its words literally, in any case and script", async () => {
  await using server = await startServer();
  const { client } = server;
  for (const title of ["ÜBERWEISUNG Москва", 'Pay 5% to "C:\\a_b"!', "Other"]) {
    await client.resolve((await client.file({ title })).id, ALLOW);
  }
  for (const search of ["москва überw", "%", '"c:\\A_b"!']) assert.equal((await titles(client, { search })).length, 1);
  for (const search of ["title", "o_her"]) assert.deepEqual(await titles(client, { search }), []);
});

Deno.test("history says how an outside action ended, also once its thread is deleted", async () => {
  await using server = await startServer();
  const { client } = server;
  let thread;
  for (const title of ["succeeded", "failed", "running", "never_run", "unclaimed"]) {
    const { id, session_id } = await client.file({ title, thread: "deploys" });
    thread = session_id;
    await client.resolve(id, title === "never_run" ? DENY : ALLOW);
    const post = (path, more = {}) =>
      client.call("POST", `/v1/inbox/${id}/${path}`, { body: { claimant: "the-only-claimant", ...more } });
    if (!["never_run", "unclaimed"].includes(title)) await post("claim");
    if (["succeeded", "failed"].includes(title)) await post("outcome", { status: title });
    assert.deepEqual(await titles(client, { outcome: title }), [title]);
  }
  await client.deleteSession(thread);
  const { items } = await client.history();
  assert.deepEqual(items.map((it) => it.outcome), ["unknown", "never_run", "unknown", "failed", "succeeded"]);
  assert.ok(items.every((it) => !it.has_request));
});

Deno.test("a command that exits with an error has failed, whether or not it asked, and after its session", async () => {
  await using server = await startServer({ config: 'sandbox = "off"' });
  const { client } = server;
  const script = [calls(shell("exit 3")), calls(shell("exit 0")), say("done")];
  const endings = async (query = {}) => (await client.history(query)).items.map((it) => [it.command, it.outcome]);
  const expected = [["exit 0", "succeeded"], ["exit 3", "failed"]];
  const unasked = await server.session(script, { approval_mode: "bypass-approvals" });
  await unasked.prompt();
  await unasked.ended();
  assert.deepEqual(await endings({ result: "unasked" }), expected);

  const session = await server.session(script);
  await session.prompt();
  for (const _ of expected) await client.resolve((await client.inbox({ wait: 30 })).items[0].id, ALLOW);
  await session.ended();
  assert.deepEqual(await endings(), expected);
  await client.deleteSession(session.id);
  assert.deepEqual(await endings(), expected);
});

Deno.test("a person's phone has the history of their own inbox, and no calls", async () => {
  await using server = await startServer();
  const phone = await addMember(server, [], "inbox");
  await server.client.resolve((await server.client.file({ title: "Not theirs" })).id, DENY);
  await phone.client.resolve((await server.client.file({ title: "Theirs", to: [phone.name] })).id, ALLOW);
  assert.deepEqual(await titles(phone.client), ["Theirs"]);
  assert.deepEqual(await titles(server.client, { by: "me" }), ["Not theirs"]);
  await assert.rejects(phone.client.history({ result: "unasked" }), { status: 403 });
});

testOnPostgres("history is searched and filtered on PostgreSQL", async () => {
  await using postgres = await startPostgres();
  await using server = await startServer({ env: { HOLDPOINT_DB: await postgres.database() } });
  const { name, client } = await addMember(server);
  const { id, session_id } = await server.client.file({ title: "ÜBER 5%", to: [name] });
  await client.resolve(id, ALLOW);
  const query = { search: "über %", result: "allowed", kind: "approval", by: "me", since: "2020-01-01" };
  assert.deepEqual(await titles(client, { ...query, outcome: "unclaimed" }), ["ÜBER 5%"]);
  assert.deepEqual(await titles(client, { ...query, outcome: "failed" }), []);
  await server.client.deleteSession(session_id);
  assert.deepEqual(await titles(client, query), ["ÜBER 5%"]);
});
