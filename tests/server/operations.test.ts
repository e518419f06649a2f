import assert from "node:assert/strict";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { LIMITS, VERSION } from "../../src/contract/mod.ts";
import { queuedLog } from "../../src/server/log-queue.ts";
import { fakeModel, httpError } from "../support/fake-model.ts";
import { exists } from "../support/files.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { ALLOW, calls, say, shell } from "../support/script.ts";
import { startServer, TOKEN } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { openStore } from "../support/store.ts";
import { openStream } from "../support/stream.ts";
import { until } from "../support/wait.ts";

const sharedPostgres = shared(startPostgres);

const logOf = (server) => server.stderr.split("\n").slice(0, -1).map((line) => JSON.parse(line));
const logged = (server, message) => until(message, () => logOf(server).find((line) => line.message === message));

/** Fetches /metrics, checks its format, and gives the value of each series by its name and labels. */
async function scrape(server) {
  const { status, headers, text } = await server.http("GET", "/metrics");
  assert.equal(status, 200);
  assert.equal(headers.get("content-type"), "text/plain; version=0.0.4; charset=utf-8");
  const lines = text.trimEnd().split("\n").filter((line) => !/^# (HELP|TYPE) \w+ \S/.test(line));
  for (const line of lines) assert.match(line, /^\w+(\{\w+="[^"]*"(,\w+="[^"]*")*\})? [\d.e-]+$/);
  return Object.fromEntries(lines.map((line) => [line.split(" ")[0], Number(line.split(" ")[1])]));
}

const KEY = "sk-test-key-0123456789";

/**
 * A new server that has run two turns: one that waited for an approval and completed, and one that failed. Its metrics
 * count from its start, so they are scraped here, once while the first turn waited and once at the end.
 */
async function observeTwoTurns(env) {
  await using resources = new AsyncDisposableStack();
  const replies = [calls(shell("echo private-command")), say("private-reply"), httpError(400, `bad\n${KEY}`)];
  const model = resources.use(fakeModel(replies));
  const server = resources.use(
    await startServer({ config: model.config('api_key_env = "KEY"'), env: { ...env, KEY } }),
  );
  const session = await server.session();
  const { id: turnId, open_requests: [request] } = await session.prompt("private-prompt");

  using stream = await openStream(server, `${session.path}/events`);
  await stream.frame("open_requests");
  const whileWaiting = await scrape(server);
  const secondsWaited = (Date.now() - Date.parse(request.created_at)) / 1000;

  await session.answer(ALLOW);
  await session.prompt();
  const atEnd = await scrape(server);
  return Object.assign(resources.move(), { server, session, turnId, request, whileWaiting, secondsWaited, atEnd });
}

const DATABASES = [
  { database: "SQLite", test: Deno.test, newEnv: () => ({}) },
  {
    database: "PostgreSQL",
    test: testOnPostgres,
    newEnv: async () => ({ HOLDPOINT_DB: await (await sharedPostgres()).database() }),
  },
];

for (const { database, test, newEnv } of DATABASES) {
  const observed = shared(async () => observeTwoTurns(await newEnv()));

  test(`metrics need the admin token (${database})`, async () => {
    const { server } = await observed();
    const { token } = await server.client.createToken({ name: "phone", scope: "inbox" });
    for (const [Authorization, status] of [["", 401], [`Bearer ${token}`, 403]]) {
      assert.equal((await server.http("GET", "/metrics", undefined, { Authorization })).status, status);
    }
  });

  test(`metrics show what waits, for how long, and how many streams are open (${database})`, async () => {
    const { whileWaiting, secondsWaited } = await observed();

    assert.partialDeepStrictEqual(whileWaiting, {
      [`holdpoint_build_info{version="${VERSION}"}`]: 1,
      holdpoint_database_up: 1,
      'holdpoint_turns{state="ready"}': 0,
      'holdpoint_turns{state="running"}': 0,
      'holdpoint_turns{state="waiting"}': 1,
      'holdpoint_pending_requests{kind="approval"}': 1,
      'holdpoint_pending_requests{kind="question"}': 0,
      'holdpoint_turns_ended_total{status="completed"}': 0,
      holdpoint_open_streams: 1,
    });
    const age = whileWaiting['holdpoint_pending_request_age_seconds{kind="approval"}'];
    assert.ok(age > 0 && age <= secondsWaited + 1);
  });

  test(`metrics count ended turns, commits and model calls (${database})`, async () => {
    const { atEnd } = await observed();

    assert.partialDeepStrictEqual(atEnd, {
      'holdpoint_turns{state="waiting"}': 0,
      'holdpoint_pending_request_age_seconds{kind="approval"}': 0,
      'holdpoint_turns_ended_total{status="completed"}': 1,
      'holdpoint_turns_ended_total{status="failed"}': 1,
      'holdpoint_model_call_seconds_count{provider="fake",outcome="replied"}': 2,
      'holdpoint_model_call_seconds_bucket{provider="fake",outcome="failed",le="+Inf"}': 1,
    });
    const buckets = Object.keys(atEnd).filter((it) => it.startsWith("holdpoint_commit_seconds_b")).map((it) =>
      atEnd[it]
    );
    assert.deepEqual(buckets, buckets.toSorted((a, b) => a - b));
    assert.equal(buckets.at(-1), atEnd.holdpoint_commit_seconds_count);
    assert.ok(atEnd.holdpoint_commit_seconds_count > 5 && atEnd.holdpoint_commit_seconds_sum > 0);
  });

  test(`the log follows a turn by its ids, and holds no secret and no conversation (${database})`, async () => {
    const { server, session, turnId, request } = await observed();
    assert.match((await logged(server, "turn failed")).error, /\[redacted\]/);
    const lines = logOf(server).filter((line) => line.turn_id === turnId && line.session_id === session.id);
    assert.partialDeepStrictEqual(lines, [
      { level: "info", message: "turn started" },
      { message: "request opened", request_id: request.id, kind: "approval", tool: "run_shell" },
      { message: "request closed", request_id: request.id, decision: "allow", by: "admin" },
      { message: "turn completed" },
    ]);
    assert.doesNotMatch(server.stderr, new RegExp(`${TOKEN}|${KEY}|private-`));
  });

  test(`retention deletes an old session, and keeps a recent one and one that waits (${database})`, async () => {
    const env = await newEnv();
    await using server = await startServer({ env, config: 'sandbox = "off"\nretention_days = 30' });
    await using store = await openStore(env.HOLDPOINT_DB ?? join(server.home, "holdpoint.db"));
    const aged = async (days, answer) => {
      const session = await server.session([calls(shell("true")), say("ok")]);
      const [request] = (await session.prompt()).open_requests;
      if (answer) await session.answer(answer);
      await store.change(session.id, (change) => change.updateSession({ updated_at: change.now - days * 86_400_000 }));
      return { id: session.id, request };
    };
    // Sessions are swept in this order, so once the last is gone the others have been passed over.
    const [waiting, recent, old] = [await aged(400), await aged(29, ALLOW), await aged(31, ALLOW)];
    assert.ok(exists(server.home, "work", old.id));
    await server.reopen();
    assert.equal((await logged(server, "session deleted")).session_id, old.id);
    assert.deepEqual((await server.client.sessions()).items.map(({ id }) => id), [recent.id, waiting.id]);
    const { items } = await server.client.inbox({ status: "all" });
    assert.deepEqual(items.map(({ id }) => id), [waiting.request.id, recent.request.id]);
    await until("its folders are gone", () => !exists(server.home, "work", old.id));
  });

  test(`retention deletes an old thread and frees its keys, and keeps one that waits (${database})`, async () => {
    const env = await newEnv();
    await using server = await startServer({ env, config: "retention_days = 30" });
    await using store = await openStore(env.HOLDPOINT_DB ?? join(server.home, "holdpoint.db"));
    const file = (key) => server.client.file({ title: "Go?", key });
    const [waiting, closed] = [await file("waiting"), await file("closed")];
    await server.client.resolve(closed.id, ALLOW);
    for (const { session_id } of [waiting, closed]) {
      await store.change(session_id, (change) => change.updateSession({ updated_at: change.now - 31 * 86_400_000 }));
    }
    await server.reopen();
    assert.equal((await logged(server, "session deleted")).session_id, closed.session_id);
    assert.equal((await file("waiting")).id, waiting.id);
    assert.equal((await file("closed")).status, "pending");
  });
}

Deno.test("a log that nobody reads holds a bounded queue, and says what it dropped", async () => {
  const reading = Promise.withResolvers();
  let text = "";
  const write = async (bytes) => {
    await reading.promise;
    text += new TextDecoder().decode(bytes.subarray(0, 100_000));
    return Math.min(bytes.length, 100_000);
  };
  await using logging = queuedLog({ write });
  for (let at = 0; at < 20; at++) logging.log("info", "x".repeat(LIMITS.logQueueChars / 4));
  reading.resolve();
  await until("it is written", () => text.includes("dropped") && text.endsWith("\n"));
  assert.deepEqual(logOf({ stderr: text }).map(({ count }) => count), [...Array(4).fill(undefined), 16]);
});

/** Passes connections on to a loopback port, until it is told to go silent as a broken network would. */
async function relayTo(port) {
  const sockets = [];
  const relay = {
    silent: false,
    port: 0,
    [Symbol.dispose]: () => (server.close(), sockets.forEach((it) => it.destroy())),
  };
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    sockets.push(near, far);
    for (const [from, to] of [[near, far], [far, near]]) {
      from.on("data", (data) => relay.silent || to.write(data)).on("error", () => {}).on("close", () => to.destroy());
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  relay.port = server.address().port;
  return relay;
}

testOnPostgres("a database outage is logged once, and so is its end", async () => {
  // This test stops its database, so it does not use the shared one.
  await using postgres = await startPostgres();
  await using server = await startServer({ env: { HOLDPOINT_DB: await postgres.database() } });
  await postgres.stop("SIGINT");
  for (let at = 0; at < 3; at++) assert.equal((await server.http("POST", "/v1/sessions", {})).status, 503);
  await postgres.start();
  await server.session();
  await logged(server, "database available");
  assert.equal(logOf(server).filter(({ message }) => message === "database unavailable").length, 1);
});

testOnPostgres(
  "a silent database fails /healthz, is shown in the metrics, and does not prevent a shutdown [long]",
  async () => {
    const postgres = await sharedPostgres();
    using relay = await relayTo(postgres.port);
    const HOLDPOINT_DB = (await postgres.database()).replace(`:${postgres.port}/`, `:${relay.port}/`);
    await using server = await startServer({ kills: 1, env: { HOLDPOINT_DB } });

    assert.equal((await server.http("GET", "/healthz")).status, 200);
    relay.silent = true;
    const [{ status, json }, metrics] = await Promise.all([server.http("GET", "/healthz"), scrape(server)]);
    assert.equal(status, 503);
    assert.equal(json.detail, "The database did not answer within 2 seconds.");
    assert.equal(metrics.holdpoint_database_up, 0);
    assert.equal(metrics['holdpoint_turns{state="ready"}'], undefined);
    assert.equal((await server.stop("SIGTERM")).code, 0);
  },
);
