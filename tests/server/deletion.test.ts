import assert from "node:assert/strict";
import { join } from "node:path";
import { Client } from "../../src/client/mod.ts";
import { deleteSessionRows, unfinishedDeletions } from "../../src/store/deletion.ts";
import { readInboxEvents } from "../../src/store/events.ts";
import { getSession } from "../../src/store/sessions.ts";
import { exists, writeFiles } from "../support/files.ts";
import { calls, say, shell } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { addSession, openStore } from "../support/store.ts";
import { until } from "../support/wait.ts";

Deno.test("a server finishes a deletion that a crash cut short, folder and all", async () => {
  await using server = await startServer({ kills: 1 });
  await server.stop();
  await using store = await openStore(`file:${join(server.home, "holdpoint.db")}`);
  const session = await addSession(store);
  await store.change(session.id, (change) => {
    for (let at = 0; at < 2500; at++) change.emit("text_delta", "turn_1", { message_id: "msg_1", text: "x" });
  });
  writeFiles(server.home, { [`work/${session.id}/scratch/notes.txt`]: "private" });
  assert.equal(await store.write((db) => deleteSessionRows(db, session)), true);

  await server.start();
  await until("the deletion has ended", async () => (await store.read(unfinishedDeletions)).length === 0);
  assert.deepEqual(await store.read((db) => db.selectFrom("events").select("seq").execute()), []);
  assert.equal(exists(server.home, "work", session.id), false);
});

Deno.test("what a long thread's deletion has yet to remove cannot be seen, and its keys are free", async () => {
  await using server = await startServer();
  const { client } = server;
  const { token } = await client.createPerson({ name: "ana" }).then(() =>
    client.createToken({ name: "a", scope: "member", person: "ana" })
  );
  const ana = new Client({ url: server.url, token });
  const old = [];
  for (let at = 0; at < 30; at++) {
    const { id } = await ana.file({ title: "old", thread: "t", key: `k${at}`, body: "x".repeat(100_000) });
    old.push(await ana.withdraw(id));
  }
  const kept = await ana.file({ title: "kept" });
  await using store = await openStore(`file:${join(server.home, "holdpoint.db")}`);
  const { session_id } = old[0];
  await store.write(async (db) => {
    const entries = await db.selectFrom("inbox_entries").selectAll().where("session_id", "=", session_id).execute();
    const events = await db.selectFrom("inbox_events").selectAll().where("session_id", "=", session_id).execute();
    assert.equal(await deleteSessionRows(db, await getSession(db, session_id)), true);
    // As of a thread so long that these did not fit the first batch either.
    await db.insertInto("inbox_entries").values(entries).execute();
    await db.insertInto("inbox_events").values(events).execute();
  });

  const { id } = await store.read((db) =>
    db.selectFrom("requests").select("id").where("session_id", "=", session_id).executeTakeFirstOrThrow()
  );
  await assert.rejects(client.request(id, { wait: 1 }), { status: 404 });
  for (const reader of [client, ana]) {
    assert.deepEqual((await reader.inbox({ status: "all", limit: 2 })).items.map(({ id }) => id), [kept.id]);
  }
  for (const names of [undefined, [`#${(await server.client.people()).items[0].id}`]]) {
    const events = await store.read((db) => readInboxEvents(db, 0, names));
    assert.deepEqual(events.map(({ body }) => JSON.parse(body).data.request.id), [kept.id]);
  }
  const key = `k${old.findIndex((it) => it.id === id)}`;
  assert.equal((await ana.file({ title: "new", thread: "t", key })).status, "pending");

  await store.finishDeleting(session_id);
  for (const table of ["requests", "events", "inbox_entries", "inbox_events"] as const) {
    assert.deepEqual(
      await store.read((db) => db.selectFrom(table).selectAll().where("session_id", "=", session_id).execute()),
      [],
    );
  }
});

Deno.test("deleting a thread withdraws each of more pending requests than one commit closes", async () => {
  await using server = await startServer();
  const { client } = server;
  const file = () => client.file({ title: "Ship it?", thread: "t", body: "x".repeat(100_000) });
  const filed = await Promise.all(Array.from({ length: 25 }, file));
  await client.deleteSession(filed[0].session_id);
  const { items } = await client.audit({ type: "request_closed" });
  assert.deepEqual(items.map(({ request_id }) => request_id).sort(), filed.map(({ id }) => id).sort());
  assert.deepEqual((await client.inbox({ status: "all" })).items, []);
});

for (const crash of [false, true]) {
  Deno.test(`closing a session starts none of its long queued prompts, and spares a later one${crash ? ", across a crash" : ""} [long]`, async () => {
    await using server = await startServer({ kills: crash ? 1 : 0 });
    const session = await server.session([calls(shell("true")), say("after")]);
    const ids = [(await session.prompt()).id];
    for (let at = 0; at < 20; at++) ids.push((await session.send("x".repeat(600_000))).id);
    const closing = server.client.closeSession(session.id);
    if (crash) {
      closing.catch(() => {});
      await session.ended(ids[1]);
      await server.restart();
    } else await closing;
    const after = await session.prompt();
    assert.equal(after.reply, "after");
    const turnsOf = async (type) => (await session.events(type)).map(({ turn_id }) => turn_id);
    assert.deepEqual(await turnsOf("turn_cancelled"), ids);
    assert.deepEqual(await turnsOf("turn_started"), [ids[0], after.id]);
  });
}
