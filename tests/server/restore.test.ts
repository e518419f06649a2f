/** Each test backs up, lets the server go on, and then serves the backup. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { textOf } from "../support/files.ts";
import { addMember } from "../support/members.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { ALLOW, call, calls, DENY, say, shell } from "../support/script.ts";
import { holdpoint, startServer } from "../support/server.ts";
import { openStore } from "../support/store.ts";
import { claimant, refunding } from "../support/workers.ts";

const PAY = { title: "Pay?", key: "pay-7", arguments: { amount: 90 }, timeout_seconds: 3600 };
const never = () => assert.fail("it ran again");

/** Gives the function that restores it. */
async function backUp(server) {
  const copy = join(server.folder.path, "copy.db");
  assert.equal((await holdpoint(["backup", copy], server.env)).code, 0);
  assert.deepEqual([...Deno.readDirSync(server.folder.path)].filter(({ name }) => name.startsWith("copy.db.")), []);
  return async () => {
    await server.close();
    server.options.args = ["--db", copy];
    await server.start();
  };
}

async function allowed(client, body) {
  return await client.resolve((await client.file(body)).id, ALLOW);
}

Deno.test("an unused yes is asked again, once, and it and each pending request say that they are restored [long]", async () => {
  await using server = await startServer({ kills: 2 });
  const yes = await allowed(server.client, PAY);
  const used = await allowed(server.client, { title: "Done before" });
  await server.client.claim(used.id, { claimant: "a" });
  const pending = await server.client.file({ title: "Waiting" });
  const restore = await backUp(server);
  assert.equal((await server.client.gate(PAY, () => "paid")).ran, true);
  assert.equal((await server.client.request(pending.id)).restored_from, null, "the original is no backup");
  await restore();

  const { items } = await server.client.inbox();
  assert.deepEqual(items.map(({ id }) => id), [yes.id, pending.id]);
  for (const { restored_from } of items) assert.ok(restored_from >= pending.created_at);
  assert.partialDeepStrictEqual(await server.client.file(PAY), { id: yes.id, status: "pending", answer: null });
  await assert.rejects(server.client.claim(yes.id, { claimant: "b" }), { code: "not_allowed" });

  await server.client.resolve(yes.id, ALLOW);
  await server.restart();
  assert.equal((await server.client.gate(PAY, ({ amount }) => amount)).value, 90);
});

Deno.test("a restored yes needs its whole quorum again", async () => {
  await using server = await startServer();
  const people = [await addMember(server, ["finance"]), await addMember(server, ["finance"])];
  const { id } = await server.client.file({ ...PAY, to: ["finance"], quorum: 2 });
  for (const person of people) await person.resolve(id, ALLOW);
  await (await backUp(server))();
  assert.equal((await people[0].client.inbox()).items[0].id, id);
  assert.deepEqual([(await people[0].resolve(id, ALLOW)).status, (await people[1].resolve(id, ALLOW)).status], [
    202,
    200,
  ]);
});

Deno.test("an old unused yes does not fill the inbox, and is asked again when somebody comes for it", async () => {
  await using server = await startServer();
  const old = { title: "Pay?", key: "old" };
  const yes = await allowed(server.client, old);
  {
    await using store = await openStore(`file:${join(server.home, "holdpoint.db")}`);
    await store.change(
      yes.session_id,
      ({ requests, now }) => requests.update(yes, { closed_at: now - 30 * 86_400_000 }),
    );
  }
  await (await backUp(server))();
  assert.deepEqual((await server.client.inbox()).items, []);
  const onPending = ({ id, restored_from }) => server.client.resolve(id, { ...DENY, reason: restored_from });
  const { why, request } = await server.client.gate(old, never, { onPending });
  assert.equal(why, "denied");
  assert.ok(request.answer.reason);
});

Deno.test("a call that waited for a worker goes to a person, even if it needs no approval", async () => {
  await using server = await startServer();
  const sessions = [await refunding(server), await refunding(server, { approval: "always" })];
  await server.client.resolve((await sessions[1].settled()).open_requests[0].id, ALLOW);
  for (const session of sessions) await session.event("tool_dispatched");
  await (await backUp(server))();
  for (const session of sessions) {
    const [request] = (await session.settled()).open_requests;
    assert.ok(request.restored_from);
    assert.equal((await claimant(server, session.id).claim({}, 0)).status, 204);
  }
  await sessions[0].answer(DENY);
  assert.equal((await sessions[0].calls())[0].status, "unknown");
  await server.client.resolve((await sessions[1].settled()).open_requests[0].id, ALLOW);
  assert.equal((await claimant(server, sessions[1].id).claim()).status, 200);
});

Deno.test("restored turns change nothing unasked in any mode, and later turns do again", async () => {
  await using server = await startServer({ config: 'sandbox = "off"' });
  const pay = (name) => shell(`echo ${name} >> ledger`);
  const script = [calls(call("ask_user", { question: "Go?" }), pay("allowed")), say("1")];
  script.push(calls(pay("queued")), say("2"), calls(pay("later")), say("3"));
  const session = await server.session(script, { approval_mode: "bypass-approvals" });
  const first = await session.prompt();
  const queued = await session.send();
  const restore = await backUp(server);
  await server.client.resolve(first.open_requests[0].id, { answer: "yes" });
  await session.ended(queued.id);
  await restore();

  session.turnId = first.id;
  const [again] = (await session.answer({ answer: "yes" })).open_requests;
  assert.partialDeepStrictEqual(again, { arguments: { command: "echo allowed >> ledger" }, detail: { grant: null } });
  await session.answer(DENY);
  session.turnId = queued.id;
  assert.equal((await session.answer(DENY)).status, "completed");
  assert.equal((await session.prompt()).reply, "3");
  assert.equal(textOf(server.workspace, "ledger"), "allowed\nqueued\nlater\n");
});

Deno.test("mark-restored makes a backup of a copy that was made by other means [long]", async () => {
  await using server = await startServer({ kills: 1 });
  const { id } = await allowed(server.client, PAY);
  await server.stop();
  assert.equal((await holdpoint(["mark-restored"], server.env)).code, 0);
  await server.start();
  assert.equal((await server.client.request(id)).status, "pending");
});

testOnPostgres(
  "a database from pg_dump knows that it is a backup, and a vacuumed one that it is not [long]",
  async () => {
    await using postgres = await startPostgres();
    await using server = await startServer({ args: ["--db", await postgres.database()] });
    const [, original] = server.options.args;
    const { id } = await allowed(server.client, PAY);
    const copy = await postgres.database();
    await postgres.copy(original, copy);
    await postgres.query("vacuum (full, freeze)", original);
    await server.reopen();
    assert.equal((await server.client.gate(PAY, () => "paid")).ran, true);
    server.options.args = ["--db", copy];
    await server.reopen();
    const request = await server.client.request(id);
    assert.equal(request.status, "pending");
    assert.ok(request.restored_from);
  },
);

Deno.test("a restore takes the votes of a pending request, and tells of the edit in a yes that it takes", async () => {
  await using server = await startServer();
  const [ana] = [await addMember(server, ["finance"]), await addMember(server, ["finance"])];
  const voted = await server.client.file({ title: "Refund?", to: ["finance"], quorum: 2 });
  assert.equal((await ana.resolve(voted.id, ALLOW)).status, 202);
  const edited = await server.client.resolve((await server.client.file(PAY)).id, {
    ...ALLOW,
    arguments: { amount: 40 },
  });
  await (await backUp(server))();
  assert.deepEqual((await server.client.request(voted.id)).votes, []);
  assert.match(
    (await server.client.request(edited.id)).reason,
    /allowed with its arguments changed to \{"amount":40\}/,
  );
});
