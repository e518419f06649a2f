import assert from "node:assert/strict";
import { join } from "node:path";
import { sql } from "kysely";
import { watchPeers } from "../src/engine/scheduler/peer-watcher.ts";
import { lockPresence } from "../src/engine/scheduler/presence.ts";
import { LibsqlDatabase } from "../src/store/drivers/libsql.ts";
import { sleep } from "../src/support/clock.ts";
import { tempFolder } from "./support/files.ts";
import { until } from "./support/wait.ts";

Deno.test("a commit elsewhere is noticed by a writer that found the file locked meanwhile", async () => {
  using folder = tempFolder();
  const path = join(folder.path, "test.db");
  const polls: (() => void)[] = [];
  const clock = { now: Date.now, after: (_: number, then: () => void) => (polls.push(then), () => {}) };
  const [ours, theirs] = [new LibsqlDatabase({ path }, clock), new LibsqlDatabase({ path })];
  try {
    await theirs.write((db) => sql`CREATE TABLE marks (at)`.execute(db));
    let looks = 0;
    ours.watch(() => looks++);
    await until("the first poll has ended", () => polls.length === 1);

    let blocked;
    await theirs.write(async (db) => {
      await sql`INSERT INTO marks VALUES (1)`.execute(db);
      blocked = ours.write(() => Promise.resolve());
      await sleep(20);
    });
    await blocked;
    await polls[0]();
    assert.equal(looks, 2);
  } finally {
    await ours.close();
    await theirs.close();
  }
});

Deno.test({ name: "a process polls only while it has company", ignore: Deno.build.os !== "linux" }, async () => {
  using folder = tempFolder();
  const [path, owners] = [join(folder.path, "test.db"), join(folder.path, "owners")];
  const polls: (() => void)[] = [];
  const clock = { now: Date.now, after: (_: number, then: () => void) => (polls.push(then), () => {}) };
  const [ours, theirs] = [new LibsqlDatabase({ path }, clock), new LibsqlDatabase({ path })];
  const settled = () => ours.read(() => sleep(0));
  using presence = lockPresence(owners);
  // Each reading is a minute later, so that nothing is taken on trust.
  let minutes = 0;
  using peers = watchPeers(owners, presence, { ...clock, now: () => ++minutes * 60_000 });
  try {
    await theirs.write((db) => sql`CREATE TABLE marks (at)`.execute(db));
    let looks = 0;
    ours.watch(() => looks++, peers);
    await settled();
    assert.deepEqual([looks, polls.length], [1, 0], "alone, it sets no timer");

    // A visitor that has committed and gone before the next poll.
    const visitor = lockPresence(owners);
    await until("its arrival is noticed", () => polls.length === 1);
    await polls.pop()!();
    assert.equal(polls.length, 1, "with company, it polls on");
    await theirs.write((db) => sql`INSERT INTO marks VALUES (1)`.execute(db));
    visitor[Symbol.dispose]();
    polls.pop()!();
    await until("the visitor's commit is seen", () => looks === 2);

    // Somebody has cleared the folder, so locks prove nothing.
    Deno.removeSync(owners, { recursive: true });
    await until("it polls again", () => polls.length === 1);
    using _stranger = lockPresence(owners);
    await polls.pop()!();
    assert.equal(polls.length, 1);
  } finally {
    await ours.close();
    await theirs.close();
  }
});
