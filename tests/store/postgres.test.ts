/** What can go wrong only on PostgreSQL. */
import assert from "node:assert/strict";
import { sql } from "kysely";
import { Conflict, DatabaseUnavailable } from "../../src/store/database.ts";
import { Pipeline } from "../../src/store/drivers/postgres-pipeline.ts";
import { openDatabase } from "../../src/store/open.ts";
import { findSession } from "../../src/store/sessions.ts";
import { tempFolder } from "../support/files.ts";
import { freePort, PASSWORD, startPostgres, testOnPostgres } from "../support/postgres.ts";
import { ALLOW, calls, say, shell } from "../support/script.ts";
import { holdpoint, startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { addSession, openStore } from "../support/store.ts";
import { until } from "../support/wait.ts";
import { sharedStores } from "./databases.ts";

const withWrongPassword = (url) => url.replace("0123@", "wrong@");
const titleOf = async (store, id) => (await store.read((db) => findSession(db, id))).title;
const retitle = (db, id, title) =>
  db.updateTable("logs").set({ title: JSON.stringify(String(title)) }).where("id", "=", id).returning("id").execute();

const sharedPostgres = shared(() => startPostgres({ deadlock_timeout: "50ms", synchronous_commit: "off" }));
const stores = sharedStores(async () => await (await sharedPostgres()).database());

function test(name, behaviour) {
  testOnPostgres(name, async () => {
    const { url, a, b } = await stores();
    await behaviour({ postgres: await sharedPostgres(), url, a, b });
  });
}

test("a process that stops while it holds a lock is cut off, and commits nothing [long]", async ({ a, b }) => {
  const { id } = await addSession(a);
  const locked = Promise.withResolvers();
  const resumed = Promise.withResolvers();
  const stopped = a.change(id, async (change) => {
    // Only a second try holds a lock.
    if (!change.isRetry) throw new Conflict();
    locked.resolve();
    await resumed.promise;
    change.updateSession({ title: "stale" });
  });
  await locked.promise;
  assert.equal(await b.changeIfFree(id, () => "taken"), undefined);
  assert.equal(await titleOf(b, id), null);
  await b.change(id, (change) => change.updateSession({ title: "fresh" }));
  resumed.resolve();
  await assert.rejects(stopped, DatabaseUnavailable);
  assert.equal(await titleOf(a, id), "fresh");
});

test("a deadlock undoes one side, which is told and not run again", async ({ a, b }) => {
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
  assert.equal(runs, 2);
  for (const id of ids) assert.equal(await titleOf(a, id), String(winner));
});

test("a connection lost before the commit is told, and nothing is run again", async ({ postgres, a }) => {
  const { id } = await addSession(a);
  let runs = 0;
  const lost = a.write(async (db) => {
    runs++;
    await retitle(db, id, "lost");
    const { rows: [{ pid }] } = await sql`select pg_backend_pid() as pid`.execute(db);
    await postgres.query(`select pg_terminate_backend(${pid}, 60000)`);
  });
  await assert.rejects(lost, DatabaseUnavailable);
  assert.equal(runs, 1);
  assert.equal(await titleOf(a, id), null);
});

test("a write that ignores a failed statement is not reported as done", async ({ a }) => {
  await assert.rejects(a.write((db) => sql`select 1 / 0`.execute(db).catch(() => {})), /undone/);
});

test("a commit waits for the disk, whatever the database's default", async ({ a }) => {
  const { rows } = await a.write((db) => sql`show synchronous_commit`.execute(db));
  assert.deepEqual(rows, [{ synchronous_commit: "on" }]);
});

test("time is the database's, however wrong this machine's clock is", async ({ url }) => {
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

test("commits are heard by notification, also after the listener's connection is lost", async ({ postgres, a, b }) => {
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
    await a.change(id, (change) => change.updateSession({ title: String(looks) }));
    return looks >= target;
  }, 25);
});

test("another server hears which sessions changed, however many, and of nothing that did not", async ({ a, b }) => {
  const ids = (await Promise.all(Array.from({ length: 200 }, () => addSession(a)))).map(({ id }) => id);
  const heard = new Set();
  // A poll, which has every topic, is left out.
  b.afterCommitElsewhere((news) => news instanceof Set && news.forEach((topic) => heard.add(topic)));
  await until("it has heard of each", async () => {
    const unheard = ids.filter((id) => !heard.has(`session ${id}`));
    await Promise.all(unheard.map((id) => a.change(id, (change) => change.updateSession({ title: "t" }))));
    return unheard.length === 0;
  });
  assert.deepEqual([...heard].filter((topic) => !topic.startsWith("session ")), []);
});

test("changes share a commit, and neither a failure nor a lock holds up the others", async ({ a, b }) => {
  const ids = (await Promise.all(Array.from({ length: 10 }, () => addSession(a)))).map(({ id }) => id);
  const [failing, locked, ...others] = ids;
  const change = (id) =>
    a[id === locked ? "changeIfFree" : "change"](id, async (change) => {
      change.updateSession({ title: "changed" });
      if (id === failing) await sql`update locks set name = (1 / 0)::text`.execute(change.db);
    });
  const [failed, skipped] = await b.write(async (db) => {
    await db.selectFrom("logs").select("id").where("id", "=", locked).forUpdate().execute();
    return await Promise.allSettled(ids.map(change));
  });
  assert.match(failed.reason.message, /division by zero/);
  assert.deepEqual(skipped, { status: "fulfilled", value: undefined });
  await Promise.all(others.map(change));
  const commits = await a.read((db) =>
    db.selectFrom("logs").select(sql`xmin::text`.as("id")).distinct().where("id", "in", others).execute()
  );
  assert.ok(commits.length <= others.length / 2, `${commits.length} commits`);
  assert.deepEqual(await Promise.all(ids.map((id) => titleOf(b, id))), [null, null, ...others.map(() => "changed")]);
});

test("a database that cannot be used is explained, without its password", async ({ postgres, url }) => {
  const latin = await postgres.database("encoding LATIN1 template template0");
  const cases = [
    { url: withWrongPassword(url), message: /password authentication failed/ },
    { url: postgres.url("absent"), message: /"absent" does not exist/ },
    { url: url.replace(`:${postgres.port}/`, `:${freePort()}/`), message: /connection was refused/ },
    { url: `${url}?sslmode=require`, message: /does not support SSL/ },
    { url: `${url}?sslrootcert=/absent.pem`, message: /absent\.pem/ },
    { url: url.replace(/:[^:]+@/, "@"), message: /asks for a password|password authentication failed/ },
    { url: latin, message: /encoding is LATIN1/ },
  ];
  for (const { url, message } of cases) {
    await assert.rejects(openDatabase(url), (error) => {
      assert.match(error.message, message);
      assert.doesNotMatch(error.message, /word(#|%23)/);
      return error instanceof DatabaseUnavailable;
    });
  }
});

test("a server whose password is wrong says so in one line, and exits", async ({ url }) => {
  using home = tempFolder();
  const { code, stderr } = await holdpoint(["serve", "--port", "0", "--db", withWrongPassword(url)], {
    HOLDPOINT_HOME: home.path,
  });
  assert.equal(code, 1);
  assert.match(stderr, /^holdpoint: The database 127\.0\.0\.1:\d+\/test_1 cannot be used: [^\n]+\n$/);
});

test("the password reaches neither commands nor logs [long]", async ({ postgres }) => {
  const bare = (await postgres.database()).replace(/:[^:]+@/, "@").replace("postgres:", "postgresql:");
  const env = { HOLDPOINT_DB: `${bare}\r`, PGPASSWORD: PASSWORD };
  await using server = await startServer({ env, config: 'sandbox = "off"', process: true });
  const session = await server.session([calls(shell("env")), say("done")]);
  await session.prompt();
  assert.equal((await session.answer(ALLOW)).status, "completed");
  const [{ result }] = await session.calls();
  assert.match(result, /PATH=/);
  assert.doesNotMatch(result, /PGPASSWORD|HOLDPOINT_DB/);
  assert.equal((await server.stop("SIGTERM")).code, 0);
  assert.ok(!server.stderr.includes(PASSWORD));
});

test("a URL with no sslmode is encrypted where the server offers it", async ({ postgres, url }) => {
  const isEncrypted = async (url) => {
    const database = await openDatabase(url);
    const query = sql`select ssl from pg_stat_ssl where pid = pg_backend_pid()`;
    return (await database.read((db) => query.execute(db)).finally(() => database.close())).rows[0].ssl;
  };
  assert.equal(await isEncrypted(`${url}?sslmode=prefer`), false);
  const { path } = postgres.folder;
  const args =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=db -keyout server.key -out server.crt";
  const { uid, gid } = Deno.statSync(path);
  await new Deno.Command("openssl", { args: args.split(" "), cwd: `${path}/data`, uid, gid }).output();
  await postgres.query("alter system set ssl = on");
  await postgres.query("select pg_reload_conf()");
  await until("it offers TLS", async () => (await postgres.query("show ssl"))[0].ssl === "on");
  assert.equal(await isEncrypted(url), true);
  assert.equal(await isEncrypted(`${url}?sslmode=disable`), false);
});

test("whatever locks the inbox's head is committed in the same round trip", async ({ postgres }) => {
  const endings = [];
  const { submit } = Pipeline.prototype;
  using spy = new DisposableStack();
  spy.defer(() => Pipeline.prototype.submit = submit);
  Pipeline.prototype.submit = function (wire) {
    if (this.statements.some(({ role }) => role === "head")) endings.push(this.statements.at(-1).sql);
    submit.call(this, wire);
  };
  await using server = await startServer({
    env: { HOLDPOINT_DB: await postgres.database() },
    config: 'sandbox = "off"',
  });
  const session = await server.session([calls(shell("true")), say("done")]);
  await session.prompt();
  await session.answer({ ...ALLOW, scope: "session" });
  const { id } = await server.client.createToken({ name: "ci", scope: "service" });
  await server.client.revokeToken(id);
  // These race, so most are done again under their thread's lock.
  await Promise.all(Array.from({ length: 8 }, () => server.client.file({ title: "Go?", thread: "t" })));
  await server.client.deleteSession(session.id);
  assert.ok(endings.length > 8);
  assert.deepEqual(new Set(endings), new Set(["commit"]));
});
