import assert from "node:assert/strict";
import { join } from "node:path";
import { sql } from "kysely";
import { openDatabase } from "../../src/store/open.ts";
import { exists, tempFolder, textOf, writeFiles } from "../support/files.ts";
import { findProgram, testNeeding } from "../support/needs.ts";
import { ALLOW, calls, say, shell } from "../support/script.ts";
import { holdpoint, startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { until } from "../support/wait.ts";

const script = [calls(shell("echo x >> ran")), say("done")];
const databaseOf = (server) => openDatabase(`file:${join(server.home, "holdpoint.db")}`);

Deno.test("a thousand transactions leak no descriptor and lose no pragma [long]", async () => {
  using folder = tempFolder();
  const database = await openDatabase(`file:${folder.path}/a #1?.db`);
  const descriptors = () =>
    [...Deno.readDirSync("/proc/self/fd")].filter(({ name }) => {
      try {
        return Deno.readLinkSync(`/proc/self/fd/${name}`).startsWith(folder.path);
      } catch {
        return false;
      }
    }).length;
  const pragmas = () =>
    database.write(async (db) =>
      (await sql`select * from pragma_synchronous, pragma_journal_mode, pragma_fullfsync`.execute(db)).rows
    );
  const round = async (at) => {
    const write = database.write(async (db) => {
      await db.updateTable("inbox_head").set({ seq: sql`seq + 1` }).execute();
      if (at % 10 === 0) throw new Error("changed my mind");
    });
    await write.catch(() => {});
    return (await database.read((db) => db.selectFrom("inbox_head").select("seq").executeTakeFirst())).seq;
  };
  await round(0);
  const before = descriptors();
  for (let at = 1; at < 1000; at++) await round(at);
  assert.equal(await round(1000), 900);
  assert.equal(descriptors(), before);
  assert.deepEqual(await pragmas(), [{ synchronous: 2, journal_mode: "wal", fullfsync: 1 }]);
  await database.close();
});

Deno.test("while another program holds the lock an answer gets 503, and afterwards it is stored [long]", async () => {
  await using server = await startServer({ config: 'sandbox = "off"', process: true });
  const session = await server.session(script);
  const [{ id }] = (await session.prompt()).open_requests;
  const other = await databaseOf(server);
  await other.write(async () => {
    await assert.rejects(server.client.resolve(id, ALLOW), { status: 503, message: /another program holds its lock/ });
    assert.equal((await server.client.request(id)).status, "pending");
    assert.equal((await server.http("GET", "/healthz")).status, 503);
  });
  await other.close();
  assert.equal((await server.http("GET", "/healthz")).status, 200);
  await server.client.resolve(id, ALLOW);
  await server.restart();
  assert.equal((await session.ended()).status, "completed");
  assert.equal(textOf(server.workspace, "ran"), "x\n");
});

const canMount = findProgram("unshare") &&
  new Deno.Command("unshare", { args: ["-rm", "mount", "-t", "tmpfs", "none", "/tmp"] }).outputSync().success;

testNeeding("unshare, with user namespaces", canMount)(
  "a full disk gives 503 and loses nothing; with room again all goes on [long]",
  async () => {
    using disk = tempFolder();
    const under = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=8m none "$0" && exec "$@"', disk.path];
    await using server = await startServer({ config: 'sandbox = "off"', under, args: ["--db", `${disk.path}/db`] });
    const filler = `/proc/${server.process.pid}/root${disk.path}/filler`;
    const waiting = await server.session(script);
    const [{ id }] = (await waiting.prompt()).open_requests;
    const slow = [calls(shell("echo x >> slow; until [ -e go ]; do sleep 0.02; done; echo ended")), say("done")];
    const running = await server.session(slow, { approval_mode: "bypass-approvals" });
    await running.send();
    await until("the command runs", () => exists(server.workspace, "slow"));

    assert.throws(() => Deno.writeFileSync(filler, new Uint8Array(9 << 20)));
    writeFiles(server.workspace, { go: "" });
    await assert.rejects(server.client.resolve(id, ALLOW), { status: 503, message: /full/ });
    await assert.rejects(waiting.send("lost?"), { status: 503 });
    await until("the running turn is held up", () => /held up/.test(server.stderr));
    assert.ok(!exists(server.workspace, "ran"));
    assert.match((await server.http("GET", "/healthz")).json.detail, /the disk is full/);

    Deno.removeSync(filler);
    assert.equal((await server.http("GET", "/healthz")).status, 200);
    assert.equal((await waiting.answer(ALLOW)).status, "completed");
    assert.equal((await running.ended()).status, "completed");
    assert.equal(JSON.parse((await running.calls())[0].result).output, "ended\n");
    assert.equal(textOf(server.workspace, "ran"), "x\n");
    assert.equal(textOf(server.workspace, "slow"), "x\n");
    assert.equal((await server.client.turns(waiting.id)).items.length, 1);
  },
);

testNeeding("unshare, with user namespaces", canMount)(
  "a database on a read-only disk is refused at the start, by name",
  async () => {
    using disk = tempFolder();
    await (await openDatabase(`file:${disk.path}/db`)).close();
    const under = ["unshare", "-rm", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', disk.path];
    await assert.rejects(
      startServer({ under, args: ["--db", `${disk.path}/db`] }),
      /holdpoint: The database \S+ cannot .*read-only/i,
    );
  },
);

async function assertRefusedAtStart(folder, name, cause) {
  const args = ["serve", "--port", "0", "--db", join(folder.path, name)];
  const { code, stdout, stderr } = await holdpoint(args, { HOLDPOINT_HOME: `${folder.path}/home` });
  assert.deepEqual({ code, stdout }, { code: 1, stdout: "" });
  assert.match(stderr, cause);
  assert.doesNotMatch(stderr, /\n\s+at /);
}

Deno.test("a file that is not a database is refused, and left as it is", async () => {
  using folder = tempFolder();
  const notes = "My notes, and not a database at all.\n".repeat(50);
  writeFiles(folder.path, { notes });
  await assertRefusedAtStart(folder, "notes", /not a database/);
  assert.equal(textOf(folder.path, "notes"), notes);
});

Deno.test("a file from a newer Holdpoint is refused", async () => {
  using folder = tempFolder();
  const newer = await openDatabase(`file:${folder.path}/newer`);
  await newer.write((db) => db.insertInto("migrations").values({ id: "9999-future", applied_at: 0 }).execute());
  await newer.close();
  await assertRefusedAtStart(folder, "newer", /newer Holdpoint/);
});

Deno.test("a folder is refused as a database", async () => {
  using folder = tempFolder();
  await assertRefusedAtStart(folder, ".", /cannot/);
});

const sharedServer = shared(() => startServer({ config: 'sandbox = "off"' }));

/** A session that has an image, a grant, long output and a scratch file, and that waits for its second approval. */
async function usedSession(server) {
  const session = await server.session([calls(shell('touch "$HOLDPOINT_SCRATCH/file"; seq 100000')), ...script]);
  await server.client.prompt(session.id, { prompt: "go", images: [{ media_type: "image/png", data: "AA==" }] });
  session.turnId = (await server.client.turns(session.id)).items[0].id;
  await session.answer({ ...ALLOW, scope: "session" });
  return session;
}

Deno.test("backup copies a busy database once, and a waiting turn goes on from the copy", async () => {
  const server = await sharedServer();
  const session = await usedSession(server);
  const copy = join(server.folder.path, "copy.db");
  let copying = true;
  const load = (async () => {
    while (copying) await (await server.session([say("busy")])).prompt();
  })();
  const { code, stderr } = await holdpoint(["backup", copy], server.env).finally(() => copying = false);
  await load;
  assert.equal(code, 0, stderr);
  assert.equal((await holdpoint(["backup", copy], server.env)).code, 2, "an existing file is not overwritten");

  await server.client.deleteSession(session.id);
  await using restored = await startServer({ beside: server, args: ["--db", copy] });
  session.server = restored;
  assert.equal((await session.answer(ALLOW)).reply, "done");
});

Deno.test("deleting a session frees its rows and files", async () => {
  const server = await sharedServer();
  const session = await usedSession(server);
  assert.ok(exists(server.home, "work", session.id, "scratch/file"));
  await server.client.deleteSession(session.id);
  assert.ok(!exists(server.home, "work", session.id));
  const database = await databaseOf(server);
  await database.read(async (db) => {
    const { rows } = await sql`select name from sqlite_master where type = 'table'`.execute(db);
    // The audit log outlives its sessions.
    for (const { name } of rows.filter(({ name }) => !["audit", "audit_keys"].includes(name))) {
      assert.ok(!JSON.stringify(await db.selectFrom(name).selectAll().execute()).includes(session.id), name);
    }
  });
  await database.close();
});
