import assert from "node:assert/strict";
import { exists } from "../support/files.ts";
import { ALLOW, call, calls, DENY, say, shell } from "../support/script.ts";
import { sharedServer } from "../support/shared-server.ts";

const setup = sharedServer(() => ({}));

/** Opens a question. `answerStatus` sends an answer and gives the HTTP status; `result` gives what the model is told. */
async function ask(args) {
  const { server } = await setup();
  const session = await server.session([calls(call("ask_user", args)), say("done")]);
  const [request] = (await session.prompt()).open_requests;
  return {
    request,
    async answerStatus(answer) {
      return (await server.http("POST", `/v1/inbox/${request.id}/resolve`, answer)).status;
    },
    async result() {
      await session.ended();
      return (await session.calls())[0].result;
    },
  };
}

Deno.test("a single question takes an answer in the person's own words", async () => {
  const { request, answerStatus, result } = await ask({
    question: "Colour?",
    options: ["red", { label: "blue", description: "cool" }],
  });
  const options = [{ label: "red", description: null }, { label: "blue", description: "cool" }];
  assert.deepEqual(request.detail.questions, [{
    id: "q0",
    header: null,
    question: "Colour?",
    options,
    allow_text: true,
    multi: false,
  }]);
  for (const wrong of [{}, ALLOW, { answer: " " }, { answer: ["red", "blue"] }, { answers: { q1: "red" } }]) {
    assert.equal(await answerStatus(wrong), 422, JSON.stringify(wrong));
  }
  assert.equal(await answerStatus({ answer: "mauve\0🎨" }), 200);
  assert.deepEqual(JSON.parse(await result()), { answer: "mauve\0🎨" });
});

Deno.test("a group needs every answer, and only offered choices where text is not allowed", async () => {
  const { answerStatus, result } = await ask({
    questions: [{ header: "Size", question: "How big?" }, {
      question: "Toppings?",
      options: ["a", "b"],
      multi: true,
      allow_text: false,
    }],
  });
  for (const wrong of [{ answer: "big" }, { answers: { q0: "big" } }, { answers: { q0: "big", q1: ["a", "c"] } }]) {
    assert.equal(await answerStatus(wrong), 422, JSON.stringify(wrong));
  }
  assert.equal(await answerStatus({ answers: { q0: "big", q1: ["a", "b"] } }), 200);
  assert.deepEqual(JSON.parse(await result()), { answers: { Size: "big", "Toppings?": "a, b" } });
});

Deno.test("a question can be declined", async () => {
  const { answerStatus, result } = await ask({ question: "Why?" });
  assert.equal(await answerStatus(DENY), 200);
  assert.match(await result(), /denied by user/);
});

Deno.test("in an unattended session, a question is told that nobody is there and an approval is denied", async () => {
  const { server } = await setup();
  const script = [
    calls(call("ask_user", { question: "Which?", options: ["first"] }), shell("touch alone")),
    say("done"),
  ];
  const session = await server.session(script, { unattended: ["question", "approval"] });
  assert.equal((await session.prompt()).status, "completed");
  const [question, command] = await session.calls();
  assert.match(question.result, /Nobody is there.*least destructive/);
  assert.equal(command.status, "denied");
  const { items } = await server.client.inbox({ status: "all", session_id: session.id });
  assert.deepEqual(items.map(({ resolved_by }) => resolved_by.kind), ["rule", "rule"]);
});

Deno.test("a session that becomes unattended has its pending requests of those kinds answered by rule", async () => {
  const { server } = await setup();
  const session = await server.session([
    calls(call("ask_user", { question: "Which?" }), shell("touch ran")),
    say("ok"),
  ]);
  assert.equal((await session.prompt()).open_requests.length, 2);

  const partly = await server.client.updateSession(session.id, { unattended: ["question"] });
  assert.deepEqual(partly.open_requests.map(({ kind }) => kind), ["approval"]);

  await server.client.updateSession(session.id, { unattended: ["question", "approval"] });
  assert.equal((await session.ended()).reply, "ok");
  assert.deepEqual((await session.calls()).map(({ status }) => status), ["succeeded", "denied"]);
  assert.ok(!exists(server.workspace, "ran"));
});
