import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { sha256 } from "../../../src/support/ids.ts";
import { exactLine, visible } from "../../../src/support/visible.ts";
import { describeCard } from "../../../src/contract/cards/mod.ts";
import { decisionPrompt } from "../../../src/surfaces/cli/cards/decision.ts";
import { visibleJson } from "../../../src/surfaces/cli/terminal/text.ts";
import { DENO_DIR, exists, textOf, writeFiles } from "../../support/files.ts";
import { sampleRequest } from "../../support/requests.ts";
import { call, calls, say, shell } from "../../support/script.ts";
import { Computer, terminalTest } from "../../support/terminal.ts";
import { until } from "../../support/wait.ts";

const write = (path: string, content = "hi\n") => call("write_file", { path, content });
const ask = (question: object) => calls(call("ask_user", question));

terminalTest("the command card takes y for once, s for the session and n with a reason, and no other key", async () => {
  using computer = new Computer();
  const count = shell("echo x >> count");
  const deceptive = shell("echo \x1b[2K\rls \u202e\ntouch\u00a0# ; touch sly");
  const script = [calls(count), calls(count, count), calls(count), calls(deceptive), say("All \x1b[2Jdone")];
  // HOME is moved so that the card can shorten the workspace to ~. DENO_DIR keeps Deno's cache where it is.
  await using run = computer.terminal(computer.scripted(script), { HOME: computer.root, DENO_DIR }, ">reply.txt");

  assert.match(await run.answer("x"), /Approval needed\n│ \$ echo x >> count\n│ in ~\/my app\n.*\[y\].*\[s\].*\[n\]/);
  assert.match(await run.answer(""), /Type one of these/);
  await run.card();
  assert.ok(!exists(computer.workspace, "count"));
  await run.send("Y\n");
  await run.answer("S");
  assert.match(await run.answer("N use ls"), /│ \$ echo \\x1b\[2K\\rls \\u\{202e\}\n│ {3}touch\\xa0# ; touch sly\n/);

  assert.equal((await run.ended).code, 0);
  assert.equal(run.screen.match(/Approval needed/g)!.length, 3);
  assert.ok(!run.screen.includes("\x1b"), JSON.stringify(run.screen));
  assert.equal(textOf(computer.workspace, "count"), "x\n".repeat(4));
  assert.ok(!exists(computer.workspace, "sly"));
  assert.equal(textOf(computer.workspace, "reply.txt"), "All \x1b[2Jdone\n");
  assert.match(computer.record(run).results().at(-1)!, /denied by user.*use ls/);
});

terminalTest(
  "the tool card shows a coloured diff, cuts long values, and offers s only where it can be granted",
  async () => {
    using computer = new Computer({ "config.toml": '[rules]\nask = ["write_file(*.lock)"]' });
    writeFiles(computer.workspace, { "a.txt": "one\ntwo\n" });
    const long = Array.from({ length: 200 }, (_, at) => `line ${at}\n`).join("");
    const script = [write("a.txt", "one\n2\n"), write("b.txt"), write("x.lock", long)].map((it) => calls(it));
    await using run = computer.terminal(computer.scripted([...script, say("ok")]), { NO_COLOR: undefined });

    const first = await run.answer("s");
    assert.ok(first.includes("\x1b[31m-two\x1b[0m") && first.includes("\x1b[32m+2\x1b[0m"), first);
    assert.match(first, /write_file.*\n.*path:.* a\.txt\n[^]*this tool for the session/);
    assert.doesNotMatch(first, /Why it asks|view all/);
    const second = await run.answer("s");
    assert.match(second, /x\.lock[^]*81 more lines[^]*Why it asks.*write_file\(\*\.lock\)/);
    assert.doesNotMatch(second, /for the session|line 199/);
    assert.match(await run.answer("v"), /Type one of these/);
    const whole = await run.answer("no");
    assert.match(whole, /\+line 199[^]*\[y\]/);
    assert.doesNotMatch(whole, /for the session/);

    assert.equal((await run.ended).code, 0);
    assert.equal(textOf(computer.workspace, "a.txt"), "one\n2\n");
    assert.equal(textOf(computer.workspace, "b.txt"), "hi\n");
    assert.equal(textOf(computer.workspace, "x.lock"), "");
  },
);

terminalTest("a key that is pressed twice does not answer the next card [long]", async () => {
  using computer = new Computer();
  await using run = computer.terminal(computer.scripted([calls(write("a.txt"), write("b.txt")), say("ok")]));
  await run.answer("y");
  await new Promise((resolve) => setTimeout(resolve, 150));
  await run.send("y\n");
  assert.match(await run.answer("n"), /b\.txt/);
  await run.ended;
  assert.deepEqual([exists(computer.workspace, "a.txt"), exists(computer.workspace, "b.txt")], [true, false]);
});

terminalTest("a card names the file that a link leads to", async () => {
  using computer = new Computer();
  writeFiles(computer.workspace, { "real.txt": "old\n" });
  Deno.symlinkSync("real.txt", join(computer.workspace, "link.txt"));
  await using run = computer.terminal(computer.scripted([calls(write("./real.txt"), write("link.txt")), say("ok")]));
  assert.doesNotMatch(await run.answer("n"), /The file is/);
  assert.match(await run.answer("n"), /path: link\.txt[^]*The file is: .*\/real\.txt/);
  assert.equal((await run.ended).code, 0);
});

terminalTest("the question card takes a number, several numbers or text, and asks a group in turn [long]", async () => {
  using computer = new Computer();
  const options = ["Red", { label: "Green", description: "like grass" }, "Blue"];
  const group = [{ header: "Sizes", question: "Which sizes?", options: ["S", "M", "L"], multi: true }, {
    question: "Port?",
  }];
  await using run = computer.terminal(computer.scripted([
    ask({ question: "Which colour?", options, allow_text: false }),
    ask({ question: "Which colour?", options }),
    ask({ questions: group }),
    say("ok"),
  ]));
  assert.match(await run.answer("pink"), /Which colour\?\n.*1\. Red\n.*2\. Green - like grass\n.*3\. Blue\n/);
  assert.match(await run.answer("4"), /Type a number from 1 to 3/);
  assert.match(await run.answer("1,2"), /The options are from 1 to 3/);
  assert.match(await run.answer("2"), /just one/);
  assert.match(await run.answer("rosé 🌸"), /your own answer/);
  assert.match(await run.answer("3, 1"), /Question 1 of 2: Sizes/);
  assert.match(await run.answer("80"), /Question 2 of 2\n│ Port\?/);
  await run.ended;
  assert.deepEqual(computer.record(run).results().map((it) => JSON.parse(it)), [
    { answer: "Green" },
    { answer: "rosé 🌸" },
    { answers: { Sizes: "L, S", "Port?": "80" } },
  ]);
});

terminalTest("the folder card grants a folder as asked or read-only, refuses it, or takes another [long]", async () => {
  using computer = new Computer();
  const [a, b, c, d] = ["a", "b", "c", "d d"].map((name) => dirname(computer.file(`${name}/file`, "")));
  const asks = [{ path: a, writable: true }, { path: b, writable: true }, { path: c }, {}];
  const script = asks.map((it) => calls(call("request_directory", { ...it, reason: "The data is there" })));
  await using run = computer.terminal(computer.scripted([...script, say("ok")]));

  assert.match(await run.answer("y"), /\/a {2}\(read and write\)\n│ Reason: The data is there\n.*\[r\]/);
  await run.answer("R");
  assert.doesNotMatch(await run.answer("r"), /\[r\]|write\)/);
  assert.match(await run.answer("n"), /Type one of these/);
  await run.answer("y");
  assert.match(await run.answer(join(computer.root, "nowhere")), /No folder was named/);
  assert.match(await run.answer("'../d d'"), /nowhere.* not (exist|a folder)/);
  await run.ended;
  const results = computer.record(run).results().map((it) => JSON.parse(it));
  assert.deepEqual(results.map(({ path, writable }) => ({ path, writable })), [
    { path: a, writable: true },
    { path: b, writable: false },
    { path: undefined, writable: undefined },
    { path: d, writable: false },
  ]);
  assert.equal(results[2].granted, false);
});

terminalTest("the network card lists the sites and the reason, and takes a yes or a no", async () => {
  using computer = new Computer();
  const sites = (...hosts: string[]) => calls(call("request_network_access", { hosts, reason: "To get packages" }));
  const script = [sites("a.test", "b.test:8443"), sites("c.test"), sites("d.test"), say("ok")];
  await using run = computer.terminal(computer.scripted(script));

  const card = await run.answer("a");
  assert.match(card, /│ a\.test {2}\(no command has tried it\)\n│ b\.test:8443 .*\n│ Reason: To get packages\n/);
  assert.doesNotMatch(card.slice(card.indexOf("╭")), /once|always/i);
  for (const key of ["s", "y", "n"]) await run.answer(key);
  await run.ended;
  assert.deepEqual(computer.record(run).results().map((it) => JSON.parse(it).granted), [true, true, false]);
});

Deno.test("the network card says how long ago the sandbox blocked a site, counting the time since it asked", () => {
  const detail = { hosts: [{ host: "a.test:443", blocked_seconds_ago: 70 }] };
  const request = sampleRequest({ kind: "network", detail, created_at: new Date(Date.now() - 60_000).toJSON() });
  const { lines } = decisionPrompt(describeCard(request), "/");
  assert.match(lines[0], /a\.test\S* {2}\S*\(the sandbox blocked it 2 minutes ago\)/);
});

terminalTest("the install card names the program and the reason, and installs it only on a yes", async () => {
  const program = "#!/bin/sh\necho tool\n";
  await using downloads = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response(program));
  const config = `[tools.greet]\nversion = "1.2.3"\nsummary = "Greets"\n` +
    `[tools.greet.platforms.${Deno.build.os}-${Deno.build.arch}]\n` +
    `url = "http://127.0.0.1:${downloads.addr.port}/greet"\nsha256 = "${sha256(program)}"`;
  using computer = new Computer({ "config.toml": config });
  const install = calls(call("request_tool_install", { name: "greet", reason: "To greet" }));
  await using run = computer.terminal(computer.scripted([install, install, say("ok")]));

  assert.match(await run.answer("n"), /greet 1\.2\.3\n│ Greets\n│ Reason: To greet\n/);
  await run.answer("y");
  await run.ended;
  assert.deepEqual(computer.record(run).results().map((it) => JSON.parse(it).installed), [false, true]);
});

terminalTest("the recovery card asks whether to repeat a call whose result was lost in a kill [long]", async () => {
  let posts = 0;
  const stop = new AbortController();
  const github = Deno.serve({ hostname: "127.0.0.1", port: 0, signal: stop.signal, onListen() {} }, () => {
    return ++posts === 1 ? new Promise<Response>(() => {}) : new Response(null, { status: 502 });
  });
  using _ = { [Symbol.dispose]: () => stop.abort() };
  using computer = new Computer({
    "config.toml": `[github]\nbase_url = "http://127.0.0.1:${github.addr.port}"`,
    "secrets.json": '{"github:default": {"token": "ghp_0123456789abcdef", "enabled": true}}',
  });
  const issue = call("github_create_issue", { owner: "o", repo: "r", title: "Broken", body: "word ".repeat(200) });
  await using first = computer.terminal(computer.scripted([calls(issue), say("ok")]));
  assert.match(
    await first.answer("y"),
    /github_create_issue[^]*title: Broken\n.*… \(700 more characters\)\n│ The tool says: .*\n╰ \[v\] view all.* {2}\[n\]/,
  );
  assert.match(await first.answer("y"), /(word ){200}[^]*╰ \[y\] once {2}\[n\]/);
  await until("the issue is posted", () => posts === 1);
  await first.signal("SIGKILL");

  const record = computer.record(first);
  await using second = computer.terminal(["run", "--resume", record.id]);
  assert.match(await second.answer("y"), /title: Broken[^]*may already have happened/);
  await second.answer("y");
  await second.answer("n");
  assert.equal((await second.ended).code, 0);
  assert.equal(posts, 2);
  assert.match(record.results()[0], /outcome unknown/);
});

Deno.test("text that could drive or fool a terminal is spelt out, and other text is left alone", () => {
  const plain = "oui\u00a0! naïve\t日本語 👩‍👩‍👧 ❤️ ❤️‍🔥\nمی‌خواهم";
  assert.equal(visible(plain), plain);
  const deceptive = "\0\x07\b\r\x1b\x7f\x9b\u2028\u2066a\u200db\u200b\u{e0041}\ud800";
  assert.match(visible(deceptive), /^[ -~]+$/);
  assert.match(visibleJson(deceptive), /^[ -~]+$/);
  assert.equal(JSON.parse(visibleJson(deceptive)), deceptive);
});

Deno.test("a command's title cannot make a second command look like a comment", () => {
  assert.equal(exactLine("ls #\nrm x\n", 120), "ls # ⏎ rm x");
  assert.equal(exactLine("ls\u00a0#;\r  rm x", 120), "ls\\xa0#;\\r rm x");
  assert.equal(exactLine(`ls${" ".repeat(478)}\nrm x`, 120), "ls…");
});
