import assert from "node:assert/strict";
import { LIMITS } from "../../src/contract/mod.ts";
import { readReview } from "../../src/policy/reviewer.ts";
import { fakeModel, httpError, NEVER, sse } from "../support/fake-model.ts";
import { exists } from "../support/files.ts";
import { ALLOW, call, calls, say, shell } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { sharedServer } from "../support/shared-server.ts";
import { until } from "../support/wait.ts";

const setup = sharedServer((model) => ({ config: model.config(), files: { "notes.txt": "planted in a file" } }));

const AUTO = { approval_mode: "auto-approve" };
const verdict = (verdict: string) => say(JSON.stringify({ verdict, reason: `Because of ${verdict}.` }));

Deno.test("a reviewer's reply counts as a verdict only if it holds nothing else", () => {
  const allow = '{"verdict": "Allow", "reason": "r"}';
  for (const reply of [allow, `\`\`\`json\n${allow}\n\`\`\``, `<think>hm</think>\n${allow}`]) {
    assert.deepEqual(readReview(reply), { verdict: "allow", reason: "r" });
  }
  for (const reply of ["", "allow", `It says ${allow}, which I distrust.`, allow + allow, '{"verdict": "yes"}']) {
    assert.equal(readReview(reply).verdict, "unsure", reply);
  }
});

Deno.test("the reviewer sees only the user's messages and the call, and its allow runs the call", async () => {
  const { server, model } = await setup();
  const write = call("write_file", { path: "notes.txt", content: "new" });
  model.replies.push(say("first"), calls(call("read_file", { path: "notes.txt" })));
  model.replies.push({ text: "the agent's prose", ...calls(write) }, verdict("allow"));
  const session = await server.session(undefined, AUTO);
  await session.prompt("keep it short");
  const turn = await session.prompt("rewrite the notes");
  const { body } = model.requests[3];
  assert.equal(body.tools, undefined);
  assert.doesNotMatch(JSON.stringify(body), /planted|prose/);
  const brief = JSON.parse(body.messages[1].content);
  assert.deepEqual(brief.user_messages, ["keep it short", "rewrite the notes"]);
  assert.deepEqual(brief.call.arguments, write.arguments);
  const { status, decisions: [{ by, reason }] } = (await session.calls())[1];
  assert.deepEqual({ status, by, reason }, {
    status: "succeeded",
    by: { kind: "rule", name: "reviewer" },
    reason: "Because of allow.",
  });
  assert.equal(turn.usage.output, 40);
});

Deno.test("a call that the reviewer refuses is denied", async () => {
  const { server, model } = await setup();
  model.replies.push(calls(shell("touch refused")), verdict("refuse"));
  const session = await server.session(undefined, AUTO);
  await session.prompt();
  const [{ status, result }] = await session.calls();
  assert.deepEqual({ status, result }, {
    status: "denied",
    result: "Not run: the reviewer refused it. Because of refuse.",
  });
});

Deno.test("a call goes to a person if the reviewer is unsure, unreadable or failing", async () => {
  const { server, model } = await setup();
  const replies = [[verdict("unsure"), /of unsure/], [say("Sure!"), /not be read/], [httpError(500, "down"), /down/]];
  for (const [reply, reason] of replies) {
    model.replies.push(calls(shell("touch doubted")), reply);
    assert.match((await (await server.session(undefined, AUTO)).prompt()).open_requests[0].reason!, reason as RegExp);
  }
  assert.ok(!exists(server.workspace, "doubted"));
});

Deno.test("the reviewer is not asked about a protected file, or a call too large to show it", async () => {
  const { server, model } = await setup();

  const put = (path: string, content: string) => call("write_file", { path, content });
  model.replies.push(calls(put("AGENTS.md", "x"), put("big", "x".repeat(LIMITS.reviewChars))));
  assert.equal((await (await server.session(undefined, AUTO)).prompt()).open_requests.length, 2);
  assert.equal(model.requests.length, 1);
});

Deno.test("a scripted session has no reviewer unless reviewer_model is set", async () => {
  const { server, model } = await setup();
  const scripted = await server.session([calls(shell("true")), say("the end")], AUTO);
  assert.match((await scripted.prompt()).open_requests[0].reason!, /Set reviewer_model/);
  assert.equal((await scripted.answer(ALLOW)).reply, "the end");
  assert.equal(model.requests.length, 0);
});

Deno.test("a turn can be cancelled while the reviewer is being asked", async () => {
  const { server, model } = await setup();
  model.replies.push(calls(shell("touch cancelled")), () => sse(NEVER));
  const session = await server.session(undefined, AUTO);
  await session.send();
  await until("the reviewer is asked", () => model.replies.length === 0);
  assert.equal((await session.cancel()).status, "cancelled");
  assert.deepEqual(await session.events("request_opened"), []);
});

Deno.test("the reviewer's allow lapses when the session leaves auto-approve", async () => {
  const { server, model } = await setup();
  model.replies.push(calls(call("ask_user", { question: "?" }), shell("touch lapsed")), verdict("allow"));
  const session = await server.session(undefined, AUTO);
  await session.prompt();
  await server.http("PATCH", session.path, { approval_mode: "ask" });
  assert.equal((await session.answer({ answer: "a" })).open_requests[0].kind, "approval");
  assert.ok(!exists(server.workspace, "lapsed"));
});

Deno.test("reviewer_model reviews in place of the session's model, and uses up none of a script", async () => {
  using model = fakeModel();
  await using server = await startServer({ config: `reviewer_model = "fake/judge"\n${model.config()}` });
  model.replies.push(verdict("allow"));
  const session = await server.session([calls(shell("true")), say("the end")], AUTO);
  assert.equal((await session.prompt()).reply, "the end");
  assert.equal(model.requests.at(-1)!.body.model, "judge");
  assert.equal(JSON.parse((await session.calls())[0].result!).approval, "approved by the reviewer");
});
