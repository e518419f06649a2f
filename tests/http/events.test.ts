import assert from "node:assert/strict";
import { chunk, sse } from "../support/fake-model.ts";
import { ALLOW, calls, say, shell } from "../support/script.ts";
import { TOKEN } from "../support/server.ts";
import { sharedServer } from "../support/shared-server.ts";
import { openStream } from "../support/stream.ts";
import { until } from "../support/wait.ts";

const setup = sharedServer();

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, at) => from + at);
const AS_JSON = { Accept: "application/json" };
const SCRIPT = [{ text: "first", reasoning: "hm", ...calls(shell("echo hi")) }, say("second"), say("third")];

Deno.test("a turn's events are streamed in order, numbered and unbuffered", async () => {
  const { server } = await setup();
  const session = await server.session(SCRIPT);
  using stream = await openStream(server, `${session.path}/events`);
  await session.prompt();
  await session.answer(ALLOW);
  await stream.frame("turn_completed");
  assert.equal(
    stream.frames.map(({ event }) => event).join(" "),
    "open_requests turn_queued turn_started reasoning_delta text_delta message_completed request_opened " +
      "request_closed tool_started tool_output tool_completed request_updated text_delta message_completed " +
      "turn_completed",
  );
  assert.deepEqual(stream.frames.slice(1).map(({ data }) => data), await session.events());
  assert.deepEqual(stream.frames.map(({ id }) => id), [undefined, ...range(1, 14).map(String)]);
  assert.equal(stream.response.headers.get("x-accel-buffering"), "no");
  assert.match(stream.response.headers.get("cache-control"), /no-transform/);
});

Deno.test("after a restart a stream resumes from Last-Event-ID, which overrides ?after", async () => {
  const { server } = await setup();
  await server.expectKills();
  const session = await server.session(SCRIPT);
  await session.prompt();
  await server.restart();
  using stream = await openStream(server, `${session.path}/events?after=1`, { "Last-Event-ID": "3" });
  assert.equal((await stream.frame("open_requests")).items.length, 1);
  assert.deepEqual(stream.ids(), [4, 5, 6]);
  await session.answer(ALLOW);
  assert.deepEqual(stream.ids(), range(4, (await stream.frame("turn_completed")).seq));
});

Deno.test("a cursor past the end resets the stream, which starts again from the first event", async () => {
  const { server } = await setup();
  const session = await server.session([say("hi")]);
  await session.prompt();
  using stream = await openStream(server, `${session.path}/events?after=99&named=false`);
  await stream.frame("open_requests");
  assert.deepEqual(stream.frames[0].data, { type: "reset" });
  assert.deepEqual(stream.ids(), range(1, 5));
  assert.doesNotMatch(stream.raw, /^event:/m);
  const page = await server.client.events(session.id, { after: 99 });
  assert.equal(page.reset, true);
  assert.equal(page.items.length, 5);
});

Deno.test("a malformed cursor is a 400", async () => {
  const { server } = await setup();
  const session = await server.session([say("hi")]);
  for (const cursor of ["abc", "-1", "1.5"]) {
    assert.equal(
      (await server.http("GET", `${session.path}/events`, undefined, { "Last-Event-ID": cursor })).status,
      400,
    );
  }
});

Deno.test("the stream of an unknown session is a 404", async () => {
  const { server } = await setup();
  assert.equal((await server.http("GET", "/v1/sessions/ses_0/events")).status, 404);
});

Deno.test("a stream opened at the history's resume_after misses and repeats nothing, even in mid-reply", async () => {
  const { server, model } = await setup();
  const rest = Promise.withResolvers();
  model.replies.push(sse(chunk({ content: "be" }), rest.promise, chunk({ content: "gun" }, "stop")));
  const session = await server.session();
  await session.send();
  await session.event("text_delta");
  const { items, resume_after } = await server.client.messages(session.id);
  using stream = await openStream(server, `${session.path}/events?after=${resume_after}`);
  rest.resolve();
  await stream.frame("turn_completed");
  assert.equal(items.length, 1);
  assert.equal(
    stream.frames.flatMap(({ event, data }) => event === "text_delta" ? data.data.text : []).join(""),
    "begun",
  );
});

Deno.test("readers that join at any moment of a long reply all get every event once", async () => {
  const { server, model } = await setup();
  const words = range(1, 300).map((at) => `${at} `.repeat(500));
  const pause = () => ({ then: (go) => setTimeout(go, 1) });
  model.replies.push(sse(...words.flatMap((content) => [chunk({ content }), pause()]), chunk({}, "stop")));
  const session = await server.session();
  await session.send();
  using streams = new DisposableStack();
  const readers = [];
  while (readers.length < 12) readers.push(streams.use(await openStream(server, `${session.path}/events`)));
  for (const reader of readers) {
    const { seq } = await reader.frame("turn_completed");
    assert.deepEqual(reader.ids(), range(1, seq));
    assert.ok(
      reader.frames.flatMap(({ event, data }) => event === "text_delta" ? data.data.text : []).join("") ===
        words.join(""),
    );
  }
});

Deno.test("polling by cursor works through a proxy that buffers bodies", async () => {
  const { server } = await setup();
  await using proxy = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { pathname, search } = new URL(request.url);
    return new Response(await (await fetch(server.url + pathname + search, { headers: request.headers })).bytes());
  });
  const session = await server.session([say("hi")]);
  const seen = [];
  const polling = until("the turn is seen to end", async () => {
    const url = `http://127.0.0.1:${proxy.addr.port}${session.path}/events?wait=60&after=${seen.at(-1)?.seq ?? 0}`;
    seen.push(
      ...(await (await fetch(url, { headers: { ...AS_JSON, Authorization: `Bearer ${TOKEN}` } })).json()).items,
    );
    return seen.at(-1).type === "turn_completed";
  });
  await session.send();
  await polling;
  assert.deepEqual(seen, await session.events());
});

Deno.test("the inbox stream covers all sessions, and has no ids", async () => {
  const { server } = await setup();
  for (const { id } of (await server.client.sessions()).items) await server.client.deleteSession(id);
  const [early, late] = [await server.session(SCRIPT), await server.session(SCRIPT)];
  const [first] = (await early.prompt()).open_requests;
  using inbox = await openStream(server, "/v1/inbox/events");

  assert.deepEqual((await inbox.frame("open_requests")).items, [first]);
  const [second] = (await late.prompt()).open_requests;
  assert.deepEqual((await inbox.frame("request_opened")).data.request, second);
  await server.client.deleteSession(early.id);
  assert.equal((await inbox.frame("request_closed")).data.request.status, "cancelled");
  assert.deepEqual(inbox.ids(), []);
});

Deno.test("deleting a session cancels its turn and ends its stream", async () => {
  const { server } = await setup();
  const session = await server.session(SCRIPT);
  await session.prompt();
  using own = await openStream(server, `${session.path}/events`);
  await own.frame("open_requests");
  await server.client.deleteSession(session.id);
  await until("the stream ends", () => own.ended);
  assert.equal(own.frames.at(-1).event, "turn_cancelled");
});

Deno.test("a native EventSource with a login cookie resumes across a restart", async () => {
  const { server } = await setup();
  await server.expectKills();
  const cookie = (await server.http("POST", "/v1/login", { token: TOKEN })).headers.get("set-cookie").split(";")[0];
  const session = await server.session(SCRIPT);
  // Deno's EventSource has no cookie jar, so it is handed the cookie that a browser would send.
  const source = new EventSource(`${server.url}${session.path}/events?named=false`, { headers: { cookie } });
  const seen = [];
  source.onmessage = ({ data }) => seen.push(JSON.parse(data));
  await session.prompt();
  await until("the request is seen", () => seen.some(({ type }) => type === "request_opened"));
  await server.stop("SIGTERM");
  await server.start();
  await session.answer(ALLOW);
  await until("the end is seen", () => seen.some(({ type }) => type === "turn_completed"));
  source.close();
  assert.deepEqual(seen.filter(({ seq }) => seq), await session.events());
  assert.ok(!server.stderr.includes(TOKEN));
});
