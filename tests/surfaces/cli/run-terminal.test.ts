import assert from "node:assert/strict";
import { chunk, fakeModel, NEVER, sse, sseData } from "../../support/fake-model.ts";
import { exists } from "../../support/files.ts";
import { call, calls, say } from "../../support/script.ts";
import { Computer, CTRL_C, CTRL_D, terminalTest } from "../../support/terminal.ts";
import { until } from "../../support/wait.ts";

const write = (path: string, content = "hi\n") => call("write_file", { path, content });
const ask = (question: object) => calls(call("ask_user", question));

terminalTest("closing the terminal when no card is open cancels the run", async () => {
  using model = fakeModel([() => sse(NEVER)]);
  using computer = new Computer({ "config.toml": model.config() });
  await using run = computer.terminal(["run", "go"]);
  await run.says("Waiting for the model");
  await run.kill("SIGKILL");
  await until("the record is written", () => exists(computer.record(run).path, "summary.json"));
  assert.equal(computer.record(run).json("summary").outcome, "interrupted");
});

terminalTest(
  "a run that is killed at a card resumes at that card, or refuses it if nobody is there [long]",
  async () => {
    using computer = new Computer();
    await using first = computer.terminal(computer.scripted([calls(write("a")), calls(write("b")), say("ok")]));
    await first.card();
    await first.signal("SIGKILL");
    const record = computer.record(first);

    await using second = computer.terminal(["run", "--resume", record.id]);
    assert.match(await second.answer("y"), /path: a\n/);
    await second.card();
    await second.signal("SIGKILL");

    const third = await computer.run(["run", "--resume", record.id]);
    assert.equal(third.code, 0);
    assert.equal(third.stdout, "ok\n");
    assert.ok(exists(computer.workspace, "a"));
    assert.ok(!exists(computer.workspace, "b"));
    assert.match(third.stderr, /no terminal is attached/);
    assert.equal(record.events().filter(({ type }) => type === "request_opened").length, 2);
  },
);

terminalTest("Ctrl-C at a card cancels the run", async () => {
  using computer = new Computer();
  await using run = computer.terminal(computer.scripted([calls(write("a")), calls(write("b")), say("ok")]));
  await run.card();
  await run.send(CTRL_C);
  assert.equal((await run.ended).code, 130);
  assert.match(run.screen, /\noutcome=interrupted.*\n$/);
  assert.equal(computer.record(run).json("summary").outcome, "interrupted");
  assert.deepEqual([...Deno.readDirSync(computer.workspace)], []);
});

terminalTest("Ctrl-D at a card denies the call, and later calls are refused without asking", async () => {
  using computer = new Computer();
  await using run = computer.terminal(computer.scripted([calls(write("a")), calls(write("b")), say("ok")]));
  await run.card();
  await run.send(CTRL_D);
  assert.equal((await run.ended).code, 0);
  assert.match(computer.record(run).results().join("\n"), /denied by user.*closed.*\n.*refused by rule/);
  assert.deepEqual([...Deno.readDirSync(computer.workspace)], []);
});

terminalTest("closing the terminal at a card denies the call, and later calls are refused without asking", async () => {
  using computer = new Computer();
  await using run = computer.terminal(computer.scripted([calls(write("a")), calls(write("b")), say("ok")]));
  await run.card();
  await run.kill("SIGKILL");
  await until("the record is written", () => exists(computer.record(run).path, "summary.json"));
  assert.match(computer.record(run).results().join("\n"), /denied by user.*closed.*\n.*refused by rule/);
  assert.deepEqual([...Deno.readDirSync(computer.workspace)], []);
});

terminalTest(
  "--auto-answer still asks for approvals, and the wait for one does not count toward the time limit [long]",
  async () => {
    using computer = new Computer();
    const folder = call("request_directory", { reason: "why not" });
    const script = [ask({ question: "Which?" }), calls(folder), calls(write("a")), say("ok")];
    await using run = computer.terminal(computer.scripted(script, "--auto-answer", "--timeout-seconds", "3"));
    assert.match(await run.card(), /Approval needed/);
    // Nothing shows that the time limit has passed, so this has to sleep.
    await new Promise((resolve) => setTimeout(resolve, 3100));
    await run.send("y\n");
    assert.equal((await run.ended).code, 0);
    assert.ok(exists(computer.workspace, "a"));
    const { answers, args } = computer.record(run).json("summary");
    assert.deepEqual(answers, { cards_refused: 0, questions_answered: 1, directory_requests_declined: 1 });
    assert.equal(args.auto_answer, true);
    assert.doesNotMatch(run.screen, /no terminal/);
  },
);

terminalTest("keys that are typed while the run waits for the model do not answer the card that follows", async () => {
  const reply = Promise.withResolvers<object>();
  using model = fakeModel([() => reply.promise]);
  using computer = new Computer({ "config.toml": model.config() });
  await using run = computer.terminal(["run", "go"]);
  await run.says("Waiting for the model");
  await run.send("y\ny");
  await run.until("the keys are echoed", () => /y\n[^]*y/.test(run.screen.slice(run.screen.indexOf("Waiting"))));
  reply.resolve(calls(write("a")));
  await run.answer("");
  assert.match(await run.answer("n"), /Type one of these/);
  assert.equal((await run.ended).code, 0);
  assert.ok(!exists(computer.workspace, "a"));
});

terminalTest("a reply shows as it streams, and only once", async () => {
  const rest = Promise.withResolvers();
  const ending = chunk({ content: "the rest." }) + chunk({}, "stop") + sseData("[DONE]");
  using model = fakeModel([sse(chunk({ content: "The start, " }), rest.promise, ending)]);
  using computer = new Computer({ "config.toml": model.config() });
  await using run = computer.terminal(["run", "go"]);
  await run.says("The start, ");
  rest.resolve(null);
  assert.equal((await run.ended).code, 0);
  assert.equal(run.screen.match(/the rest\./g)!.length, 1);
});
