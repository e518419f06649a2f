import assert from "node:assert/strict";
import { addMember } from "../support/members.ts";
import { ALLOW, DENY } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";

const sharedServer = shared(() => startServer());

const AS_JSON = { Accept: "application/json" };

/** Each call reads on from the last, and gives each frame as its type and the titles of its requests. */
function poller(caller) {
  let query = "";
  return async () => {
    const told: string[] = [];
    for (let more = true; more;) {
      const { json } = await caller.http("GET", `/v1/inbox/events${query}`, undefined, AS_JSON);
      for (const { type, items, data } of json.items) {
        told.push([type, ...(items ?? [data.request]).map(({ title }) => title)].join(" "));
      }
      query = `?cursor=${json.cursor}`;
      more = json.more;
    }
    return told;
  };
}

Deno.test("a poll of the inbox gives the open requests, and then only what has changed, in pages", async () => {
  await using server = await startServer();
  const { client } = server;
  await client.file({ title: "old" });
  const poll = poller(server);
  assert.deepEqual(await poll(), ["open_requests old"]);
  assert.deepEqual(await poll(), []);
  const expected = [];
  for (let n = 0; n < 26; n++) {
    await client.resolve((await client.file({ title: `${n}` })).id, DENY);
    expected.push(`request_opened ${n}`, `request_closed ${n}`);
  }
  assert.deepEqual(await poll(), expected);
});

Deno.test("a poll starts afresh where events have been deleted with their thread", async () => {
  await using server = await startServer();
  const { client } = server;
  await client.file({ title: "kept" });
  const { session_id } = await client.file({ title: "gone", thread: "t" });
  const poll = poller(server);
  assert.deepEqual(await poll(), ["open_requests kept gone"]);
  await client.deleteSession(session_id);
  assert.deepEqual(await poll(), ["open_requests kept"]);
});

Deno.test("a member's poll tells only of their requests, and starts afresh when their groups change", async () => {
  const server = await sharedServer();
  const [member] = [await addMember(server), await addMember(server, ["late"])];
  const poll = poller(member);
  assert.deepEqual(await poll(), ["open_requests"]);
  await server.client.file({ title: "others", to: ["late"] });
  const { id } = await server.client.file({ title: "own", to: [member.name] });
  await member.client.resolve(id, ALLOW);
  assert.deepEqual(await poll(), ["request_opened own", "request_closed own"]);
  await server.http("PATCH", `/v1/people/${member.name}`, { groups: ["late"] });
  assert.deepEqual(await poll(), ["open_requests others"]);
});

Deno.test("a cursor that is ahead of the inbox gives the open requests, and a malformed one is refused", async () => {
  const server = await sharedServer();
  const get = (query: string) => server.http("GET", `/v1/inbox/events${query}`, undefined, AS_JSON);
  const { cursor } = (await get("")).json;
  assert.equal((await get(`?cursor=${cursor.replace(/^\d+/, "99999")}`)).json.items[0].type, "open_requests");
  assert.match((await get("?cursor=7")).json.detail, /cursor: must be the cursor of an earlier reply/);
});
