import assert from "node:assert/strict";
import { sql } from "kysely";
import { MIGRATIONS } from "../../migrations/mod.ts";
import { indexAudit } from "../../migrations/0021-logs.ts";
import { allPages } from "../../src/client/mod.ts";
import { pageAudit } from "../../src/store/audit-search.ts";
import { deleteOldAudit } from "../../src/store/audit-retention.ts";
import { appendAudit } from "../../src/store/audit.ts";
import { watchClock } from "../../src/store/clock-jumps.ts";
import { saveTimer, soonestTimers } from "../../src/store/timers.ts";
import { inOwnProcess } from "../support/own-process.ts";
import { seeded } from "../support/random.ts";
import { mockReceiver } from "../support/receiver.ts";
import { addSession, openStore } from "../support/store.ts";
import { until } from "../support/wait.ts";
import { everyDatabase } from "./databases.ts";

const { testNewDatabase } = everyDatabase();
const HOUR = 3_600_000;

function jumpClock(ms: number) {
  const { now } = Date;
  Date.now = () => now() + ms;
  return { [Symbol.dispose]: () => void (Date.now = now) };
}

/** After the jump forward, waits of an hour are over. After the jump back, waits of two seconds still take that. */
for (const [direction, ms, seconds] of [["forward", 8 * HOUR, 3600], ["back", -8 * HOUR, 2]] as const) {
  Deno.test(`deadlines, reminders, escalations and retried deliveries fire after the clock jumps ${direction}`, async () => {
    await using receiver = mockReceiver();
    await using server = await inOwnProcess(
      `
      [[approvals]]
      match = "refund"
      to = ["finance"]
      remind_after = ${seconds}
      escalate_after = ${seconds}
      escalate_to = ["cfo"]
      [[webhooks]]
      url = "${receiver.url}"
      secret_env = "SECRET"`,
      {},
      { SECRET: `whsec_${btoa("a secret of enough bytes to sign")}` },
    );
    const { client, store } = server;
    const accept = receiver.reply;
    receiver.reply = () => new Response(null, { status: 503, headers: { "Retry-After": String(seconds) } });
    const expiring = await client.file({ title: "Soon?", timeout_seconds: seconds });
    const lasting = await client.file({ title: "Tomorrow?", timeout_seconds: 86_400 });
    const routed = await client.file({ title: "Refund?", tool: "refund" });
    const outbox = () => store.read((db) => db.selectFrom("outbox").selectAll().execute());
    await until("each delivery has failed", async () => {
      const isPostponed = ({ due_at, attempts }) =>
        attempts > 0 && Math.abs(due_at - Date.now() - seconds * 1000) < 1500;
      return (await outbox()).every(isPostponed);
    });
    receiver.reply = accept;

    using _ = jumpClock(ms);
    assert.equal((await client.request(expiring.id, { wait: 20 })).status, "expired");
    const causes = async () => (await client.events(routed.session_id)).items.flatMap(({ data }) => data.cause ?? []);
    await until("it is reminded of and escalated", async () => (await causes()).length === 2, 20);
    await until("all is delivered", async () => (await outbox()).length === 0, 20);
    const { status, expires_at } = await client.request(lasting.id);
    assert.equal(status, "pending");
    assert.equal(Math.round((Date.parse(expires_at) - Date.now()) / HOUR), ms > 0 ? 16 : 24);
  });
}

/** A session with a timer and a lease that end a day after `from`. Gives the hours that each has left. */
async function waitOfADay(store, from: number) {
  const due_at = from + 24 * HOUR;
  const { id } = await addSession(store, { lease_until: due_at });
  await store.write((db) => saveTimer(db, { session_id: id, kind: "retry_after", subject_id: "turn", due_at }));
  return async () => {
    const [timer] = await store.read((db) => soonestTimers(db, 1));
    const [session] = await store.read((db) => db.selectFrom("sessions").select("lease_until").execute());
    return [timer.due_at, session.lease_until].map((end) => Math.round((end - store.database.now()) / HOUR));
  };
}

async function untilJumpIsSeen(stores, jump = () => {}) {
  using watching = new DisposableStack();
  const seen = stores.map((store) => new Promise<void>((resolve) => watching.defer(watchClock(store, resolve))));
  jump();
  await Promise.all(seen);
}

testNewDatabase("two processes that see one jump back move the waits once", async (url) => {
  await using a = await openStore(url);
  await using b = await openStore(url);
  const hoursLeft = await waitOfADay(a, Date.now() + 8 * HOUR);
  // Each takes its first reading from a clock that is eight hours ahead.
  for (const { database } of [a, b]) database.now = () => Date.now() + 8 * HOUR;
  await untilJumpIsSeen([a, b], () => [a, b].forEach(({ database }) => delete database.now));
  assert.deepEqual(await hoursLeft(), [24, 24]);
});

testNewDatabase("waits keep their length when the clock was set back while no process ran", async (url) => {
  await using store = await openStore(url);
  const then = Date.now() + 8 * HOUR;
  const hoursLeft = await waitOfADay(store, then);
  await store.write((db) => appendAudit(db, then, [{ type: "prompt_sent" }]));
  await untilJumpIsSeen([store]);
  assert.deepEqual(await hoursLeft(), [24, 24]);
});

testNewDatabase("a search by time finds just its entries, however the clock has jumped", async (url) => {
  await using store = await openStore(url);
  const random = seeded(2);
  const hourAt = (hour: number) => Date.parse("2026-01-01") + hour * 3_600_000;
  let entries = [];
  for (let hour = 20; entries.length < 60; hour = random.chance(0.2) ? random.below(40) : hour + random.below(2)) {
    const type = random.pick(["vote", "prompt_sent"]);
    await store.write((db) => appendAudit(db, hourAt(hour), [{ type }]));
    entries.push({ type, at: hourAt(hour), seq: entries.length + 1 });
  }
  for (let round = 0; round < 120; round++) {
    if (round === 40) {
      // As in a database from before the stretches were kept.
      await store.write(async (db) => {
        const older = [
          ...["time", "type", "session", "actor"].map((by) => `drop index audit_by_${by}`),
          ...["stretch", "actor_key"].map((column) => `alter table audit drop column ${column}`),
          ...["audit_stretch", "waits_moved_at"].map((column) => `alter table inbox_head drop column ${column}`),
          "create index audit_by_time on audit (at)",
        ];
        for (const statement of older) await sql.raw(statement).execute(db);
        await (await MIGRATIONS["0019-clock-jumps"]()).up(db);
        await indexAudit(db);
      });
    }
    if (round === 80) {
      const now = hourAt(24 + 25);
      await store.write((db) => deleteOldAudit(db, now, 1, 1000));
      entries = [...entries, { type: "audit_trimmed", at: now, seq: entries.length + 1 }];
      entries = entries.slice(entries.findIndex(({ at }) => at >= hourAt(25)));
      assert.ok(entries[0].seq > 1);
    }
    const time = () => random.chance(0.8) ? new Date(hourAt(random.below(45))).toISOString() : undefined;
    const order = random.pick(["asc", "desc"]);
    const query = { since: time(), until: time(), type: random.pick(["vote", undefined]), order, limit: 7 };
    const found = await allPages(({ cursor }) => store.read((db) => pageAudit(db, { ...query, cursor }, null)));
    const expected = entries.filter(({ at, type }) =>
      (query.type ?? type) === type && !(at < Date.parse(query.since)) && !(at >= Date.parse(query.until))
    ).map(({ seq }) => seq);
    assert.deepEqual(
      found.map(({ seq }) => seq),
      order === "asc" ? expected : expected.reverse(),
      JSON.stringify(query),
    );
  }
});
