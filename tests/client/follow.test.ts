import assert from "node:assert/strict";
import { follow } from "../../src/client/follow.ts";
import { mockReceiver } from "../support/receiver.ts";

Deno.test("a stream that is dropped after its first frame is opened again after growing pauses", async () => {
  await using server = mockReceiver();
  server.reply = () => new Response('data: {"type":"open_requests","items":[]}\n\n');
  const times: number[] = [];
  for await (
    const _ of follow(
      { url: server.url, token: "token", fetch: (it) => fetch(it) },
      "/v1/stream",
      {},
      () => Promise.resolve([]),
    )
  ) {
    if (times.push(performance.now()) === 4) break;
  }
  assert.ok(times[3] - times[2] >= 300, `${times[3] - times[2]} ms`);
});
