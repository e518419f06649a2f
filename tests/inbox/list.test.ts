import assert from "node:assert/strict";
import { call, calls, say, shell } from "../support/script.ts";
import { sharedServer } from "../support/shared-server.ts";

const setup = sharedServer(() => ({}));

/** An inbox that holds only an approval and a question from each of two sessions. */
async function fourRequests() {
  const { server } = await setup();
  for (const { id } of (await server.client.sessions()).items) await server.client.deleteSession(id);
  const script = [calls(shell("true"), call("ask_user", { question: "Q?" })), say("done")];
  const [one, two] = [await server.session(script, { title: "One" }), await server.session(script)];
  const opened = [...(await one.prompt()).open_requests, ...(await two.prompt()).open_requests];
  const list = (query = "", etag?) =>
    server.http("GET", `/v1/inbox?${query}`, undefined, etag ? { "If-None-Match": etag } : {});
  const etagOf = async (query = "") => (await list(query)).headers.get("etag");
  return { server, one, two, opened, list, etagOf };
}

Deno.test("the inbox lists open requests oldest first, and filters by kind and session", async () => {
  const { two, opened, list } = await fourRequests();
  assert.deepEqual((await list()).json, { items: opened, next_cursor: null });
  assert.deepEqual((await list(`kind=question&session_id=${two.id}`)).json.items, [opened[3]]);
});

Deno.test("the inbox is paged by cursor", async () => {
  const { opened, list } = await fourRequests();
  const page = (await list("limit=3&order=desc")).json;
  assert.deepEqual(
    [...page.items, ...(await list(`order=desc&cursor=${page.next_cursor}`)).json.items],
    opened.toReversed(),
  );
});

Deno.test("requests of any status are paged in order within a kind or a session", async () => {
  const { server, two, opened, list } = await fourRequests();
  await server.client.resolve(opened[2].id, { decision: "deny" });
  const oneByOne = async (query) => {
    const ids = [];
    for (let cursor = ""; cursor !== null;) {
      const { items, next_cursor } = (await list(`status=all&limit=1&${query}${cursor && `&cursor=${cursor}`}`)).json;
      ids.push(...items.map(({ id }) => opened.findIndex((it) => it.id === id)));
      cursor = next_cursor;
    }
    return ids;
  };
  assert.deepEqual(await oneByOne("kind=approval"), [0, 2]);
  assert.deepEqual(await oneByOne("kind=approval&order=desc"), [2, 0]);
  assert.deepEqual(await oneByOne(`session_id=${two.id}`), [2, 3]);
  assert.deepEqual(await oneByOne(`session_id=${two.id}&kind=question`), [3]);
});

Deno.test("the summary view leaves out arguments and detail", async () => {
  const { opened, list } = await fourRequests();
  const { arguments: _, detail: __, ...summary } = opened[0];
  assert.deepEqual((await list("view=summary")).json.items[0], summary);
});

Deno.test("the ETag covers the whole filtered list, and a long poll returns when that list changes", async () => {
  const { server, one, opened, list, etagOf } = await fourRequests();
  const whole = await etagOf("limit=1");
  const ofOne = await etagOf(`session_id=${one.id}`);
  const approvals = await etagOf("kind=approval");
  assert.equal((await list("limit=1&wait=0.05", whole)).status, 304);
  const held = list("limit=1&wait=60", whole);
  await server.client.resolve(opened[3].id, { answer: "a" });
  assert.equal((await held).status, 200);
  assert.equal((await list(`session_id=${one.id}`, ofOne)).status, 304);
  assert.equal((await list("kind=approval", approvals)).status, 304);
});

Deno.test("a long poll of the inbox returns when a session's title changes", async () => {
  const { server, one, list, etagOf } = await fourRequests();
  const poll = list("status=all&wait=60", await etagOf("status=all"));
  await server.client.updateSession(one.id, { title: "Uno" });
  assert.equal((await poll).status, 200);
});

Deno.test("a long poll of the inbox returns when a session is deleted, and its requests are gone", async () => {
  const { server, one, opened, list, etagOf } = await fourRequests();
  const poll = list("status=all&wait=60", await etagOf("status=all"));
  await server.client.deleteSession(one.id);
  assert.equal((await poll).status, 200);
  assert.deepEqual((await list("status=all")).json.items.map(({ id }) => id), [opened[2].id, opened[3].id]);
});
