import assert from "node:assert/strict";
import { basename, dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { workspaceFolderName } from "../src/surfaces/cli/record/folder.ts";
import { allowedSites } from "../src/surfaces/cli/run/sites.ts";
import { Event, LIMITS } from "../src/contract/mod.ts";
import { fakeModel, NEVER, sse } from "./support/fake-model.ts";
import { exists, textOf, writeFiles } from "./support/files.ts";
import { call, calls, say, shell } from "./support/script.ts";
import { Computer, readRecord } from "./support/terminal.ts";
import { until } from "./support/wait.ts";

const BYPASS = ["--approval-mode", "bypass-approvals"];
const HELLO = call("write_file", { path: "hello.txt", content: "hi\n" });
const RECORD =
  "answers.json audit.db events.jsonl messages.json run.json scratch summary.json tool-output trajectory.json";

const GITHUB = '{"github:default": {"token": "ghp_0123456789abcdef", "enabled": true}}';

const lastLine = (text: string) => text.trimEnd().split("\n").at(-1)!;
const namesIn = (folder: string) => [...Deno.readDirSync(folder)].map(({ name }) => name).sort().join(" ");
const utf16 = (text: string) => new Uint8Array(Uint16Array.from(`\ufeff${text}`, (it) => it.charCodeAt(0)).buffer);

// deno-lint-ignore no-explicit-any
function assertAtif({ schema_version, session_id, agent, steps, final_metrics, ...unknown }: any) {
  assert.deepEqual([schema_version, typeof session_id, agent.name, unknown], ["ATIF-v1.7", "string", "holdpoint", {}]);
  assert.ok(steps.length > 0);
  assert.equal(final_metrics.total_steps, steps.length);
  for (const [at, { step_id, source, message, timestamp, ...rest }] of steps.entries()) {
    assert.deepEqual([step_id, typeof message, isNaN(Date.parse(timestamp))], [at + 1, "string", false]);
    if (source !== "agent") assert.deepEqual(rest, {});
    const ids = (list: Record<string, string>[] = [], key: string) => list.map((it) => it[key]);
    assert.deepEqual(ids(rest.observation?.results, "source_call_id"), ids(rest.tool_calls, "tool_call_id"));
  }
}

Deno.test("a run prints its reply, leaves a whole record, and changes nothing else in the state folder", async () => {
  using model = fakeModel([{ text: "First I write.", ...calls(HELLO, call("nope")) }, say("Done \x1b[2J ✓")]);
  const state = { "config.toml": `\ufeff${model.config()}`.replaceAll("\n", "\r\n"), "secrets.json": '{ "a":1 }' };
  using computer = new Computer(state);
  const run = await computer.run(["run", "Write", "hello", ...BYPASS], { NO_COLOR: undefined });

  assert.deepEqual([run.code, run.stdout], [0, "Done \x1b[2J ✓\n"]);
  assert.match(run.stderr, /^write_file: hello\.txt$/m);
  assert.match(lastLine(run.stderr), /^outcome=completed /);
  assert.ok(!run.stderr.includes("\x1b") && !run.stderr.includes("\r") && !run.stderr.includes("no terminal"));
  assert.equal(textOf(computer.workspace, "hello.txt"), "hi\n");
  assert.equal(namesIn(computer.home), "config.toml secrets.json sessions");
  for (const [name, text] of Object.entries(state)) {
    assert.deepEqual(Deno.readFileSync(join(computer.home, name)), new TextEncoder().encode(text));
  }

  const record = computer.record(run);
  assert.equal(namesIn(record.path), RECORD);
  assert.equal(basename(dirname(record.path)), computer.workspace.replace(/[^a-z0-9]/gi, "-"));
  const { run_id, outcome, error, model_calls, tool_calls, tokens, args, wall_seconds } = record.json("summary");
  assert.deepEqual([run_id, outcome, error, model_calls, tool_calls], [record.id, "completed", null, 2, 2]);
  assert.deepEqual(tokens, { input: 200, output: 20, cache_read: 80, cache_write: 0 });
  const mode = "bypass-approvals";
  assert.deepEqual(args, { model: "fake/m", approval_mode: mode, auto_answer: true, isolated: false, server: null });
  assert.ok(wall_seconds > 0);

  const seen = ({ role, content }: Record<string, string>) => [role, content];
  assert.deepEqual(record.json("messages").slice(0, -1).map(seen), model.requests[1].body.messages.map(seen));
  assert.deepEqual(record.events().map((it) => Event.parse(it).seq), record.events().map((_, at) => at + 1));
  assert.equal(record.events().at(-1).type, "turn_completed");
  const trajectory = record.json("trajectory");
  assertAtif(trajectory);
  assert.deepEqual(trajectory.steps.map(({ source }: { source: string }) => source), ["user", "agent", "agent"]);
  assert.deepEqual([trajectory.steps[0].message, trajectory.agent.model_name], ["Write hello", "fake/m"]);
  assert.equal(trajectory.final_metrics.total_prompt_tokens, 200);

  using audit = new DatabaseSync(computer.file("copy.db", Deno.readFileSync(join(record.path, "audit.db"))));
  assert.match(JSON.stringify(audit.prepare("SELECT * FROM calls").all()), /write_file.*bypass-approvals/);
});

Deno.test("with nobody there, rules answer, one hint says so, and the record counts it", async () => {
  using mock = fakeModel();
  using computer = new Computer({ "secrets.json": GITHUB, "config.toml": `[github]\nbase_url = "${mock.url}"` });
  const issue = { owner: "o", repo: "r", title: "t" };
  const run = await computer.run(computer.scripted([
    calls(HELLO, shell("touch ran"), call("ask_user", { question: "Which?", options: ["Delete it", "Keep it"] })),
    calls(call("request_directory", { path: dirname(computer.file("data/x", "")), reason: "The data is there" })),
    calls(call("github_create_issue", issue)),
    say(""),
  ]));

  assert.deepEqual([run.code, run.stdout, namesIn(computer.workspace)], [0, "", ""]);
  assert.equal(run.stderr.match(/no terminal is attached.*--approval-mode auto-approve/g)?.length, 1);
  assert.match(run.stderr, /^run_shell: touch ran .*refused/m);
  const record = computer.record(run);
  const counts = { cards_refused: 3, questions_answered: 1, directory_requests_declined: 1 };
  assert.deepEqual([record.json("summary").answers, record.json("answers").counts], [counts, counts]);
  const [folder, github] = record.json("answers").rows.slice(-2);
  assert.deepEqual([folder.reason, github.tool, github.arguments], ["The data is there", "github_create_issue", issue]);
  assert.match(JSON.stringify(record.json("trajectory").agent.tool_definitions), /github_create_issue/);
  assert.deepEqual(mock.requests, []);
  assert.match(record.results()[2], /Nobody is there.*least destructive/);
  assert.doesNotMatch(record.results()[2], /Delete it/);
});

Deno.test("a command line that cannot run exits 2, says why, and creates nothing", async (t) => {
  using computer = new Computer();
  const out = join(computer.root, "new", "out");
  const demo = ["run", "go", "--model", "demo"];
  const cases: [string[], RegExp][] = [
    [["run"], /no task/],
    [["run", "--prompt", " "], /is empty/],
    [["run", "-"], /is empty/],
    [["run", "--prompt", "fix", "it"], /give the task once/],
    [["run", "go", "--workspce", "."], /Did you mean --workspace/],
    [["rnu"], /Did you mean run/],
    [["run", "go", "--approval-mode", "yes"], /ask, auto-approve, bypass-approvals, plan/],
    [["run", "go", "--timeout-seconds", "-1"], /number of seconds/],
    [["run", "go"], /Set model =/],
    [["run", "go", "--model", "antropic/x"], /Did you mean anthropic/],
    [["run", "go", "--model", "anthropic/x", "--out", out], /ANTHROPIC_API_KEY/],
    [[...demo, "--workspace", "nowhere"], /nowhere does not exist/],
    [[...demo, "--workspace", computer.file("plain", "")], /is not a folder/],
    [[...demo, "--workspace", ""], /--workspace is empty/],
    [[...demo, "--isolated"], /--isolated needs --out/],
    [["run", "go", "--isolated", "--out", out], /--isolated needs --model/],
    [[...demo, "--isolated", "--out", out, "--server", "127.0.0.1:1"], /cannot go with --server/],
    [[...demo, "--out", join(computer.root, "plain", "out")], /cannot keep the record/],
    [[...demo, "--server", "ftp://127.0.0.1"], /--server must be a URL/],
    [[...demo, "--allow-site", "*.example.com"], /not a site name/],
    [
      [...demo, "--allow-sites-file", computer.file("sites", "a.test\r\n\r\n10.0.0.1\r\n")],
      /line 3: .*not a site name/,
    ],
    [[...demo, "--allow-sites-file", "nowhere"], /cannot read --allow-sites-file/],
    [["run", "go", "--scripted", "nowhere"], /cannot read nowhere/],
    [["run", "go", "--scripted", computer.file("a.json", '[\r\n {"text": "a",}]')], /line 2, column 15/],
    [["run", "go", "--scripted", computer.file("b.json", '[{}, {"txt": "a"}]')], /script\[1\]\.txt/],
    [["run", "--resume", "../x"], /there is no run/],
  ];
  const before = namesIn(computer.root);
  for (const [args, cause] of cases) {
    await t.step(cause.source, async () => {
      const run = await computer.run(args);
      assert.match(run.stderr, cause);
      assert.deepEqual([run.code, run.stdout, namesIn(computer.root)], [2, "", before]);
    });
  }
});

Deno.test("retries are told with their root cause, and a model error exits 3 with a record", async () => {
  using computer = new Computer({}, { HOLDPOINT_RETRY_DELAYS: "0,0.01,0" });
  const lost = { error: "Connection error.", error_type: "APIConnectionError" };
  const run = await computer.run(computer.scripted([
    { ...lost, cause: "403 Forbidden", cause_type: "ProxyError" },
    { ...lost, cause: "reset", cause_type: "OSError" },
    { error: "Bad\nkey.", error_type: "AuthenticationError", cause: "expired", cause_type: "KeyError" },
    say("never"),
  ]));
  assert.deepEqual([run.code, run.stdout], [3, ""]);
  assert.deepEqual(run.stderr.split("\n").filter((line) => line.includes("retry ")), [
    "APIConnectionError: Connection error. (the proxy answered 403 Forbidden); retry 1/3 in 0s",
    "APIConnectionError: Connection error. (OSError: reset); retry 2/3 in 0.01s",
  ]);
  assert.match(lastLine(run.stderr), /^outcome=model_error .*AuthenticationError: Bad\\nkey\. \(KeyError: expired\)$/);
  const { outcome, error, model_calls } = computer.record(run).json("summary");
  assert.deepEqual([outcome, error, model_calls], [
    "model_error",
    "AuthenticationError: Bad\nkey. (KeyError: expired)",
    3,
  ]);
  assertAtif(computer.record(run).json("trajectory"));
});

Deno.test("the time limit and the step limit exit 3", async () => {
  using model = fakeModel([() => sse(NEVER)]);
  using computer = new Computer({ "config.toml": model.config() });
  const slow = await computer.run(["run", "go", "--timeout-seconds", "0.2"]);
  assert.deepEqual([slow.code, computer.record(slow).json("summary").outcome], [3, "timeout"]);
  assert.match(lastLine(slow.stderr), /^outcome=timeout .*--timeout-seconds\)\.$/);

  const long = await computer.run(computer.scripted(Array(200).fill(calls(call("nope"))), "--timeout-seconds", "0"));
  const { outcome, model_calls } = computer.record(long).json("summary");
  assert.deepEqual([long.code, outcome, model_calls], [3, "max_steps", LIMITS.stepsPerTurn]);
  assert.equal(computer.records().length, 2);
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
  assert.deepEqual([run.code, run.stdout], [1, "ok\n"]);
  assert.match(lastLine(run.stderr), /^outcome=internal_error .*The record cannot be written/);
});

Deno.test("a record inside the workspace is closed to the agent, but for its scratch folder", async () => {
  using computer = new Computer();
  const write = (path) => call("write_file", { path, content: "forged" });
  const script = [calls(write("out/events.jsonl"), write("out/scratch/note")), say("ok")];
  const out = join(computer.workspace, "out");
  assert.equal((await computer.run(computer.scripted(script, "--out", out, ...BYPASS))).code, 0);
  assert.match(textOf(out, "events.jsonl"), /^\{"seq":1,[^]*closed to tools/);
  assert.equal(textOf(out, "scratch/note"), "forged");
});

Deno.test("SIGTERM in a retry wait and SIGINT in a command exit 130 with a record", async () => {
  using computer = new Computer({}, { HOLDPOINT_RETRY_DELAYS: "3600" });
  await using waiting = computer.spawn(computer.scripted([{ error: "x", error_type: "APIConnectionError" }]));
  await waiting.says("retry 1/1 in 3600s");
  assert.equal((await waiting.kill("SIGTERM")).code, 130);
  assert.equal(computer.record(waiting).json("summary").outcome, "interrupted");

  await using busy = computer.spawn(computer.scripted([calls(shell("touch began; sleep 100"), HELLO)], ...BYPASS));
  await until("the command begins", () => exists(computer.workspace, "began"));
  assert.deepEqual([(await busy.kill("SIGINT")).code, busy.stdout], [130, ""]);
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
  assert.deepEqual([(await run.ended).code, run.stdout], [0, "ok\n"]);
  assert.deepEqual([namesIn(out), namesIn(computer.home)], [RECORD, "config.toml secrets.json"]);
  const record = readRecord(out);
  assert.deepEqual([record.json("summary").args.model, record.json("summary").args.isolated], ["openai:gpt", true]);
  assert.equal(record.json("messages")[1].content, "line one\nline two");
  assert.doesNotMatch(textOf(out, "trajectory.json"), /github_create_issue/);

  const again = await computer.run(args.with(1, "go"));
  assert.deepEqual([again.code, namesIn(out)], [2, RECORD]);
  assert.match(again.stderr, /already holds the record/);
});

Deno.test("sites come from flags and then files, each once, and are said to be idle without a sandbox", async () => {
  using computer = new Computer({ "config.toml": 'sandbox = "off"' });
  const text = "# mirrors\r\n\r\n  PyPI.org  # again\r\nhttps://Files.test/a/b#c\r\nb.test:8443";
  for (const saved of [text, `\ufeff${text}`, utf16(text)]) {
    const sites = allowedSites(["z.test", "pypi.org:443"], [computer.file("sites.txt", saved)]);
    assert.deepEqual(sites, ["z.test:443", "pypi.org:443", "files.test:443", "b.test:8443"]);
  }
  const run = await computer.run(computer.scripted([say("ok")], "--allow-site", "a.test"));
  assert.equal(run.code, 0);
  assert.match(run.stderr, /--allow-site has no effect here/);
});

Deno.test("a run that is killed in a command resumes with that command's result, and takes a further turn", async () => {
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
  assert.deepEqual([(await second.ended).code, second.stdout, textOf(computer.workspace, "count")], [
    0,
    "one\n",
    "x\n",
  ]);
  assert.equal(JSON.parse(record.results()[0]).output.trim(), "finished");

  const ended = await computer.run(resume);
  assert.deepEqual([ended.code, /has ended\. Give --prompt/.test(ended.stderr)], [2, true]);
  const third = await computer.run([...resume, "--prompt", "more"]);
  assert.deepEqual([third.code, third.stdout, computer.records().length], [0, "two\n", 1]);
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
