/** What every database must do. `a` and `b` have their own connections, as two processes would. */
import assert from "node:assert/strict";
import { MIGRATIONS } from "../../migrations/mod.ts";
import { LIMITS } from "../../src/contract/mod.ts";
import { queueTurn } from "../../src/engine/state/turns.ts";
import {
  listClaimants,
  listClaims,
  occupiedQueues,
  queuedSessions,
  releaseClaims,
  renewLeases,
} from "../../src/store/claims.ts";
import { insertRows } from "../../src/store/compiled.ts";
import { DatabaseUnavailable } from "../../src/store/database.ts";
import { logHeads, readEvents, readEventsBack, readInboxEvents } from "../../src/store/events.ts";
import { readHistory } from "../../src/store/history.ts";
import { userMessages } from "../../src/store/prompts.ts";
import { inboxHead } from "../../src/store/head.ts";
import { openRequest } from "../../src/inbox/open.ts";
import { deleteOldKeys, earlierUse, useKey } from "../../src/store/idempotency.ts";
import { loadBlobs } from "../../src/store/blob-reader.ts";
import { base64Bytes, findImage, listImages, withoutLineEnds } from "../../src/store/images.ts";
import { pageMessages } from "../../src/store/messages.ts";
import { openDatabase } from "../../src/store/open.ts";
import { inboxVersion } from "../../src/store/requests.ts";
import { pageSessionIds } from "../../src/store/session-list.ts";
import { findPreamble, savePreamble } from "../../src/store/preambles.ts";
import { findSession } from "../../src/store/sessions.ts";
import { pageTurns } from "../../src/store/turns.ts";
import { addSession, openStore } from "../support/store.ts";
import { until } from "../support/wait.ts";
import { everyDatabase } from "./databases.ts";
import { deleteSessionRows, unfinishedDeletions } from "../../src/store/deletion.ts";
import { Hub } from "../../src/store/subscriptions/hub.ts";

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));
const upTo = (count) => Array.from({ length: count }, (_, at) => at + 1);
const delta = (change, text = "x") => change.emit("text_delta", "turn_1", { message_id: "msg_1", text });
const ask = (change) =>
  openRequest(change, { origin: "outside", turn_id: "", tool_call_id: "", tool: "", arguments: {} }, {
    kind: "approval",
    title: "t",
    reason: null,
    detail: {},
  }, 0);
const insertMessage = (db, row) => insertRows(db, "messages", [row].flat());
const MESSAGE = { id: "msg_1", turn_id: "turn_1", role: "user", model: null, usage: null, created_at: 0 };
const unclaimedIds = async (store) => (await store.read((db) => queuedSessions(db, "step", 10))).map(({ id }) => id);
const sessionOf = (store, id) => store.read((db) => findSession(db, id));

const { testStores, testNewDatabase } = everyDatabase();

testStores("any text comes back as it went in, and numbers as numbers", async (a, b) => {
  for (const title of ["nul \0 end", "lone \ud800", "👩‍👩‍👧 'x' \"y\" \\ $1 ?", "null", "123", ""]) {
    const row = await addSession(a, { title, log_bytes: Number.MAX_SAFE_INTEGER });
    assert.deepEqual(await sessionOf(b, row.id), row);
  }
});

testStores("a change that throws leaves nothing, and spares its neighbours", async (a) => {
  const { id } = await addSession(a);
  const heard = [];
  a.afterCommit(({ session }) => session.id === id && heard.push(session.last_seq));
  let undone = "";
  const results = await Promise.allSettled([0, 1, 2].map((at) =>
    a.change(id, async (change) => {
      delta(change);
      if (at !== 1) return;
      undone = await savePreamble(change.db, { system: "undone", tools: [] });
      throw new RangeError("no");
    })
  ));
  assert.deepEqual(results.map(({ status }) => status), ["fulfilled", "rejected", "fulfilled"]);
  assert.deepEqual(heard.sort(), [1, 2]);
  assert.ok(undone);
  assert.equal(await a.read((db) => findPreamble(db, undone)), undefined);
});

testStores("a fault of a statement is not blamed on the database", async (a) => {
  const { id } = await addSession(a);
  await assert.rejects(addSession(a, { id }), (error) => !(error instanceof DatabaseUnavailable));
  await a.check();
});

testStores("racing changes to one session take turns", async (a, b) => {
  const { id } = await addSession(a);
  await times(40, (at) => (at % 2 ? a : b).change(id, (change) => delta(change)));
  assert.deepEqual((await a.read((db) => readEvents(db, id, 0, 40))).map(({ seq }) => seq), upTo(40));
  assert.deepEqual(await b.read((db) => logHeads(db, [id, "ses_0"])), new Map([[id, 40]]));
});

testStores("the inbox's order has no gap at any moment, though sessions commit side by side", async (a, b) => {
  const sessions = await times(30, () => addSession(a));
  const before = await a.read((db) => inboxVersion(db, { status: "pending" }));
  let done = false;
  const writing = times(30, (at) =>
    (at % 2 ? a : b).change(sessions[at].id, async (change) => {
      await ask(change);
      if (at % 3 === 0) throw new RangeError("no");
    }).catch((error) => assert.ok(error instanceof RangeError))).finally(() => done = true);
  await until("all is written", async () => {
    const { head, events } = await b.read(async (db) => {
      const head = await inboxHead(db);
      return (await readInboxEvents(db, 0)).map((events) => ({ head, events }));
    });
    assert.deepEqual(events.map(({ seq }) => seq), upTo(head.seq));
    return done;
  });
  await writing;
  assert.equal((await a.read(inboxHead)).seq, 20);
  assert.notEqual(await a.read((db) => inboxVersion(db, { status: "pending" })), before);
});

testStores("a read sees one moment", async (a, b) => {
  const { id } = await addSession(a);
  await a.read(async (db) => {
    const first = await findSession(db, id);
    await b.change(id, (change) => delta(change));
    assert.deepEqual(await findSession(db, id), first);
  });
  assert.equal((await sessionOf(a, id)).last_seq, 1);
});

testStores("one of many racing claims wins", async (a, b) => {
  const { id } = await addSession(a, { ready_at: 1 });
  assert.deepEqual(await unclaimedIds(b), [id]);
  const won = await times(10, (at) =>
    (at % 2 ? a : b).changeIfFree(id, (change) => {
      if (change.session.claimed_by !== null) return false;
      change.updateSession({ claimed_by: "one", lease_until: change.now + 600_000 });
      return true;
    }));
  assert.equal(won.filter(Boolean).length, 1);
  assert.deepEqual(await unclaimedIds(b), []);
  await a.change(id, (change) => change.delete());
});

testStores("a lease that ran out is renewed only while nobody else has taken it", async (a, b) => {
  const kept = await addSession(a, { ready_at: 1, claimed_by: "one", lease_until: 1 });
  const taken = await addSession(a, { ready_at: 1, claimed_by: "two", lease_until: 2 });
  await a.write((db) => renewLeases(db, "one", 600_000));
  assert.equal((await sessionOf(b, kept.id)).lease_until, 600_000);
  assert.equal((await sessionOf(b, taken.id)).lease_until, 2);
  for (const { id } of [kept, taken]) await a.change(id, (change) => change.delete());
});

testStores("a released claim is no longer listed", async (a, b) => {
  const { id } = await addSession(a, { claimed_by: "one", lease_until: 1 });
  assert.deepEqual(await b.read(listClaimants), [{ claimed_by: "one", lease_until: 1 }]);
  assert.deepEqual(await b.read((db) => listClaims(db, "one")), [{
    id,
    claimed_by: "one",
    lease_until: 1,
    epoch: 0,
    cancelling: 0,
  }]);
  await a.write((db) => releaseClaims(db, "one"));
  assert.deepEqual(await b.read(listClaimants), []);
});

testStores("a queue is occupied only by a ready session that nobody has claimed", async (a) => {
  const rows = [
    await addSession(a, { ready_at: 1, queue: "model" }),
    await addSession(a, { ready_at: 1, queue: "command", claimed_by: "one" }),
    await addSession(a, { ready_at: null, queue: "step" }),
  ];
  assert.deepEqual(await a.read(occupiedQueues), ["model"]);
  for (const { id } of rows) await a.change(id, (change) => change.delete());
});

testStores("ready sessions come longest waiting first, a page at a time", async (a) => {
  const rows = await times(5, (at) => addSession(a, { ready_at: [9, 10, 10, 100, 1e12][at] }));
  const first = await a.read((db) => queuedSessions(db, "step", 2));
  assert.deepEqual([...first, ...await a.read((db) => queuedSessions(db, "step", 9, first[1]))], rows);
  for (const { id } of rows) await a.change(id, (change) => change.delete());
});

testStores("sessions are listed newest first, each once", async (a) => {
  const ids = (await times(25, () => addSession(a))).map(({ id }) => id).reverse();
  const first = await pageSessionIds(a, { limit: 10 }, null);
  const second = await pageSessionIds(a, { limit: 15, cursor: first.next_cursor }, null);
  assert.deepEqual([...first.items, ...second.items], ids);
});

testStores("a page of large turns or messages ends early, and the next goes on from it", async (a) => {
  const { id } = await addSession(a);
  for (const prompt of ["x".repeat(LIMITS.listBytes / 2), "x".repeat(LIMITS.listBytes / 2), "y"]) {
    await a.change(id, async (change) => {
      const turn = await queueTurn(change, change.newId("turn"), { prompt: "" });
      change.updateTurn(turn.id, { prompt });
      await insertMessage(change.db, {
        ...MESSAGE,
        session_id: id,
        position: turn.position,
        parts: [{ text: prompt }],
      });
    });
  }
  for (const list of [pageTurns, pageMessages]) {
    const first = await a.read((db) => list(db, id, { limit: 10 }));
    const second = await a.read((db) => list(db, id, { limit: 10, cursor: first.next_cursor }));
    assert.equal(first.items.length, 1);
    assert.equal(second.items.length, 2);
    assert.equal(second.next_cursor, null);
  }
  await a.change(id, (change) => change.delete());
});

testStores("a large image is stored once, in pieces, and comes back whole without its line ends", async (a) => {
  const { id } = await addSession(a);
  const lines = Array.from({ length: 20_000 }, (_, at) => String(at).padStart(76, "A"));
  const sent = [lines.join("\r\n"), "AA\nAA", lines.join("\r\n")].map((data) => ({ media_type: "image/png", data }));
  const whole = [lines.join(""), "AAAA", lines.join("")];
  const images = await withoutLineEnds(sent);
  const turn = await a.change(id, (change) => queueTurn(change, change.newId("turn"), { prompt: "", images }));

  const rows = await a.read((db) => listImages(db, id, turn.id));
  assert.deepEqual((await a.read((db) => loadBlobs(db, rows))).map(({ data }) => data), whole);
  assert.deepEqual(await a.read((db) => findImage(db, id, turn.id, 2)), rows[2]);
  assert.deepEqual(rows.map(base64Bytes), whole.map(({ length }) => length));
  const pieces = await a.read((db) => db.selectFrom("blob_chunks").select("json").where("owner", "=", id).execute());
  assert.ok(pieces.every(({ json }) => json.length <= LIMITS.rowBytes));
  assert.equal(pieces.reduce((sum, { json }) => sum + json.length, 0), JSON.stringify(whole[0]).length);
  await a.change(id, (change) => change.delete());
});

testStores("a page of events is bounded in items and in bytes, both ways", async (a) => {
  const { id } = await addSession(a);
  await a.change(id, (change) => {
    for (let at = 0; at < 1200; at++) delta(change);
    for (let at = 0; at < 4; at++) delta(change, "x".repeat(LIMITS.streamPageBytes * 0.6));
  });
  const seqs = async (read) => (await a.read(read)).map(({ seq }) => seq);
  assert.deepEqual(await seqs((db) => readEvents(db, id, 0, 1204)), upTo(LIMITS.pageItems));
  assert.deepEqual(await seqs((db) => readEvents(db, id, 1200, 1204)), [1201, 1202]);
  assert.deepEqual(await seqs((db) => readEventsBack(db, id, 1205, 100)), [1204, 1203]);
});

testStores(
  "of a history that is too long to read, a model call gets the newest, and a reviewer both ends [long]",
  async (a) => {
    const MB = 1024 * 1024;
    const { id } = await addSession(a);
    const count = LIMITS.historyReadBytes / MB + 3;
    for (let position = 1; position <= count; position++) {
      const parts = [{ type: "text", text: `${position} `.padEnd(MB, "x") }];
      const message = { session_id: id, position, id: `msg_${position}`, turn_id: "turn_1", role: "user", parts };
      await a.change(id, (it) => it.addMessage({ ...message, source: null, model: null, usage: null, created_at: 1 }));
    }
    const { entries } = await a.read((db) => findSession(db, id).then((session) => readHistory(db, session, 0)));
    assert.deepEqual(
      entries.map(({ message }) => parseInt(message.parts[0].text)),
      Array.from({ length: count - 3 }, (_, at) => at + 4),
    );
    assert.deepEqual((await a.read((db) => userMessages(db, id))).map((text) => parseInt(text)), [1, count]);
  },
);

testStores("of racing uses of an idempotency key, one has its effect", async (a, b) => {
  const key = { hash: "key", body_hash: "body" };
  const sessions = await times(8, () => addSession(a));
  const use = async ({ db, now }, at) => await earlierUse(db, key) ?? await useKey(db, key, `res_${at}`, now);
  const earlier = await times(8, (at) => (at % 2 ? a : b).change(sessions[at].id, (change) => use(change, at)));
  const winner = earlier.indexOf(undefined);
  assert.deepEqual(earlier.toSpliced(winner, 1), Array(7).fill(`res_${winner}`));
});

testStores("expired idempotency keys are cleared a few at a time", async (a) => {
  const old = upTo(150).map((at) => ({ hash: `old ${at}`, body_hash: "", resource_id: "", created_at: 1 }));
  await a.write((db) => db.insertInto("idempotency_keys").values(old).execute());
  for (const left of [50, 0]) {
    await a.write((db, now) => deleteOldKeys(db, now, 100));
    const rows = await a.read((db) =>
      db.selectFrom("idempotency_keys").selectAll().where("created_at", "=", 1).execute()
    );
    assert.equal(rows.length, left);
  }
});

testStores("a deleted session leaves no rows, and a preamble goes with its last user", async (a) => {
  const shared = await a.write((db) => savePreamble(db, { system: "s", tools: [] }));
  const sessions = await times(2, () => addSession(a, { preamble_id: shared }));
  for (const { id } of sessions) {
    assert.ok(await a.read((db) => findPreamble(db, shared)));
    await a.change(id, (change) => delta(change));
    await a.change(id, (change) => change.delete());
    assert.equal(await sessionOf(a, id), undefined);
    assert.deepEqual(await a.read((db) => readEvents(db, id, 0, 9)), []);
    await assert.rejects(a.change(id, () => {}), { status: 404 });
  }
  assert.equal(await a.read((db) => findPreamble(db, shared)), undefined);
});

testStores("a large session is deleted over several commits, which another process can finish", async (a, b) => {
  const rowsLeft = (id) =>
    b.read(async (db) => {
      const events = await db.selectFrom("events").select("seq").where("session_id", "=", id).execute();
      return { events: events.length, unfinished: await unfinishedDeletions(db) };
    });
  const [whole, cutShort] = await times(2, async () => {
    const { id } = await addSession(a);
    return await a.change(id, (change) => {
      for (let at = 0; at < 2500; at++) delta(change);
      return change.session;
    });
  });
  await a.change(whole.id, (change) => change.delete());
  assert.deepEqual(await rowsLeft(whole.id), { events: 0, unfinished: [] });

  await a.write((db) => deleteSessionRows(db, cutShort));
  assert.equal(await sessionOf(b, cutShort.id), undefined);
  const { events: left } = await rowsLeft(cutShort.id);
  assert.deepEqual(await rowsLeft(cutShort.id), { events: left, unfinished: [cutShort.id] });
  assert.ok(left > 1000 && left < 2000, `${left} events are left`);
  using subscription = new Hub(b).session(cutShort.id);
  subscription.channel.advance(2500);
  assert.equal(await subscription.channel.after(2000), null, "a stream is sent nothing of what is left");
  await b.finishDeleting(cutShort.id);
  assert.deepEqual(await rowsLeft(cutShort.id), { events: 0, unfinished: [] });
});

testStores("a watcher hears of another's commit", async (a, b) => {
  const { id } = await addSession(a);
  let seen = 0;
  b.afterCommitElsewhere(() => sessionOf(b, id).then((row) => seen = row.last_seq, () => {}));
  for (const seq of upTo(3)) {
    await a.change(id, (change) => delta(change));
    await until("the watcher looks", () => seen === seq);
  }
});

testNewDatabase("processes that start together migrate once", async (url) => {
  const databases = await times(4, () => openDatabase(url));
  const applied = await databases[0].read((db) => db.selectFrom("migrations").select("id").orderBy("id").execute());
  await Promise.all(databases.map((database) => database.close()));
  assert.deepEqual(applied.map(({ id }) => id), Object.keys(MIGRATIONS));
  await assert.rejects(
    databases[0].write(() => Promise.resolve()),
    DatabaseUnavailable,
    "once closed, it refuses work",
  );
});

testNewDatabase("a database of a newer version is refused", async (url) => {
  await using store = await openStore(url);
  await store.write((db, now) => db.insertInto("migrations").values({ id: "9999-later", applied_at: now }).execute());
  await assert.rejects(openDatabase(url), /newer Holdpoint/);
});
