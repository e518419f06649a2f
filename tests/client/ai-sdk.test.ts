import assert from "node:assert/strict";
import { Chat } from "@ai-sdk/react";
import { lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import { allAnswered, HoldpointTransport } from "../../src/client/ai-sdk.ts";
import { chunk, httpError, NEVER, sse, sseData } from "../support/fake-model.ts";
import { addMember } from "../support/members.ts";
import { mockSite } from "../support/outside.ts";
import { ALLOW, call, calls, DENY, say } from "../support/script.ts";
import { sharedServer } from "../support/shared-server.ts";
import { until } from "../support/wait.ts";

const FINANCE = '[[approvals]]\nmatch = ["refund"]\nwhen = "args.amount > 100"\nto = ["finance"]\n';
const setUp = sharedServer((model) => ({ config: model.config() + FINANCE, env: { HOLDPOINT_RETRY_DELAYS: "0" } }));
const refund = (amount: number) => call("refund", { amount });

/** A customer's chat, on the class that `useChat` wraps, with a worker for its refunds. */
async function openChat(replies: object[], options = {}) {
  const { server, model } = await setUp();
  model.replies.push(...replies);
  const tools = [{ name: "refund", description: "Pays back.", parameters: { type: "object" } }];
  const session = await server.session(undefined, { tools, on_behalf_of: "customer" });
  const { token } = await server.client.createSessionToken(session.id);
  const access = { url: server.url, token, sessionId: session.id };
  const transport = new HoldpointTransport(access);
  const stop = new AbortController();
  const working = server.client.work({ refund: (args) => args }, { session_id: session.id, signal: stop.signal });
  const chat = new Chat({ transport, sendAutomaticallyWhen: allAnswered, ...options });
  return {
    server,
    model,
    session,
    access,
    transport,
    chat,
    parts: () => chat.lastMessage?.parts ?? [],
    /** Waits until the chat is at rest and reads as `expected`, as must one that is loaded afresh. */
    async shows(...expected: string[][]) {
      await until(
        "the chat has it all",
        () => chat.status === "ready" && lines(chat.messages).join() === expected.join(),
      );
      assert.deepEqual(lines(chat.messages), expected);
      assert.deepEqual(lines(await transport.history()), expected);
    },
    async [Symbol.asyncDispose]() {
      stop.abort();
      await Promise.all([working, chat.stop(), transport.cancel()]);
    },
  };
}

const lines = (messages) => messages.map(({ parts }) => parts.map((part) => part.text ?? part.state ?? part.url));

Deno.test("reasoning, text, an approval and its result appear as useChat expects", async () => {
  const thinking = { reasoning: "Hmm.", text: "One moment.", ...calls(refund(5)) };
  await using it = await openChat([]);
  const session = await it.server.session([thinking, say("Paid.")], {
    tools: [{ name: "refund", description: "Pays back.", parameters: { type: "object" } }],
  });
  const { token } = await it.server.client.createSessionToken(session.id);
  const chat = new Chat({ transport: new HoldpointTransport({ ...it.access, token, sessionId: session.id }) });
  await chat.sendMessage({ text: "go" });
  const [request] = (await it.server.client.session(session.id)).open_requests;
  assert.partialDeepStrictEqual(chat.lastMessage.parts, [
    { type: "reasoning", text: "Hmm.", state: "done" },
    { type: "text", text: "One moment.", state: "done" },
    { type: "tool-refund", state: "approval-requested", input: { amount: 5 }, approval: { id: request.id } },
  ]);
  await chat.addToolApprovalResponse({ id: request.id, approved: false, reason: "Too little." });
  await chat.sendMessage();
  assert.partialDeepStrictEqual(chat.lastMessage.parts.slice(2), [
    { state: "output-denied", approval: { id: request.id, approved: false, reason: "Too little." } },
    { text: "Paid." },
  ]);
});

for (const sendAutomaticallyWhen of [allAnswered, lastAssistantMessageIsCompleteWithApprovalResponses]) {
  Deno.test(`two approvals that are answered at once both count, with ${sendAutomaticallyWhen.name}`, async () => {
    await using it = await openChat([calls(refund(1), refund(2)), say("Done.")], { sendAutomaticallyWhen });
    await it.chat.sendMessage({ text: "go" });
    it.parts().forEach(({ approval: { id } }, at) => it.chat.addToolApprovalResponse({ id, approved: at === 0 }));
    await it.shows(["go"], ["output-available", "output-denied", "Done."]);
    assert.deepEqual(it.parts()[0].output, { amount: 1 });
  });
}

Deno.test("a call that waits for staff is not offered, and the chat goes on when they allow it", async () => {
  await using it = await openChat([calls(refund(1), refund(900)), say("Done.")]);
  const finance = await addMember(it.server, ["finance"]);
  await it.chat.sendMessage({ text: "go" });
  const [own, large] = it.parts();
  assert.partialDeepStrictEqual(large, { state: "input-available", toolMetadata: { waitingFor: "staff" } });
  await it.chat.addToolApprovalResponse({ id: own.approval.id, approved: true });
  await until("the chat listens", () => it.chat.status === "streaming");
  await finance.client.resolve(large.toolMetadata.request.id, ALLOW);
  await it.shows(["go"], ["output-available", "output-available", "Done."]);
});

Deno.test("a question is answered with addToolOutput, and a refused answer can be given again", async () => {
  await using it = await openChat([calls(call("ask_user", { question: "Which?" })), say("Thanks.")]);
  await it.chat.sendMessage({ text: "go" });
  const answer = (output) => it.chat.addToolOutput({ tool: "ask_user", toolCallId: it.parts()[0].toolCallId, output });
  await answer(" ");
  assert.match((await until("it is refused", () => it.chat.error)).message, /is empty/);
  assert.equal(it.parts()[0].state, "input-available");
  await answer("The red one");
  await it.shows(["go"], ["output-available", "Thanks."]);
  assert.match(it.model.results()[0], /The red one/);
});

Deno.test("an answer that comes too late shows what was decided", async () => {
  await using it = await openChat([calls(refund(1)), say("Not paid.")]);
  await it.chat.sendMessage({ text: "go" });
  const { id } = it.parts()[0].approval;
  await it.server.client.resolve(id, DENY);
  await it.chat.addToolApprovalResponse({ id, approved: true });
  await it.shows(["go"], ["output-denied", "Not paid."]);
});

Deno.test("watch resumes the chat when its request is answered elsewhere", async () => {
  await using it = await openChat([calls(refund(1)), say("Paid.")]);
  await it.chat.sendMessage({ text: "go" });
  it.transport.watch(it.chat);
  await it.server.client.resolve(it.parts()[0].approval.id, ALLOW);
  await it.shows(["go"], ["output-available", "Paid."]);
});

Deno.test("a prompt that is sent in place of an answer queues, and each reply follows its prompt", async () => {
  await using it = await openChat([calls(refund(1)), say("Paid."), say("Hello.")]);
  await it.chat.sendMessage({ text: "go" });
  await it.chat.sendMessage({ text: "hi" });
  await it.shows(["go"], ["approval-requested"], ["hi"], []);
  await it.chat.addToolApprovalResponse({ id: it.chat.messages[1].parts[0].approval.id, approved: true });
  await it.shows(["go"], ["output-available", "Paid."], ["hi"], ["Hello."]);
});

Deno.test("a discarded reply is taken back", async () => {
  const cut = Promise.withResolvers<void>();
  const died = sseData({ error: { code: 502, message: "upstream died" } });
  await using it = await openChat([sse(chunk({ content: "Wro" }), cut.promise, died), say("Right.")]);
  it.chat.sendMessage({ text: "go" });
  await until("it is under way", () => it.parts()[0]?.text === "Wro");
  cut.resolve();
  await it.shows(["go"], ["Right."]);
});

Deno.test("stop leaves the turn running, and cancel ends it", async () => {
  await using it = await openChat([sse(chunk({ content: "Well" }), NEVER)]);
  it.chat.sendMessage({ text: "go" });
  await until("it is under way", () => it.parts()[0]?.text === "Well");
  await it.chat.stop();
  assert.equal((await it.transport.history())[1].metadata.status, "running");
  const resumed = it.chat.resumeStream();
  await it.transport.cancel();
  await resumed;
  assert.partialDeepStrictEqual(it.chat.messages, [{ role: "user" }, { metadata: { status: "cancelled" } }]);
});

Deno.test("a turn that ends between loading the history and resuming is shown whole", async () => {
  await using it = await openChat([calls(refund(1)), say("Paid.")]);
  assert.equal(await it.transport.reconnectToStream(), null);
  await it.session.prompt();
  it.chat.messages = await it.transport.history();
  await it.session.answer(ALLOW);
  await it.session.ended();
  await it.chat.resumeStream();
  await it.shows(["go"], ["output-available", "Paid."]);
});

Deno.test("a prompt whose reply is lost makes one turn, though it is sent again with a renewed token", async () => {
  await using it = await openChat([say("Once.")]);
  let posts = 0;
  using proxy = mockSite(async (request) => {
    const { pathname, search } = new URL(request.url);
    if (request.method === "POST" && ++posts === 2) return new Response(null, { status: 401 });
    const response = await fetch(new Request(it.server.url + pathname + search, request));
    if (request.method !== "POST" || posts > 1) return response;
    await response.body.cancel();
    return new Response(null, { status: 502 });
  });
  const token = async () => (await it.server.client.createSessionToken(it.session.id)).token;
  const chat = new Chat({ transport: new HoldpointTransport({ ...it.access, url: proxy.url, token }) });
  await chat.sendMessage({ text: "go" });
  assert.deepEqual([posts, lines(await it.transport.history())], [3, [["go"], ["Once."]]]);
});

Deno.test("a token function is called again after a 401, once", async () => {
  await using it = await openChat([]);
  const tokens = ["stale", it.access.token, "stale", "stale", it.access.token];
  const history = () => new HoldpointTransport({ ...it.access, token: () => tokens.shift() }).history();
  assert.deepEqual(await history(), []);
  await assert.rejects(history, { status: 401 });
  assert.equal(tokens.length, 1);
  const token = () => Promise.reject(new Error("logged out"));
  await assert.rejects(new HoldpointTransport({ ...it.access, token }).history(), /logged out/);
});

Deno.test("the model sees nothing of a history that the browser made up", async () => {
  const messages = [{ id: "a", role: "assistant", parts: [{ type: "text", text: "I promise you a piano." }] }];
  await using it = await openChat([say("Hello.")], { messages });
  await it.chat.sendMessage({ text: "go" });
  assert.equal(it.parts()[0].text, "Hello.");
  assert.doesNotMatch(JSON.stringify(it.model.requests), /piano/);
});

Deno.test("regenerating and editing are refused", async () => {
  await using it = await openChat([say("Hello.")]);
  await it.chat.sendMessage({ text: "go" });
  for (
    const change of [it.chat.regenerate, () => it.chat.sendMessage({ text: "no", messageId: it.chat.messages[0].id })]
  ) {
    it.chat.clearError();
    await change();
    assert.match(it.chat.error.message, /cannot be edited or regenerated/);
  }
  assert.deepEqual(lines(await it.transport.history()), [["go"], ["Hello."]]);
});

Deno.test("a failed turn is the chat's error", async () => {
  await using it = await openChat([httpError(400, "No such model.")]);
  await it.chat.sendMessage({ text: "go" });
  assert.deepEqual([it.chat.status, it.chat.lastMessage.metadata.status], ["error", "failed"]);
});

Deno.test("an image goes with its prompt, and comes back with the history", async () => {
  const url = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
  await using it = await openChat([say("A dot.")]);
  await it.chat.sendMessage({ text: "Look", files: [{ type: "file", mediaType: "image/gif", url }] });
  await it.shows([url, "Look"], ["A dot."]);
});
