import assert from "node:assert/strict";
import { Client, persistently } from "../../src/client/mod.ts";

Deno.test("a reply that is cut short is tried again under the same key, whatever its status", async () => {
  const cut = (status) =>
    new Response(new ReadableStream({ pull: (stream) => stream.error(new Error("reset")) }), { status });
  const replies = [
    cut(200),
    cut(409),
    new Response("<h1>Bad Gateway</h1>", { status: 502 }),
    Response.json({ code: "already_closed" }, { status: 409 }),
  ];
  const keys = [];
  const fetch = (request) => (keys.push(request.headers.get("idempotency-key")), replies.shift());
  const client = new Client({ url: "http://127.0.0.1", token: "t", fetch });
  await assert.rejects(persistently((once) => client.resolve("req_1", { decision: "allow" }, once)), {
    code: "already_closed",
  });
  assert.deepEqual(keys, Array(4).fill(keys[0]));
});

Deno.test("a client with no url, as from a variable that is not set, says what it lacks", () => {
  assert.throws(() => new Client({ url: undefined, token: "t" }), /needs the option url/);
});
