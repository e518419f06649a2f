/** PostgreSQL behind PgBouncer in transaction mode, with every other setting at its default. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { retryCounts } from "../../src/support/backoff.ts";
import { connect } from "../../src/store/open.ts";
import { tempFolder, writeFiles } from "../support/files.ts";
import { findProgram, testNeeding } from "../support/needs.ts";
import { freePort, HAS_POSTGRES, PASSWORD, startPostgres, USER } from "../support/postgres.ts";
import { ALLOW, calls, say, shell } from "../support/script.ts";
import { holdpoint, startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { until } from "../support/wait.ts";

const PGBOUNCER = findProgram("pgbouncer");
const test = testNeeding("pgbouncer", HAS_POSTGRES && PGBOUNCER);

const sharedPooler = shared(async () => {
  await using resources = new AsyncDisposableStack();
  const postgres = resources.use(await startPostgres());
  const { path } = resources.use(tempFolder());
  const port = freePort();
  writeFiles(path, {
    "users": `"holdpoint" "${PASSWORD}"\n`,
    "pgbouncer.ini": `[databases]\n* = host=127.0.0.1 port=${postgres.port}\n[pgbouncer]\npool_mode = transaction
listen_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\nauth_file = ${join(path, "users")}\n`,
  });
  Deno.chmodSync(path, 0o755);
  const pooler = new Deno.Command(PGBOUNCER, { args: ["pgbouncer.ini"], cwd: path, stderr: "null", ...USER }).spawn();
  resources.defer(async () => {
    pooler.kill("SIGKILL");
    await pooler.status;
  });
  const pooled = (url: string) => url.replace(`:${postgres.port}/`, `:${port}/`);
  await until("PgBouncer answers", () => postgres.query("select 1", pooled(postgres.url())).catch(() => null));
  return Object.assign(resources.move(), {
    async database() {
      const direct = await postgres.database();
      return { direct, pooled: pooled(direct) };
    },
  });
});
const newDatabase = async () => await (await sharedPooler()).database();

test("two servers migrate one database through PgBouncer, and share its sessions [long]", async () => {
  const options = { env: { HOLDPOINT_DB: (await newDatabase()).pooled } };
  const servers = await Promise.all([startServer(options), startServer(options)]);
  await using a = servers[0], b = servers[1];
  await Promise.all(Array.from({ length: 4 }, async () => {
    const session = await a.session([calls(shell("echo once >> ledger")), say("done")]);
    await session.prompt();
    session.server = b;
    assert.equal((await session.answer(ALLOW)).status, "completed");
  }));
  assert.equal(Deno.readTextFileSync(join(a.workspace, "ledger")), "once\n".repeat(4));
});

test("behind PgBouncer, a commit is heard of on the direct connection", async () => {
  const { pooled, direct } = await newDatabase();
  await using opened = new AsyncDisposableStack();
  const database = opened.adopt(await connect(pooled, { listenUrl: direct }), (it) => it.close());
  const other = opened.adopt(await connect(pooled), (it) => it.close());
  // The look once a second names no topics.
  let heard = false;
  database.watch((news) => heard ||= Boolean(news?.has("inbox")));
  await until("it is heard", () => other.commit([], ["inbox"]).then(() => heard));
});

test("behind PgBouncer with no direct connection, the log and doctor say that notifications do not arrive", async () => {
  const { pooled, direct } = await newDatabase();
  await using opened = new AsyncDisposableStack();
  const logged = [];
  const log = (_level, _message, fields) => logged.push(fields.error);
  opened.adopt(await connect(pooled, { log }), (it) => it.close()).watch(() => {});
  using home = tempFolder();
  const doctor = async (more = {}) =>
    (await holdpoint(["doctor"], { HOLDPOINT_HOME: home.path, HOLDPOINT_DB: pooled, ...more })).stdout;
  const [deaf, hearing] = await Promise.all([doctor(), doctor({ HOLDPOINT_DB_LISTEN: direct })]);
  assert.match(deaf, /HOLDPOINT_DB_LISTEN/);
  assert.match(hearing, /database .* opens/);
  assert.doesNotMatch(hearing, /listening/);
  await until("it has failed twice", () => retryCounts().get("database").failures >= 2);
  assert.equal(logged.length, 1);
  assert.match(logged[0], /do not arrive.*HOLDPOINT_DB_LISTEN/);
});
