import assert from "node:assert/strict";
import { LIMITS } from "../src/contract/mod.ts";
import { Channel } from "../src/store/subscriptions/channel.ts";
import { Streams } from "../src/http/streams/streams.ts";

Deno.test("a stream that closes wakes no other, and gives its place to one that was over the limit", async () => {
  const streams = new Streams({ closing: false, forget() {} });
  const channel = new Channel(() => Promise.resolve([]));
  let looks = 0;
  const feed = () => (looks++, Promise.resolve("idle"));
  const open = () => streams.respond("GET", { channel, [Symbol.dispose]() {} }, () => feed, () => true);
  const readers = [];
  while (readers.length < LIMITS.openStreams) readers.push((await open()).body.getReader());
  const waiting = readers.slice(0, 10);
  for (const reader of waiting) await reader.read().then(() => void reader.read());

  const refused = await open();
  assert.equal(refused.status, 200);
  assert.match(await refused.text(), /limit of \d+ open streams.*\nretry: /);
  const before = looks;
  await waiting[0].cancel();
  readers.push((await open()).body.getReader());
  await new Promise((resolve) => setTimeout(resolve));
  assert.deepEqual([streams.count, before, looks], [LIMITS.openStreams, waiting.length, before]);

  for (const reader of readers) await reader.cancel();
  assert.equal(streams.count, 0);
});
