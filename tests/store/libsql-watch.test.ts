import assert from "node:assert/strict";
import { join } from "node:path";
import { sql } from "kysely";
import { watchPeers } from "../../src/engine/scheduler/peer-watcher.ts";
import { lockPresence } from "../../src/engine/scheduler/presence.ts";
import { LibsqlDatabase } from "../../src/store/drivers/libsql.ts";
import { sleep } from "../../src/support/clock.ts";
import { tempFolder } from "../support/files.ts";
import { until } from "../support/wait.ts";

/** Two connections to one new file. Ours has a clock that runs no timer, and collects them in `polls` instead. */
async function twoConnections() {
  const resources = new AsyncDisposableStack();
  const folder = resources.use(tempFolder());
  const path = join(folder.path, "test.db");
  const polls: (() => void)[] = [];
  const clock = {
    now: Date.now,
    after(_: number, poll: () => void) {
      polls.push(poll);
      return () => {};
    },
  };
  const ours = resources.adopt(new LibsqlDatabase({ path }, clock), (it) => it.close());
  const theirs = resources.adopt(new LibsqlDatabase({ path }), (it) => it.close());
  await theirs.write((db) => sql`CREATE TABLE marks (at)`.execute(db));
  return Object.assign(resources, { ours, theirs, polls, clock, owners: join(folder.path, "owners"), changes: 0 });
}

/** As `twoConnections`, once ours is watching for peers and has made its first poll. */
async function watchingForPeers() {
  const world = await twoConnections();
  const presence = world.use(lockPresence(world.owners));
  // Each reading is a minute later, so that a peer is never assumed to have stayed.
  let minutes = 0;
  const peers = world.use(watchPeers(world.owners, presence, { ...world.clock, now: () => ++minutes * 60_000 }));
  world.ours.watch(() => world.changes++, peers);
  await world.ours.read(() => sleep(0));
  return world;
}

const testOnLinux = (name, fn) => Deno.test({ name, ignore: Deno.build.os !== "linux", fn });

Deno.test("a commit elsewhere is noticed by a writer that found the file locked meanwhile", async () => {
  await using world = await twoConnections();
  const { ours, theirs, polls } = world;
  ours.watch(() => world.changes++);
  await until("the first poll has ended", () => polls.length === 1);

  let blocked;
  await theirs.write(async (db) => {
    await sql`INSERT INTO marks VALUES (1)`.execute(db);
    blocked = ours.write(() => Promise.resolve());
    await sleep(20);
  });
  await blocked;
  await polls[0]();
  assert.equal(world.changes, 2);
});

testOnLinux("a process that has the file to itself polls once, and sets no timer", async () => {
  await using world = await watchingForPeers();
  assert.equal(world.changes, 1);
  assert.equal(world.polls.length, 0);
});

testOnLinux("a process polls while it has a peer, and sees the last commit of one that has left", async () => {
  await using world = await watchingForPeers();
  const { theirs, polls, owners } = world;
  const peer = lockPresence(owners);
  await until("the peer is noticed", () => polls.length === 1);
  await polls.pop()!();
  assert.equal(polls.length, 1, "with a peer, it polls on");

  await theirs.write((db) => sql`INSERT INTO marks VALUES (1)`.execute(db));
  peer[Symbol.dispose]();
  polls.pop()!();
  await until("the peer's commit is seen", () => world.changes === 2);
});

testOnLinux("a process polls once its folder of locks has been removed, since locks then prove nothing", async () => {
  await using world = await watchingForPeers();
  const { polls, owners } = world;
  Deno.removeSync(owners, { recursive: true });
  await until("it polls again", () => polls.length === 1);
  using _stranger = lockPresence(owners);
  await polls.pop()!();
  assert.equal(polls.length, 1);
});
