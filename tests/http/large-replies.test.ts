import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { sql } from "kysely";
import { LIMITS } from "../../src/contract/mod.ts";
import { ALLOW, call, calls, say, shell } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { openStore } from "../support/store.ts";
import { openStream } from "../support/stream.ts";

const WRITES = 18;

/** One reply that would overwrite a large file many times, so that its diffs together are more than a reply holds. */
const setup = shared(async () => {
  const server = await startServer({ files: { "big.txt": `${"x".repeat(99_999)}\n`.repeat(10) } });
  const writes = Array.from({ length: WRITES }, (_, at) => call("write_file", { path: "big.txt", content: `${at}\n` }));
  const session = await server.session([calls(...writes)]);
  await session.send();
  await server.http("GET", `${session.path}/turns/${session.turnId}?wait=60`);
  return Object.assign(server, { large: session });
});

const openStoreOf = (server) => openStore(`file:${join(server.home, "holdpoint.db")}`);

function assertCut(text: string, { truncated, open_requests, items = open_requests }) {
  assert.ok(Buffer.byteLength(text) <= LIMITS.pageBytes, `${text.length} bytes`);
  assert.equal(truncated, true);
  assert.ok(items.length > 0 && items.length < WRITES);
  assert.ok(items.every(({ detail }) => detail.diff.length > 999_000));
}

Deno.test("a session and a turn hold the open requests that fit a reply, and say that there are more [long]", async () => {
  const server = await setup();
  const { path, turnId } = server.large;
  for (const route of [path, `${path}/turns/${turnId}`, `${path}/turns`]) {
    const { text, json } = await server.http("GET", route);
    assertCut(text, json.items?.[0] ?? json);
  }
});

Deno.test("in the list of sessions, one with large requests does not crowd out another's [long]", async () => {
  const server = await setup();
  const small = await server.session([calls(shell("touch x"))]);
  await small.prompt();
  const { text, json } = await server.http("GET", "/v1/sessions");
  const [cut, whole] = [server.large, small].map((session) => json.items.find(({ id }) => id === session.id));
  assertCut(text, cut);
  assert.equal(whole.open_requests.length, 1);
  assert.ok(!("truncated" in whole));
});

Deno.test("the first frame of both streams is cut, and the client pages the rest [long]", async () => {
  const server = await setup();
  const { id, path } = server.large;
  const { items: [{ seq }] } = await server.client.events(id, { order: "desc", limit: 1 });
  for (const route of [`${path}/events?after=${seq}`, "/v1/inbox/events"]) {
    using stream = await openStream(server, route);
    const frame = await stream.frame("open_requests");
    assertCut(stream.raw, { ...frame, items: frame.items.filter(({ session_id }) => session_id === id) });
  }
  for await (const frame of server.client.follow(id, { after: seq })) {
    assert.equal(frame.items.length, WRITES);
    break;
  }
  assert.equal((await server.large.settled()).open_requests.length, WRITES);
});

Deno.test("streams that catch up on a large log together each get all of it, and then the open requests [long]", async () => {
  const server = await setup();
  const { id } = server.large;
  const { items: [last] } = await server.client.events(id, { order: "desc", limit: 1 });
  await Promise.all([0, 0, 3, 5].map(async (after) => {
    let seq = after;
    for await (const frame of server.client.follow(id, { after })) {
      if (frame.type === "open_requests") return assert.deepEqual([seq, frame.items.length], [last.seq, WRITES]);
      assert.equal(frame.seq, ++seq);
    }
    assert.fail("The stream ended.");
  }));
});

Deno.test("a summary and a cancel read no large value [long]", async () => {
  const server = await setup();
  const session = await server.session([calls(call("write_file", { path: "big.txt", content: "" }))]);
  await session.prompt();
  await using store = await openStoreOf(server);
  await store.write((db) => db.deleteFrom("blob_chunks").where("owner", "=", session.id).execute());

  const { items } = await server.client.inbox({ session_id: session.id, view: "summary" });
  assert.partialDeepStrictEqual(items, [{ tool: "write_file", status: "pending" }]);
  assert.equal((await session.cancel()).status, "cancelled");
});

Deno.test("large arguments, their edit and their diff are each stored once, and come back whole everywhere", async () => {
  const server = await setup();
  const [proposed, edited] = ["proposed", "edited"].map((word) => ({
    path: "new.txt",
    content: `${word} `.repeat(5000),
  }));
  const session = await server.session([calls(call("write_file", proposed)), say("done")]);
  using live = await openStream(server, `${session.path}/events`);
  const [{ id }] = (await session.prompt()).open_requests;
  const answered = await server.client.resolve(id, { ...ALLOW, arguments: edited });
  await live.frame("turn_completed");

  assert.partialDeepStrictEqual(answered, { arguments: proposed, answer: { arguments: edited } });
  assert.ok(answered.detail.diff.includes(proposed.content));
  assert.deepEqual({ ...await server.client.request(id), claimed_at: null, outcome: null }, answered);
  assert.deepEqual((await live.frame("request_closed")).data.request, answered);
  assert.deepEqual((await live.frame("tool_started")).data.arguments, edited);
  assert.partialDeepStrictEqual(await session.calls(), [{ arguments: proposed, edited_arguments: edited }]);
  assert.deepEqual(await session.events(), live.frames.filter(({ id }) => id).map(({ data }) => data));

  await using store = await openStoreOf(server);
  // The list among the blobs is the script.
  const copies =
    sql`select json as text from blob_chunks where id like '%/0' and json not like '[%' union all select body from events
    union all select arguments from calls union all select arguments || detail from requests`;
  const { rows } = await store.read((db) =>
    sql`select count(*) as count from (${copies}) where text like '%proposed proposed%'`.execute(db)
  );
  assert.equal(rows[0].count, 2, "the arguments, and the diff");
});
