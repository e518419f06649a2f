import assert from "node:assert/strict";
import { fakeModel } from "../support/fake-model.ts";
import { exists, textOf, writeFiles } from "../support/files.ts";
import { ALLOW, call, calls, DENY, say, shell } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { sharedServer } from "../support/shared-server.ts";

const RULES = '[rules]\ndeny = ["write_file(*.pem)"]\nallow = ["run_shell(echo ruled)"]\n';
const setup = sharedServer((model) => ({ config: model.config() + RULES }));

const resolve = (server, id, answer) => server.http("POST", `/v1/inbox/${id}/resolve`, answer);

Deno.test("an answer acknowledged just before kill -9 is acted on, once", async () => {
  const { server } = await setup();
  await server.expectKills(2);
  const session = await server.session([calls(shell("echo x >> acked")), say("done")]);
  const [request] = (await session.prompt()).open_requests;
  await server.restart();
  assert.deepEqual(await server.client.request(request.id), request);
  assert.equal((await resolve(server, "req_0123", ALLOW)).status, 404);
  assert.equal((await resolve(server, request.id, ALLOW)).status, 200);
  await server.restart();
  assert.equal((await session.ended()).status, "completed");
  assert.equal(textOf(server.workspace, "acked"), "x\n");
});

Deno.test("of twenty racing answers one wins, and the others are told which", async () => {
  const { server } = await setup();
  const session = await server.session([calls(shell("echo x >> raced")), say("done")]);
  const [{ id }] = (await session.prompt()).open_requests;
  const answers = Array.from({ length: 20 }, (_, at) => ({ ...at % 2 ? DENY : ALLOW, reason: `racer ${at}` }));
  const replies = await Promise.all(answers.map((answer) => resolve(server, id, answer)));
  const winners = replies.filter(({ status }) => status === 200);
  assert.equal(winners.length, 1);
  await session.ended();
  // A slow loser is told of the request as it stands then, which is with the outcome of the allowed call.
  const finished = await server.client.request(id);
  assert.deepEqual({ ...finished, claimed_at: null, outcome: null }, winners[0].json);
  for (const { status, json } of replies.filter((reply) => reply !== winners[0])) {
    assert.deepEqual({ status, code: json.code, request: json.request }, {
      status: 409,
      code: "already_closed",
      request: json.request.outcome ? finished : winners[0].json,
    });
  }
  assert.equal(textOf(server.workspace, "raced"), winners[0].json.answer.decision === "allow" ? "x\n" : "");
});

Deno.test("one reply's calls are answered in any order and run in the order declared", async () => {
  const { server, model } = await setup();
  await server.expectKills();
  model.replies.push(calls(...["A", "B", "C"].map((it) => shell(`echo ${it} | tee -a order`))));
  const session = await server.session();
  const [a, b, c] = (await session.prompt()).open_requests;
  await resolve(server, c.id, DENY);
  assert.deepEqual((await session.settled()).open_requests, [a, b]);
  await resolve(server, a.id, ALLOW);
  assert.deepEqual((await session.settled()).open_requests, [b]);
  await server.restart();
  await resolve(server, b.id, ALLOW);
  await session.ended();
  assert.equal(textOf(server.workspace, "order"), "A\nB\n");
  assert.match(model.results().join("|"), /"A\\n".*\|.*"B\\n".*\|.*denied by user/);
});

Deno.test("a later call that is allowed waits for an earlier one that is not", async () => {
  const { server } = await setup();
  const session = await server.session([calls(shell("true"), shell("touch later")), say("done")]);
  const [, later] = (await session.prompt()).open_requests;
  await resolve(server, later.id, ALLOW);
  assert.equal((await session.settled()).status, "waiting");
  assert.ok(!exists(server.workspace, "later"));
  assert.equal((await session.answer(DENY)).status, "completed");
  assert.ok(exists(server.workspace, "later"));
});

Deno.test("a prompt sent while a request is open is queued, and does not answer it", async () => {
  const { server } = await setup();
  const session = await server.session([calls(shell("touch chat")), say("one"), say("two")]);
  const first = await session.prompt();
  const second = await session.send("yes, allow it");
  assert.equal(second.status, "queued");
  assert.deepEqual(second.blocked_by, first.id);
  assert.equal((await session.messages()).length, 2);
  assert.equal((await server.client.request(first.open_requests[0].id)).status, "pending");
  await resolve(server, first.open_requests[0].id, DENY);
  assert.equal((await session.ended()).reply, "two");
  assert.ok(!exists(server.workspace, "chat"));
});

Deno.test("an answer that does not fit is a 422 that names the field, and the request stays", async () => {
  const { server } = await setup();
  const session = await server.session([calls(call("write_file", { path: "a.txt", content: "a" }))]);
  const [{ id }] = (await session.prompt()).open_requests;
  for (
    const [answer, field] of [
      [{}, "decision"],
      [{ decision: "yes" }, "decision"],
      [{ answer: "yes" }, "answer"],
      [{ ...ALLOW, argumnets: {} }, "argumnets"],
      [{ ...ALLOW, arguments: { path: "b.txt" } }, "arguments"],
      [{ ...ALLOW, arguments: { path: "key.pem", content: "" } }, "arguments"],
      [{ ...ALLOW, arguments: { path: "../outside", content: "" } }, "arguments"],
      [{ ...ALLOW, scope: "session", arguments: { path: "b.txt", content: "" } }, "scope"],
    ]
  ) {
    const { status, json } = await resolve(server, id, answer);
    assert.deepEqual({ status, field: json.field }, { status: 422, field }, JSON.stringify(answer));
  }
  assert.equal((await server.client.request(id)).status, "pending");
});

Deno.test("edited arguments run in place of the original, and the model is told", async () => {
  const { server, model } = await setup();
  const original = { path: "first.txt", content: "one" };
  const edited = { path: "second.txt", content: "two" };
  model.replies.push(calls(call("write_file", original), shell("echo original")));
  const session = await server.session();
  await session.prompt();
  await session.answer({ ...ALLOW, arguments: edited });
  await session.answer({ ...ALLOW, arguments: { command: "printf e%sd dite" } });
  assert.equal(exists(server.workspace, "first.txt"), false);
  assert.equal(textOf(server.workspace, "second.txt"), "two");
  const [stored] = await session.calls();
  assert.deepEqual(stored.arguments, original);
  assert.deepEqual(stored.edited_arguments, edited);
  assert.ok(model.results()[0].includes(JSON.stringify(edited)), model.results()[0]);
  const result = JSON.parse(model.results()[1]);
  assert.equal(result.output, "edited");
  assert.deepEqual(result.edited_arguments, { command: "printf e%sd dite" });
});

Deno.test("a denial and its reason reach the model after a restart", async () => {
  const { server, model } = await setup();
  await server.expectKills();
  model.replies.push(calls(shell("touch no"), shell("true")));
  const session = await server.session();
  await session.prompt();
  await session.answer({ ...DENY, reason: "wrong file" });
  await server.restart();
  await session.answer(ALLOW);
  assert.equal(model.results()[0], "Not run: denied by user. Reason: wrong file");
});

Deno.test("a grant for the session allows the calls it covers, across a restart, until it is revoked", async () => {
  const { server } = await setup();
  await server.expectKills();
  const again = calls(shell("echo x >> granted"));
  const first = calls(...again.tool_calls, ...again.tool_calls, shell("echo other"));
  const session = await server.session([first, again, say("one"), again, say("two"), again]);
  await session.prompt();
  const turn = await session.answer({ ...ALLOW, scope: "session" });
  assert.deepEqual(turn.open_requests.map((it) => it.arguments.command), ["echo other"]);
  assert.equal((await session.answer(DENY)).reply, "one");
  await server.restart();
  assert.equal((await session.prompt()).reply, "two");
  assert.equal(textOf(server.workspace, "granted"), "x\n".repeat(4));
  const [grant] = (await server.client.grants(session.id)).items;
  assert.match(grant.description, /echo x >> granted/);
  await server.client.revokeGrant(session.id, grant.id);
  assert.equal((await session.prompt()).status, "waiting");
});

Deno.test("a change of approval mode leaves an open request open", async () => {
  const { server } = await setup();
  const session = await server.session([calls(shell("touch mode"))]);
  await session.prompt();
  const changed = await server.client.updateSession(session.id, { approval_mode: "bypass-approvals" });
  assert.equal(changed.status, "waiting");
  assert.equal(changed.open_requests.length, 1);
});

Deno.test("an allowed write is not made if the file changed after its diff was shown", async () => {
  const { server } = await setup();
  writeFiles(server.workspace, { "shown.txt": "old\n" });
  const session = await server.session([calls(call("write_file", { path: "shown.txt", content: "new\n" })), say("")]);
  assert.match((await session.prompt()).open_requests[0].detail.diff, /^-old\n\+new$/m);
  writeFiles(server.workspace, { "shown.txt": "changed by a person\n" });
  await session.answer(ALLOW);
  assert.equal(textOf(server.workspace, "shown.txt"), "changed by a person\n");
  assert.match((await session.calls())[0].result, /changed after this call was shown/);
});

Deno.test("two edits of one file in one reply both apply, or either alone", async () => {
  const { server } = await setup();
  const edit = (old_text) => call("edit_file", { path: "two.txt", old_text, new_text: old_text.toUpperCase() });
  for (const [first, content] of [[ALLOW, "A B"], [DENY, "a B"]]) {
    writeFiles(server.workspace, { "two.txt": "a b" });
    const session = await server.session([calls(edit("a"), edit("b")), say("")]);
    assert.equal((await session.prompt()).open_requests.length, 2);
    await session.answer(first);
    await session.answer(ALLOW);
    assert.equal(textOf(server.workspace, "two.txt"), content);
  }
});

Deno.test("the diff of a second write shows all that it does if the first is denied", async () => {
  const { server } = await setup();
  writeFiles(server.workspace, { "twice.txt": "precious\n" });
  const write = (content) => call("write_file", { path: "twice.txt", content });
  const session = await server.session([calls(write("a\n"), write("a\nb\n")), say("")]);
  assert.match((await session.prompt()).open_requests[1].detail.diff, /^-precious\n\+a\n\+b$/m);
  await session.answer(DENY);
  await session.answer(ALLOW);
  assert.equal(textOf(server.workspace, "twice.txt"), "a\nb\n");
});

Deno.test("a deny rule added while a request waits still holds", async () => {
  using model = fakeModel();
  await using server = await startServer({ config: model.config() + RULES });
  const session = await server.session([calls(shell("touch forbidden")), say("")]);
  await session.prompt();
  writeFiles(server.home, { "config.toml": `${model.config()}[rules]\ndeny = ["run_shell(touch forbidden)"]` });
  await server.reopen();
  await session.ended();
  assert.equal((await session.calls())[0].status, "denied");
  assert.ok(!exists(server.workspace, "forbidden"));
});

Deno.test("an agent's approval says how its call ended, and holds nothing of the output", async () => {
  const { server } = await setup();
  const session = await server.session([calls(shell("echo private; exit 3")), say("done")]);
  const [{ id }] = (await session.prompt()).open_requests;
  await session.answer(ALLOW);
  const { claimed_at, outcome: { status, result } } = await server.client.request(id);
  assert.deepEqual([Boolean(claimed_at), status, result], [true, "failed", { exit_code: 3 }]);
});
