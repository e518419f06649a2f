import assert from "node:assert/strict";
import { sql } from "kysely";
import { serverAddress } from "../src/store/drivers/address.ts";
import { DatabaseUnavailable } from "../src/store/database.ts";
import { openDatabase } from "../src/store/open.ts";
import { findSession } from "../src/store/sessions.ts";
import { exists, ROOT, tempFolder, textOf, writeFiles } from "./support/files.ts";
import { freePort, PASSWORD, startPostgres, testOnPostgres } from "./support/postgres.ts";
import { ALLOW, calls, say, shell } from "./support/script.ts";
import { cleanEnv, holdpoint, startServer } from "./support/server.ts";
import { addSession, openStore } from "./support/store.ts";
import { until } from "./support/wait.ts";

const titleOf = async (store, id) => (await store.read((db) => findSession(db, id))).title;
const retitle = (db, id, title) =>
  db.updateTable("sessions").set({ title: String(title) }).where("id", "=", id).execute();

testOnPostgres("what can go wrong only on PostgreSQL", async (t) => {
  await using postgres = await startPostgres({ deadlock_timeout: "50ms", synchronous_commit: "off" });
  const url = await postgres.database();
  await using a = await openStore(url);
  await using b = await openStore(url);

  await t.step("a process that stops while it holds a lock is cut off, and commits nothing", async () => {
    const { id } = await addSession(a);
    const [locked, resumed] = [Promise.withResolvers(), Promise.withResolvers()];
    const stopped = a.change(id, async (change) => {
      locked.resolve();
      await resumed.promise;
      change.set({ title: "stale" });
    });
    await locked.promise;
    assert.equal(await b.changeIfFree(id, () => "taken"), undefined);
    assert.equal(await titleOf(b, id), null);
    await b.change(id, (change) => change.set({ title: "fresh" }));
    resumed.resolve();
    await assert.rejects(stopped, DatabaseUnavailable);
    assert.equal(await titleOf(a, id), "fresh");
  });

  await t.step("a deadlock undoes one side, which is told and not run again", async () => {
    const ids = [(await addSession(a)).id, (await addSession(a)).id];
    let runs = 0;
    const results = await Promise.allSettled([a, b].map((store, at) =>
      store.write(async (db) => {
        await retitle(db, ids[at], at);
        runs++;
        await until("both hold a lock", () => runs >= 2);
        await retitle(db, ids[1 - at], at);
      })
    ));
    const winner = results.findIndex(({ status }) => status === "fulfilled");
    assert.ok(results[1 - winner].reason instanceof DatabaseUnavailable);
    assert.deepEqual([runs, await titleOf(a, ids[0]), await titleOf(a, ids[1])], [2, `${winner}`, `${winner}`]);
  });

  await t.step("a connection lost before the commit is told, and nothing is run again", async () => {
    const { id } = await addSession(a);
    let runs = 0;
    const lost = a.write(async (db) => {
      runs++;
      await retitle(db, id, "lost");
      const { rows: [{ pid }] } = await sql`select pg_backend_pid() as pid`.execute(db);
      await postgres.query(`select pg_terminate_backend(${pid}, 60000)`);
    });
    await assert.rejects(lost, DatabaseUnavailable);
    assert.deepEqual([runs, await titleOf(a, id)], [1, null]);
  });

  await t.step("a write that ignores a failed statement is not reported as done", async () => {
    await assert.rejects(a.write((db) => sql`select 1 / 0`.execute(db).catch(() => {})), /undone/);
  });

  await t.step("a commit waits for the disk, whatever the database's default", async () => {
    const { rows } = await a.write((db) => sql`show synchronous_commit`.execute(db));
    assert.deepEqual(rows, [{ synchronous_commit: "on" }]);
  });

  await t.step("time is the database's, however wrong this machine's clock is", async () => {
    const realNow = Date.now;
    Date.now = () => realNow() + 86_400_000;
    try {
      await using skewed = await openStore(url);
      for (const now of [skewed.database.now(), await skewed.write((_, now) => Promise.resolve(now))]) {
        assert.ok(Number.isInteger(now) && Math.abs(now - realNow()) < 3_600_000);
      }
    } finally {
      Date.now = realNow;
    }
  });

  await t.step("commits are heard by notification, also after the listener's connection is lost", async () => {
    const { id } = await addSession(a);
    let looks = 0;
    b.afterCommitElsewhere(() => looks++);
    const listener = async () =>
      (await postgres.query("select pid from pg_stat_activity where query like 'listen %' and state = 'idle'"))[0]?.pid;
    await postgres.query(`select pg_terminate_backend(${await until("it listens", listener)}, 60000)`);
    await until("it listens again", listener);
    // The poll alone would need 30 seconds for these.
    const target = looks + 30;
    await until("it has looked often", async () => {
      await a.change(id, (change) => change.set({ title: String(looks) }));
      return looks >= target;
    }, 25);
  });

  await t.step("a database that cannot be used is explained, without its password", async () => {
    const latin = await postgres.database("encoding LATIN1 template template0");
    const cases = [
      [url.replace("0123@", "wrong@"), /password authentication failed/],
      [postgres.url("absent"), /"absent" does not exist/],
      [url.replace(`:${postgres.port}/`, `:${freePort()}/`), /connection was refused/],
      [`${url}?sslmode=require`, /does not support SSL/],
      [`${url}?sslrootcert=/absent.pem`, /absent\.pem/],
      [url.replace(/:[^:]+@/, "@"), /asks for a password|password authentication failed/],
      [latin, /encoding is LATIN1/],
    ];
    for (const [bad, said] of cases) {
      await assert.rejects(openDatabase(bad), (error) => {
        assert.match(error.message, said);
        assert.doesNotMatch(error.message, /word(#|%23)/);
        return error instanceof DatabaseUnavailable;
      });
    }
    using home = tempFolder();
    const { code, stderr } = await holdpoint(["serve", "--port", "0", "--db", cases[0][0]], {
      HOLDPOINT_HOME: home.path,
    });
    assert.equal(code, 1);
    assert.match(stderr, /^holdpoint: The database 127\.0\.0\.1:\d+\/test_1 cannot be used: [^\n]+\n$/);
  });

  await t.step("the password reaches neither commands nor logs", async () => {
    const bare = (await postgres.database()).replace(/:[^:]+@/, "@").replace("postgres:", "postgresql:");
    const env = { HOLDPOINT_DB: `${bare}\r`, PGPASSWORD: PASSWORD };
    await using server = await startServer({ env, config: 'sandbox = "off"' });
    const session = await server.session([calls(shell("env")), say("done")]);
    await session.prompt();
    assert.equal((await session.answer(ALLOW)).status, "completed");
    const [{ result }] = await session.calls();
    assert.match(result, /PATH=/);
    assert.doesNotMatch(result, /PGPASSWORD|HOLDPOINT_DB/);
    assert.equal((await server.stop("SIGTERM")).code, 0);
    assert.ok(!server.stderr.includes(PASSWORD));
  });
});

Deno.test("a database URL gives a label with no secret, and each spelling of its secrets", () => {
  const read = (url) => Object.values(serverAddress(url)).toSpliced(1, 1);
  assert.deepEqual(read("postgres://u:a%40b@db:5432/hp"), ["postgres", "db:5432/hp", ["a%40b", "a@b"]]);
  assert.deepEqual(read(" PostgreSQL://u@db/hp?password=x\n"), ["postgres", "db/hp", ["x"]]);
  assert.deepEqual(read("postgres://u@/hp?host=/run/pg"), ["postgres", "/run/pg/hp", []]);
  assert.deepEqual(read("libsql://db.example/?authToken=t"), ["libsql", "db.example", ["t"]]);
  for (const password of ["se#cret", "se/cret", "12/cret", "12?cret", "12#cret"]) {
    assert.throws(
      () => serverAddress(`postgres://u:${password}@db/hp`),
      ({ message }) => /write # as %23/.test(message) && !message.includes("cret"),
    );
  }
  assert.throws(() => serverAddress("mysql://u:secret@db/hp"), /cannot begin with mysql: \(/);
});

Deno.test("pg is loaded only for a PostgreSQL URL", async () => {
  using folder = tempFolder();
  const config = JSON.parse(textOf(ROOT, "deno.json"));
  config.imports.pg = "./trap.js";
  writeFiles(folder.path, {
    "deno.json": JSON.stringify(config),
    "deno.lock": textOf(ROOT, "deno.lock"),
    "trap.js": "export default Deno.exit(42);",
  });
  // With no editor on stdin, acp opens the whole runtime and then ends.
  const exitCode = async (db) => {
    const args = ["run", "-A", "--no-check", `--config=${folder.path}/deno.json`, `${ROOT}main.ts`, "acp", "--db", db];
    const options = { args, env: cleanEnv({ HOLDPOINT_HOME: `${folder.path}/home` }), clearEnv: true, stdin: "null" };
    return (await new Deno.Command(Deno.execPath(), options).output()).code;
  };
  assert.equal(await exitCode(`file:${folder.path}/test.db`), 0);
  assert.ok(exists(folder.path, "test.db"));
  assert.equal(await exitCode(`postgres://127.0.0.1:${freePort()}/test`), 42);
});

Deno.test("a libSQL server is sent the auth token, and its refusal is explained", async () => {
  const sent = [];
  await using mock = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    sent.push(request.headers.get("authorization"));
    return new Response(null, { status: 401 });
  });
  const opening = openDatabase(`libsql://127.0.0.1:${mock.addr.port}?tls=0&authToken=the-token`);
  await assert.rejects(opening, /refused the auth token/);
  assert.deepEqual([...new Set(sent)], ["Bearer the-token"]);
});
