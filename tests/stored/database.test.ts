import assert from "node:assert/strict";
import { follows, NO_HASH } from "../../src/support/audit-hash.ts";
import { Event } from "../../src/contract/mod.ts";
import { mcpClient, textOf as resultText } from "../gateway/client.ts";
import { exists, textOf } from "../support/files.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { ALLOW, DENY } from "../support/script.ts";
import { TestServer, TestSession } from "../support/server.ts";
import { seenWith } from "../support/team.ts";
import { claimant } from "../support/workers.ts";
import { forPostgres, loadDatabase, moved } from "./dump.ts";
import {
  EVERY_SORT,
  FILED,
  FILES,
  fixturePath,
  fixturesIn,
  GATEWAY_TOKEN,
  LONG_TEXT,
  PLACE,
  SERVICE_TOKEN,
  services,
  sortsOf,
} from "./world.ts";

/** By the title of the session: its pending request, the result of its last call, and what it adds to the ledger. */
const PENDING = {
  command: { kind: "approval", answer: ALLOW, result: /"exit_code":0/, ledger: "approved\n", queued: "queued done" },
  file: { kind: "approval", answer: ALLOW, result: /notes\.txt/, notes: "new\n" },
  question: { kind: "question", answer: { answer: "Left" }, result: /"answer":"Left"/ },
  directory: { kind: "directory", answer: ALLOW, result: /outside/ },
  network: { kind: "network", answer: ALLOW, result: /"granted":true/ },
  install: { kind: "install", answer: ALLOW, result: /"installed":true/, installs: "tools/bin/hello" },
  recovery: { kind: "recovery", answer: ALLOW, result: /"exit_code":0/, ledger: "again\n" },
};

/** The first release had none of these, nor anything else that `testLaterFeatures` looks for. */
const FIRST_RELEASE = "0.1.0.sql";
const PENDING_LATER = {
  long: { kind: "approval", answer: ALLOW, result: /long\.txt/, long: LONG_TEXT },
  steered: { kind: "approval", answer: ALLOW, result: /"exit_code":0/, ledger: "steered\n", steering: "Be brief." },
  form: { kind: "form", answer: { values: { seats: 2 } }, result: /"action":"accept","content":\{"seats":2\}/ },
};
const PENDING_FOR_WORKERS = { "own tool": "approval", "lost worker": "recovery" };

/** By kind: the answer, and what the gateway's client then collects. Releases before 0.3.0 had no gateway. */
const PENDING_AT_GATEWAY = {
  approval: [ALLOW, /^\{\}$/],
  question: [{ answer: "Left" }, /Left/],
  form: [{ values: { seats: 2 } }, /"seats":2/],
  recovery: [DENY, /outcome unknown/],
};

const DATABASES = {
  "a file": { test: Deno.test, load: (server, dump) => loadDatabase(server.home, dump) },
  PostgreSQL: {
    test: testOnPostgres,
    async load(server, dump) {
      const postgres = running.use(await startPostgres());
      await postgres.query(forPostgres(dump));
      server.options.args = ["--db", postgres.url()];
    },
  },
};

const running = new AsyncDisposableStack();
Deno.test.afterAll(() => running.disposeAsync());

async function serve(fixture, load) {
  const { config } = running.use(services());
  const server = new TestServer({ config, files: { ...FILES, go: "" } });
  try {
    await load(server, moved(textOf(fixturePath(fixture)), PLACE, server.folder.path));
  } finally {
    // Added last, so that it stops before its database does.
    running.use(server);
  }
  await server.start();
  assert.equal(textOf(server.workspace, "ledger"), "", "opening the database runs nothing");
  return { server, pendingAtStart: (await server.client.inbox()).items };
}

function testLaterFeatures(test, start, open, hasGateway) {
  /** A stored request from outside, as the program that filed it finds it again. */
  const findFiled = async (filed) => {
    const { server, pendingAtStart } = await start();
    const service = seenWith(server, SERVICE_TOKEN).client;
    const request = await service.file(filed);
    assert.equal(request.reason, null);
    assert.equal(pendingAtStart.some(({ id }) => id === request.id), filed !== FILED.claimed);
    return { server, service, request };
  };

  test("a request of every kind and origin is pending, and none that these tests do not answer", async () => {
    const { pendingAtStart } = await start();
    assert.deepEqual(sortsOf(pendingAtStart), EVERY_SORT.filter((sort) => hasGateway || !/^gateway/.test(sort)));
    const names = pendingAtStart.filter(({ origin }) => origin !== "gateway").map((it) =>
      it.origin === "outside" ? it.title : it.session_title
    );
    const sessions = Object.keys({ ...PENDING, ...PENDING_LATER, ...PENDING_FOR_WORKERS });
    const filed = [FILED.approval, FILED.question, FILED.form, FILED.quorum].map(({ title }) => title);
    assert.deepEqual(names.sort(), [...sessions, "budget", ...filed].sort());
  });

  for (const [kind, [answer, result]] of hasGateway ? Object.entries(PENDING_AT_GATEWAY) : []) {
    test(`the gateway's pending ${kind} is answered, and its client collects the result`, async () => {
      const { server, pendingAtStart } = await start();
      const { id } = pendingAtStart.find((it) => it.origin === "gateway" && it.kind === kind);
      await server.client.resolve(id, answer);
      await using mcp = await mcpClient(server, { token: GATEWAY_TOKEN });
      assert.match(resultText(await mcp.result(id)), result);
    });
  }

  test("the pending budget request is allowed, and its turn finishes", async () => {
    const { stored, session } = await open("budget");
    const detail = { budget: { tokens: 100 }, spent: { tokens: 110 } };
    assert.partialDeepStrictEqual(stored.open_requests, [{ kind: "budget", detail }]);
    assert.partialDeepStrictEqual(await session.answer(ALLOW), { status: "completed", reply: "done" });
  });

  for (const [title, kind] of Object.entries(PENDING_FOR_WORKERS)) {
    test(`the pending ${title} request is allowed, a worker runs the call, and its turn finishes`, async () => {
      const { server, stored, session } = await open(title);
      assert.deepEqual(stored.open_requests.map((it) => it.kind), [kind]);
      await server.client.resolve(stored.open_requests[0].id, ALLOW);
      const worker = claimant(server, session.id, seenWith(server, SERVICE_TOKEN).headers);
      assert.deepEqual((await worker.claim()).json.arguments, { order: "A1" });
      await worker.report("refunded");
      assert.equal((await session.ended()).reply, "done");
      assert.partialDeepStrictEqual(await session.calls(), [{ status: "succeeded", result: "refunded" }]);
    });
  }

  test("the pending outside approval is allowed, and its action runs once", async () => {
    const { server, service, request } = await findFiled(FILED.approval);
    await server.client.resolve(request.id, ALLOW);
    const refund = () => service.gate(FILED.approval, ({ amount }) => amount);
    assert.partialDeepStrictEqual(await refund(), { ran: true, value: 90 });
    const outcome = { status: "succeeded", result: 90 };
    assert.partialDeepStrictEqual(await refund(), { ran: false, why: "claimed", request: { outcome } });
  });

  test("the pending outside question is answered, and its asker collects the answer", async () => {
    const { server, service, request } = await findFiled(FILED.question);
    await server.client.resolve(request.id, { answers: { q0: "Left" } });
    assert.deepEqual((await service.ask(FILED.question)).answer, { answers: { q0: "Left" } });
  });

  test("the pending outside form is checked against its schema, and its asker collects the values", async () => {
    const { server, service, request } = await findFiled(FILED.form);
    await assert.rejects(server.client.resolve(request.id, { values: { seats: 9 } }), /at most 8/);
    await server.client.resolve(request.id, { values: { seats: 2 } });
    const collected = await service.ask(FILED.form);
    assert.partialDeepStrictEqual(collected, { answer: { values: { seats: 2 } }, metadata: { table: 7 } });
  });

  test("a stored vote counts, so the second one makes the quorum", async () => {
    const { server, request } = await findFiled(FILED.quorum);
    const { token } = await server.client.createToken({ name: "second", scope: "member", person: "second" });
    const closed = await seenWith(server, token).client.resolve(request.id, ALLOW);
    assert.equal(closed.status, "resolved");
    assert.deepEqual(closed.votes.map(({ by }) => by.person), ["first", "second"]);
  });

  test("a stored claim is given to nobody else, and takes its claimant's outcome", async () => {
    const { service, request } = await findFiled(FILED.claimed);
    await assert.rejects(service.claim(request.id, { claimant: "later" }), { code: "already_claimed" });
    const { outcome } = await service.reportOutcome(request.id, { claimant: "earlier", status: "succeeded" });
    assert.equal(outcome.status, "succeeded");
  });
}

for (const fixture of fixturesIn(".", ".sql")) {
  for (const [database, { test, load }] of Object.entries(DATABASES)) {
    let started;
    const start = () => started ??= serve(fixture, load);
    const isLater = fixture !== FIRST_RELEASE;

    /** The stored session with this title, on a server that the tests of this database share. */
    const open = async (title) => {
      const { server } = await start();
      const stored = (await server.client.sessions()).items.find((it) => it.title === title);
      const session = Object.assign(new TestSession(server, stored.id), { turnId: stored.active_turn_id });
      const earlier = textOf(server.workspace, "ledger").length;
      return { server, stored, session, addedToLedger: () => textOf(server.workspace, "ledger").slice(earlier) };
    };

    test(`${fixture} in ${database}: a finished turn keeps its messages`, async () => {
      const { session } = await open("finished");
      const messages = await session.messages();
      const firstTurn = messages.filter(({ turn_id }) => turn_id === messages[0].turn_id);
      assert.deepEqual(firstTurn.map(({ text }) => text), ["Stored: finished ✓", "", "first"]);
    });

    test(`${fixture} in ${database}: its requests and decisions are in the audit log, in order`, async () => {
      const { server, stored } = await open("finished");
      const { items } = await server.client.audit();
      assert.deepEqual(items.map(({ seq }) => seq), items.map((_, at) => at + 1));
      // A log that was stored with its chain has had its folder replaced since, which the chain must notice.
      const isMoved = (entry) => !fixture.startsWith("0.1.0") && JSON.stringify(entry).includes(server.folder.path);
      assert.ok(items.every((entry, at) => follows(items[at - 1]?.hash ?? NO_HASH, entry) !== isMoved(entry)));
      const [request] = (await server.client.inbox({ session_id: stored.id, status: "resolved" })).items;
      const about = { request_id: request.id, tool: request.tool, arguments: request.arguments };
      const closed = { ...about, type: "request_closed", at: request.closed_at, actor: request.resolved_by };
      assert.partialDeepStrictEqual(items, [{ ...about, type: "request_opened", at: request.created_at }, closed]);
      const found = await server.client.audit({ session_id: stored.id, actor: "admin", type: "request_closed" });
      assert.partialDeepStrictEqual(found.items, [{ ...closed, decision: "allow" }]);
      assert.deepEqual(stored.usage, { input: 0, output: 0, cache_read: 0, cache_write: 0 });
    });

    test(`${fixture} in ${database}: a session is found by its task, and its turn has its counts`, async () => {
      const { server, stored } = await open("finished");
      assert.equal(stored.task, "Stored: finished ✓");
      assert.deepEqual((await server.client.sessions({ q: "STORED: fin" })).items.map(({ id }) => id), [stored.id]);
      assert.deepEqual((await server.client.turns(stored.id)).items[0].calls, { succeeded: 1, failed: 0, denied: 0 });
    });

    test(`${fixture} in ${database}: a stored grant covers the same command in a new turn`, async () => {
      const { server, session, addedToLedger } = await open("finished");
      assert.equal((await server.client.grants(session.id)).items.length, 1);
      assert.equal((await session.prompt()).reply, "second");
      assert.equal(addedToLedger(), "granted\n");
      assert.deepEqual((await server.client.inbox({ session_id: session.id })).items, []);
    });

    const named = (name, fn) => test(`${fixture} in ${database}: ${name}`, fn);
    if (isLater) testLaterFeatures(named, start, open, !fixture.startsWith("0.1.0"));

    for (const [title, expected] of Object.entries({ ...PENDING, ...isLater && PENDING_LATER })) {
      test(`${fixture} in ${database}: the pending ${title} request is answered, and its turn finishes`, async () => {
        const { server, stored, session, addedToLedger } = await open(title);
        assert.deepEqual(stored.open_requests.map(({ kind }) => kind), [expected.kind]);
        const [request] = stored.open_requests;
        assert.equal(request.turn_id, stored.active_turn_id);
        assert.ok((await session.calls()).some(({ id }) => id === request.tool_call_id), "it names its call");

        assert.equal((await session.answer(expected.answer)).reply, "done");
        const last = (await session.calls()).at(-1);
        assert.equal(last.status, "succeeded", last.result);
        assert.match(last.result, expected.result);
        if (expected.queued) {
          const queued = (await server.client.turns(session.id)).items[1];
          assert.equal((await session.ended(queued.id)).reply, expected.queued);
        }
        if (expected.notes) assert.equal(textOf(server.workspace, "notes.txt"), expected.notes);
        if (expected.long) assert.equal(textOf(server.workspace, "long.txt"), expected.long);
        if (expected.steering) assert.equal((await session.messages()).at(-2).text, expected.steering);
        if (expected.installs) assert.ok(exists(server.home, expected.installs));
        assert.equal(addedToLedger(), expected.ledger ?? "");
        assert.deepEqual((await server.client.inbox({ session_id: session.id })).items, []);
        for (const [at, event] of (await session.events()).entries()) {
          assert.equal(Event.parse(event).seq, at + 1);
          assert.equal(typeof event.turn_id, "string");
          if (event.data.request) assert.partialDeepStrictEqual(event.data.request, { origin: "agent", quorum: 1 });
        }
      });
    }
  }
}

Deno.test("a large value that was migrated stays whole when it is stored again", async () => {
  const prompt = "Stored: finished ✓" + "a😀".repeat(30_000);
  const { server } = await serve(
    FIRST_RELEASE,
    (server, dump) => loadDatabase(server.home, dump.replaceAll("Stored: finished ✓", prompt)),
  );
  const { id } = (await server.client.sessions()).items.find(({ title }) => title === "finished");
  const session = new TestSession(server, id);
  await session.prompt(prompt);
  const prompts = (await session.messages()).filter(({ role }) => role === "user").map(({ text }) => text);
  const told = (await session.events("turn_started")).map(({ data }) => data.prompt);
  for (const texts of [prompts, told]) assert.deepEqual([texts[0], texts.at(-1)], [prompt, prompt]);
});
