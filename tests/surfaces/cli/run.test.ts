import assert from "node:assert/strict";
import { basename, dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { Event, LIMITS } from "../../../src/contract/mod.ts";
import { workspaceFolderName } from "../../../src/surfaces/cli/record/folder.ts";
import { allowedSites } from "../../../src/surfaces/cli/run/sites.ts";
import { fakeModel, NEVER, sse } from "../../support/fake-model.ts";
import { exists, textOf, writeFiles } from "../../support/files.ts";
import { call, calls, say, shell } from "../../support/script.ts";
import { shared } from "../../support/shared.ts";
import { Computer, readRecord } from "../../support/terminal.ts";
import { until } from "../../support/wait.ts";

const BYPASS = ["--approval-mode", "bypass-approvals"];
const HELLO = call("write_file", { path: "hello.txt", content: "hi\n" });
const RECORD =
  "answers.json audit.db events.jsonl messages.json run.json scratch summary.json tool-output trajectory.json";

const GITHUB = '{"github:default": {"token": "ghp_0123456789abcdef", "enabled": true}}';

const lastLine = (text: string) => text.trimEnd().split("\n").at(-1)!;
const namesIn = (folder: string) => [...Deno.readDirSync(folder)].map(({ name }) => name).sort().join(" ");
const utf16 = (text: string) => new Uint8Array(Uint16Array.from(`\ufeff${text}`, (it) => it.charCodeAt(0)).buffer);

/** Checks the shape of a trajectory in the Agent Trajectory Interchange Format. */
// deno-lint-ignore no-explicit-any
function assertAtif({ schema_version, session_id, agent, steps, final_metrics, ...unknown }: any) {
  assert.equal(schema_version, "ATIF-v1.7");
  assert.equal(typeof session_id, "string");
  assert.equal(agent.name, "holdpoint");
  assert.deepEqual(unknown, {});
  assert.ok(steps.length > 0);
  assert.equal(final_metrics.total_steps, steps.length);
  for (const [at, { step_id, source, message, timestamp, ...rest }] of steps.entries()) {
    assert.equal(step_id, at + 1);
    assert.equal(typeof message, "string");
    assert.ok(!isNaN(Date.parse(timestamp)));
    if (source !== "agent") assert.deepEqual(rest, {});
    const ids = (list: Record<string, string>[] = [], key: string) => list.map((it) => it[key]);
    assert.deepEqual(ids(rest.observation?.results, "source_call_id"), ids(rest.tool_calls, "tool_call_id"));
  }
}

/** One run to its end, in which the model writes a file, calls a tool that does not exist, and replies. */
const completedRun = shared(async () => {
  using stack = new DisposableStack();
  const model = stack.use(
    fakeModel([{ text: "First I write.", ...calls(HELLO, call("nope")) }, say("Done \x1b[2J ✓")]),
  );
  const state = { "config.toml": `\ufeff${model.config()}`.replaceAll("\n", "\r\n"), "secrets.json": '{ "a":1 }' };
  const computer = stack.use(new Computer(state));
  const run = await computer.spawn(["run", "Write", "hello", ...BYPASS], { NO_COLOR: undefined }).ended;
  return Object.assign(stack.move(), { model, state, computer, run, record: computer.record(run) });
});

Deno.test("a run prints its reply on stdout, and its progress as plain lines on stderr", async () => {
  const { computer, run } = await completedRun();
  assert.equal(run.code, 0);
  assert.equal(run.stdout, "Done \x1b[2J ✓\n");
  assert.match(run.stderr, /^write_file: hello\.txt$/m);
  assert.match(lastLine(run.stderr), /^outcome=completed /);
  assert.ok(!run.stderr.includes("\x1b") && !run.stderr.includes("\r") && !run.stderr.includes("no terminal"));
  assert.equal(textOf(computer.workspace, "hello.txt"), "hi\n");
});

Deno.test("a run adds its record to the state folder, and changes nothing else there", async () => {
  const { state, computer, record } = await completedRun();
  assert.equal(namesIn(computer.home), "config.toml secrets.json sessions");
  for (const [name, text] of Object.entries(state)) {
    assert.deepEqual(Deno.readFileSync(join(computer.home, name)), new TextEncoder().encode(text));
  }
  assert.equal(namesIn(record.path), RECORD.replace("scratch", "scratch spool"));
  assert.equal(basename(dirname(record.path)), computer.workspace.replace(/[^a-z0-9]/gi, "-"));
});

Deno.test("a record's summary has the outcome, the counts and the arguments", async () => {
  const { record } = await completedRun();
  const { tokens, args, wall_seconds, ...summary } = record.json("summary");
  assert.partialDeepStrictEqual(summary, {
    run_id: record.id,
    outcome: "completed",
    error: null,
    model_calls: 2,
    tool_calls: 2,
  });
  assert.deepEqual(tokens, { input: 200, output: 20, cache_read: 80, cache_write: 0 });
  const mode = "bypass-approvals";
  assert.deepEqual(args, { model: "fake/m", approval_mode: mode, auto_answer: true, isolated: false, server: null });
  assert.ok(wall_seconds > 0);
});

Deno.test("a record has the messages that the model saw, and every event in order", async () => {
  const { model, record } = await completedRun();
  const seen = ({ role, content }: Record<string, string>) => ({ role, content });
  assert.deepEqual(record.json("messages").slice(0, -1).map(seen), model.requests[1].body.messages.map(seen));
  assert.deepEqual(record.events().map((it) => Event.parse(it).seq), record.events().map((_, at) => at + 1));
  assert.equal(record.events().at(-1).type, "turn_completed");
});

Deno.test("a record has the run as a trajectory", async () => {
  const { record } = await completedRun();
  const trajectory = record.json("trajectory");
  assertAtif(trajectory);
  assert.deepEqual(trajectory.steps.map(({ source }: { source: string }) => source), ["user", "agent", "agent"]);
  assert.equal(trajectory.steps[0].message, "Write hello");
  assert.equal(trajectory.agent.model_name, "fake/m");
  assert.equal(trajectory.final_metrics.total_prompt_tokens, 200);
});

Deno.test("a record's database says why each call was allowed", async () => {
  const { computer, record } = await completedRun();
  using audit = new DatabaseSync(computer.file("copy.db", Deno.readFileSync(join(record.path, "audit.db"))));
  assert.match(JSON.stringify(audit.prepare("SELECT * FROM calls").all()), /write_file.*bypass-approvals/);
});

Deno.test("with no terminal, rules answer every request, one hint says so, and the record counts them", async () => {
  using mock = fakeModel();
  using computer = new Computer({ "secrets.json": GITHUB, "config.toml": `[github]\nbase_url = "${mock.url}"` });
  const issue = { owner: "o", repo: "r", title: "t" };
  const run = await computer.run(computer.scripted([
    calls(HELLO, shell("touch ran"), call("ask_user", { question: "Which?", options: ["Delete it", "Keep it"] })),
    calls(call("request_directory", { path: dirname(computer.file("data/x", "")), reason: "The data is there" })),
    calls(call("github_create_issue", issue)),
    say(""),
  ]));

  assert.equal(run.code, 0);
  assert.equal(run.stdout, "");
  assert.equal(namesIn(computer.workspace), "");
  assert.equal(run.stderr.match(/no terminal is attached.*--approval-mode auto-approve/g)?.length, 1);
  assert.match(run.stderr, /^run_shell: touch ran .*refused/m);
  const record = computer.record(run);
  const counts = { cards_refused: 3, questions_answered: 1, directory_requests_declined: 1 };
  assert.deepEqual(record.json("summary").answers, counts);
  assert.deepEqual(record.json("answers").counts, counts);
  const [folder, github] = record.json("answers").rows.slice(-2);
  assert.equal(folder.reason, "The data is there");
  assert.equal(github.tool, "github_create_issue");
  assert.deepEqual(github.arguments, issue);
  assert.match(JSON.stringify(record.json("trajectory").agent.tool_definitions), /github_create_issue/);
  assert.deepEqual(mock.requests, []);
  assert.match(record.results()[2], /Nobody is there.*least destructive/);
  assert.doesNotMatch(record.results()[2], /Delete it/);
});

Deno.test("retries are printed with their root cause, and a model error exits 3 with a record", async () => {
  using computer = new Computer({}, { HOLDPOINT_RETRY_DELAYS: "0,0.01,0" });
  const lost = { error: "Connection error.", error_type: "APIConnectionError" };
  const run = await computer.run(computer.scripted([
    { ...lost, cause: "403 Forbidden", cause_type: "ProxyError" },
    { ...lost, cause: "reset", cause_type: "OSError" },
    { error: "Bad\nkey.", error_type: "AuthenticationError", cause: "expired", cause_type: "KeyError" },
    say("never"),
  ]));
  assert.equal(run.code, 3);
  assert.equal(run.stdout, "");
  assert.deepEqual(run.stderr.split("\n").filter((line) => line.includes("retry ")), [
    "APIConnectionError: Connection error. (the proxy answered 403 Forbidden); retry 1/3 in 0s",
    "APIConnectionError: Connection error. (OSError: reset); retry 2/3 in 0.01s",
  ]);
  assert.match(lastLine(run.stderr), /^outcome=model_error .*AuthenticationError: Bad\\nkey\. \(KeyError: expired\)$/);
  assert.partialDeepStrictEqual(computer.record(run).json("summary"), {
    outcome: "model_error",
    error: "AuthenticationError: Bad\nkey. (KeyError: expired)",
    model_calls: 3,
  });
  assertAtif(computer.record(run).json("trajectory"));
});

Deno.test("a run that reaches its time limit exits 3", async () => {
  using model = fakeModel([() => sse(NEVER)]);
  using computer = new Computer({ "config.toml": model.config() });
  const slow = await computer.run(["run", "go", "--timeout-seconds", "0.2"]);
  assert.equal(slow.code, 3);
  assert.equal(computer.record(slow).json("summary").outcome, "timeout");
  assert.match(lastLine(slow.stderr), /^outcome=timeout .*--timeout-seconds\)\.$/);
  assert.equal(computer.records().length, 1);
});

Deno.test("a run that reaches the step limit exits 3 [long]", async () => {
  using computer = new Computer({ "config.toml": 'sandbox = "off"' });
  const long = await computer.run(computer.scripted(Array(200).fill(calls(call("nope"))), "--timeout-seconds", "0"));
  assert.equal(long.code, 3);
  assert.partialDeepStrictEqual(computer.record(long).json("summary"), {
    outcome: "max_steps",
    model_calls: LIMITS.stepsPerTurn,
  });
  assert.equal(computer.records().length, 1);
});

Deno.test("a command that runs out of time is told apart from one that exits 124", async () => {
  using computer = new Computer({ "config.toml": 'sandbox = "off"' });
  const made = calls(shell("sleep 100", { timeout_seconds: 0.05 }), shell(`echo '"timed_out":true'; exit 124`));
  const { stderr } = await computer.run(computer.scripted([made, say("done")], ...BYPASS));
  assert.match(stderr, /sleep 100\n +timed out\n.*\n +exit code 124\n/);
});

Deno.test("a record that cannot be written exits 1, and the reply is not lost", async () => {
  using computer = new Computer();
  const out = join(computer.root, "out");
  writeFiles(out, { "answers.json/in-the-way": "" });
  const run = await computer.run(computer.scripted([say("ok")], "--out", out));
  assert.equal(run.code, 1);
  assert.equal(run.stdout, "ok\n");
  assert.match(lastLine(run.stderr), /^outcome=internal_error .*The record cannot be written/);
});

Deno.test("a record inside the workspace is closed to the agent, except for its scratch folder", async () => {
  using computer = new Computer();
  const write = (path) => call("write_file", { path, content: "forged" });
  const script = [calls(write("out/events.jsonl"), write("out/scratch/note")), say("ok")];
  const out = join(computer.workspace, "out");
  assert.equal((await computer.run(computer.scripted(script, "--out", out, ...BYPASS))).code, 0);
  assert.match(textOf(out, "events.jsonl"), /^\{"seq":1,[^]*closed to tools/);
  assert.equal(textOf(out, "scratch/note"), "forged");
});

Deno.test("SIGTERM during the wait for a retry exits 130 with a record [long]", async () => {
  using computer = new Computer({}, { HOLDPOINT_RETRY_DELAYS: "3600" });
  await using waiting = computer.spawn(computer.scripted([{ error: "x", error_type: "APIConnectionError" }]));
  await waiting.says("retry 1/1 in 3600s");
  assert.equal((await waiting.kill("SIGTERM")).code, 130);
  assert.equal(computer.record(waiting).json("summary").outcome, "interrupted");
});

Deno.test("SIGINT during a command stops it, and exits 130 with a record [long]", async () => {
  using computer = new Computer();
  await using busy = computer.spawn(computer.scripted([calls(shell("touch began; sleep 100"), HELLO)], ...BYPASS));
  await until("the command begins", () => exists(computer.workspace, "began"));
  assert.equal((await busy.kill("SIGINT")).code, 130);
  assert.equal(busy.stdout, "");
  assert.match(lastLine(busy.stderr), /^outcome=interrupted/);
  assert.match(computer.record(busy).results().join("\n"), /the command was stopped.*\nNot run/);
  assertAtif(computer.record(busy).json("trajectory"));
});

Deno.test("an isolated run reads nothing of the state folder, and takes Windows files and a piped task", async () => {
  const state = { "config.toml": "not toml", "secrets.json": GITHUB };
  using computer = new Computer(state);
  const out = join(computer.root, "out");
  const script = computer.file("script.json", utf16(JSON.stringify([say("ok")], null, 2).replaceAll("\n", "\r\n")));
  const args = ["run", "-", "--isolated", "--out", out, "--model", "openai:gpt", "--scripted", script];
  const run = computer.spawn(args, {}, "piped");
  await run.send("\ufeffline one\r\nline two\r\n", true);
  assert.equal((await run.ended).code, 0);
  assert.equal(run.stdout, "ok\n");
  assert.equal(namesIn(out), RECORD);
  assert.equal(namesIn(computer.home), "config.toml secrets.json");
  const record = readRecord(out);
  assert.partialDeepStrictEqual(record.json("summary").args, { model: "openai:gpt", isolated: true });
  assert.equal(record.json("messages")[1].content, "line one\nline two");
  assert.doesNotMatch(textOf(out, "trajectory.json"), /github_create_issue/);

  const again = await computer.run(args.with(1, "go"));
  assert.equal(again.code, 2);
  assert.equal(namesIn(out), RECORD);
  assert.match(again.stderr, /already holds the record/);
});

Deno.test("allowed sites come from flags and then files, each once, however a file was saved", () => {
  using computer = new Computer();
  const text = "# mirrors\r\n\r\n  PyPI.org  # again\r\nhttps://Files.test/a/b#c\r\nb.test:8443";
  for (const saved of [text, `\ufeff${text}`, utf16(text)]) {
    const sites = allowedSites(["z.test", "pypi.org:443"], [computer.file("sites.txt", saved)]);
    assert.deepEqual(sites, ["z.test:443", "pypi.org:443", "files.test:443", "b.test:8443"]);
  }
});

Deno.test("--allow-site is said to have no effect without a sandbox", async () => {
  using computer = new Computer({ "config.toml": 'sandbox = "off"' });
  const run = await computer.run(computer.scripted([say("ok")], "--allow-site", "a.test"));
  assert.equal(run.code, 0);
  assert.match(run.stderr, /--allow-site has no effect here/);
});

Deno.test("a run that is killed in a command resumes with that command's result, and takes a further turn [long]", async () => {
  using computer = new Computer();
  const command = shell("echo x >> count; until [ -e go ]; do sleep 0.02; done; echo finished");
  await using first = computer.spawn(computer.scripted([calls(command), say("one"), say("two")], ...BYPASS));
  await until("the command begins", () => exists(computer.workspace, "count"));
  await first.says("run_shell");
  const record = computer.record(first);
  const resume = ["run", "--resume", record.id];
  assert.match((await computer.run(resume)).stderr, /is still going/);
  await first.kill("SIGKILL");

  await using second = computer.spawn(resume);
  await second.says(record.id);
  writeFiles(computer.workspace, { go: "" });
  assert.equal((await second.ended).code, 0);
  assert.equal(second.stdout, "one\n");
  assert.equal(textOf(computer.workspace, "count"), "x\n");
  assert.equal(JSON.parse(record.results()[0]).output.trim(), "finished");

  const ended = await computer.run(resume);
  assert.equal(ended.code, 2);
  assert.match(ended.stderr, /has ended\. Give --prompt/);
  const third = await computer.run([...resume, "--prompt", "more"]);
  assert.equal(third.code, 0);
  assert.equal(third.stdout, "two\n");
  assert.equal(computer.records().length, 1);
  assert.doesNotMatch(third.stderr, /run_shell/);
  assert.deepEqual(record.events().map(({ seq }) => seq), record.events().map((_, at) => at + 1));
  const { steps } = record.json("trajectory");
  assert.deepEqual(steps.map(({ message }: { message: string }) => message), ["go", "", "one", "more", "two"]);
});

Deno.test("a workspace's folder name stays distinct and short", () => {
  assert.equal(workspaceFolderName("/Users/me/src/my app"), "-Users-me-src-my-app");
  const [a, b] = ["a", "b"].map((end) => workspaceFolderName(`/${"é/".repeat(300)}${end}`));
  assert.ok(a !== b && new TextEncoder().encode(a).length < 200);
});

Deno.test("with no terminal and no sandbox, run and doctor say that commands need a person, and what helps", async () => {
  using computer = new Computer({}, { PATH: "/nowhere" });
  const script = [calls(shell(": > ran"), shell(": > too")), say("")];
  const run = await computer.run(computer.scripted(script, "--approval-mode", "auto-approve"));
  assert.equal(namesIn(computer.workspace), "");
  assert.equal(run.stderr.match(/no sandbox works here.*bubblewrap.*sandbox = "off"/g)?.length, 1);
  assert.match((await computer.run(["doctor"])).stdout, /each will ask a person/);
});
