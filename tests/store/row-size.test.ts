import assert from "node:assert/strict";
import { join } from "node:path";
import { sql } from "kysely";
import { LIMITS } from "../../src/contract/mod.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { tablesWithLongRows } from "../support/row-sizes.ts";
import { ALLOW, call, calls, say } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { openStore } from "../support/store.ts";

/** Text of which a character takes three bytes or six when it is stored, and a row holds neither way. */
const long = (word: string, chars = 30_000) => `${word}€\u0001€€€€€€€€`.repeat(chars).slice(0, chars);

async function useLargeSession(server) {
  const [proposed, edited] = ["proposed", "edited"].map((word) => ({ path: "new.txt", content: long(word, 200_000) }));
  const reply = long("reply", 600_000);
  const tools = [{ name: "own", description: "d", parameters: { type: "object", description: long("schema") } }];
  const script = [{ reasoning: long("thought"), ...calls(call("write_file", proposed)) }, say(reply)];
  const session = await server.session(script, { instructions: long("instructions"), tools });
  const [prompt, steering] = [long("prompt", 600_000), long("steering")];
  const images = [{ media_type: "image/png", data: "QUJD".repeat(200_000) }];
  const turn = await server.client.prompt(session.id, { prompt, images }, { wait: 60 });
  await server.client.prompt(session.id, { prompt: steering, steer: true });
  const [request] = turn.open_requests;
  assert.deepEqual(request.arguments, proposed);
  await server.client.resolve(request.id, { ...ALLOW, arguments: edited });
  assert.partialDeepStrictEqual(await session.ended(turn.id), { status: "completed", prompt, reply });

  assert.deepEqual((await session.messages()).map(({ text }) => text), [prompt, "", steering, reply]);
  assert.partialDeepStrictEqual(await session.calls(), [{ arguments: proposed, edited_arguments: edited }]);
  assert.equal((await session.events()).at(-1).data.reply, reply);
  assert.ok((await server.http("GET", `${session.path}/preamble`)).json.system.includes(long("instructions")));
  assert.equal((await server.http("GET", `${session.path}/turns/${turn.id}/images/0`)).text, "ABC".repeat(200_000));
  return session.id;
}

async function useLargeRequest(server) {
  const { client } = server;
  const filed = {
    title: long("title", LIMITS.titleChars),
    body: long("body"),
    arguments: Object.fromEntries(Array.from({ length: 5000 }, (_, at) => [`field ${at}`, "€€€€"])),
    detail: { command: long("command") },
    metadata: { note: long("note", 10_000) },
  };
  const { id, session_id } = await client.file(filed);
  const answer = { ...ALLOW, reason: long("reason") };
  await client.resolve(id, answer);
  const outcome = { status: "succeeded", result: long("result", 20_000) };
  await server.http("POST", `/v1/inbox/${id}/claim`, { claimant: "a" });
  await server.http("POST", `/v1/inbox/${id}/outcome`, { claimant: "a", ...outcome });
  const request = await client.request(id);
  assert.partialDeepStrictEqual(request, { ...filed, answer, outcome });
  assert.deepEqual((await client.events(session_id, { order: "desc", limit: 1 })).items[0].data.request, request);
  return session_id;
}

for (const [database, test] of [["a file", Deno.test], ["PostgreSQL", testOnPostgres]] as const) {
  test(`large things of every kind come back whole from rows of 64 KB, and go with their session (${database}) [long]`, async () => {
    await using postgres = database === "PostgreSQL" ? await startPostgres() : null;
    await using server = await startServer(postgres ? { args: ["--db", postgres.url()] } : {});
    const url = postgres?.url() ?? `file:${join(server.home, "holdpoint.db")}`;
    const ids = [await useLargeSession(server), await useLargeRequest(server)];
    const tools = Array.from({ length: LIMITS.tokenTools }, (_, at) => long(`${at}`, LIMITS.nameChars));
    const token = await server.client.createToken({ name: "worker", scope: "service", tools });
    assert.partialDeepStrictEqual((await server.http("GET", "/v1/tokens")).json.items, [{ tools }]);
    assert.deepEqual(await tablesWithLongRows(url), []);

    await server.http("DELETE", `/v1/tokens/${token.id}`);
    for (const id of ids) await server.client.deleteSession(id);
    await using store = await openStore(url);
    for (const table of ["blobs", "blob_chunks"] as const) {
      assert.deepEqual(await store.read((db) => db.selectFrom(table).select("id").execute()), []);
    }
  });
}

Deno.test("a plain hold takes 2.5 KB of disk at most [long]", async () => {
  await using server = await startServer();
  await using store = await openStore(`file:${join(server.home, "holdpoint.db")}`);
  const size = sql`select page_count * page_size as bytes from pragma_page_count, pragma_page_size`;
  const bytes = async () => (await store.read((db) => size.execute(db))).rows[0].bytes;
  const hold = async () => server.client.resolve((await server.client.file({ title: "Ship it?" })).id, ALLOW);
  const before = await bytes();
  for (let round = 0; round < 25; round++) await Promise.all(Array.from({ length: 30 }, hold));
  const each = (await bytes() - before) / 750;
  assert.ok(each > 0 && each <= 2500, `${each} bytes`);
});
