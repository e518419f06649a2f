import assert from "node:assert/strict";
import { Event } from "../../src/contract/mod.ts";
import { exists, textOf } from "../support/files.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { ALLOW } from "../support/script.ts";
import { TestServer, TestSession } from "../support/server.ts";
import { loadDatabase } from "./dump.ts";
import { catalogue, FILES, fixturePath, fixturesIn, PLACE } from "./world.ts";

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

const DATABASES = {
  "a file": { test: Deno.test, load: (server, dump) => loadDatabase(server.home, dump) },
  PostgreSQL: {
    test: testOnPostgres,
    async load(server, dump) {
      const postgres = running.use(await startPostgres());
      await postgres.query(dump);
      server.options.args = ["--db", postgres.url()];
    },
  },
};

const running = new AsyncDisposableStack();
Deno.test.afterAll(() => running.disposeAsync());

async function serve(fixture, load) {
  const { config } = running.use(catalogue());
  const server = new TestServer({ config, files: { ...FILES, go: "" } });
  try {
    await load(server, textOf(fixturePath(fixture)).replaceAll(PLACE, server.folder.path));
  } finally {
    // Added last, so that it stops before its database does.
    running.use(server);
  }
  await server.start();
  assert.equal(textOf(server.workspace, "ledger"), "", "opening the database runs nothing");
  return server;
}

for (const fixture of fixturesIn(".", ".sql")) {
  for (const [database, { test, load }] of Object.entries(DATABASES)) {
    let started;

    /** The stored session with this title, on a server that the tests of this database share. */
    const open = async (title) => {
      const server = await (started ??= serve(fixture, load));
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

    for (const [title, expected] of Object.entries(PENDING)) {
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
        if (expected.installs) assert.ok(exists(server.home, expected.installs));
        assert.equal(addedToLedger(), expected.ledger ?? "");
        assert.deepEqual((await server.client.inbox({ session_id: session.id })).items, []);
        for (const [at, event] of (await session.events()).entries()) {
          assert.equal(Event.parse(event).seq, at + 1);
          assert.equal(typeof event.turn_id, "string");
        }
      });
    }
  }
}
