import assert from "node:assert/strict";
import { join } from "node:path";
import { LIMITS } from "../../../src/contract/mod.ts";
import { exists, textOf, writeFiles } from "../../support/files.ts";
import { BYPASS, commands, ran } from "../../support/outside.ts";
import { call, calls, say, shell } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";

const KEY = "sk-test-0123456789abcdef";
const config = 'sandbox = "off"\n[rules]\ndeny = ["run_shell(git push*)", "read_file(hidden.txt)"]';
const sharedServer = shared(() => startServer({ config, env: { OPENAI_API_KEY: KEY } }));
const results = async (...made) => (await ran(await sharedServer(), made)).map(({ result }) => result);
const read = (path, more?) => call("read_file", { path, ...more });

Deno.test("read_file numbers lines, and reads a part of a file", async () => {
  const { workspace } = await sharedServer();
  writeFiles(workspace, { "lines.txt": "a\r\nb\r\nc\r\n" });
  const [whole, part] = await results(
    read("lines.txt", { limit: null }),
    read("lines.txt", { offset: 2, limit: 1 }),
  );
  assert.equal(whole, "1\ta\n2\tb\n3\tc");
  assert.match(part, /^2\tb\n.*offset 3/);
});

Deno.test("read_file says why it cannot read a path", async () => {
  const { workspace } = await sharedServer();
  writeFiles(workspace, { "data.bin": new Uint8Array([1, 0, 2]) });
  await new Deno.Command("mkfifo", { args: [join(workspace, "pipe")] }).output();
  const faults = await results(
    ...["missing", "data.bin", ".", "pipe"].map((path) => read(path)),
  );
  assert.match(faults.join("|"), /no file.*\|.*binary.*\|.*folder.*\|.*not a regular file/);
});

Deno.test("an edit leaves the bytes outside it, and the file's mode, as they were", async () => {
  const { workspace } = await sharedServer();
  const files = {
    "crlf.txt": ["a\r\nb\r\nc\r\nd\r\n", "a\r\nB\r\nC\r\nd\r\n"],
    "mixed.txt": ["a\nb\r\nc\nd\r\n", "a\nB\r\nC\nd\r\n"],
    "bom.txt": ["\ufeffb\nc\n$& é", "\ufeffB\nC\n$& é"],
  };
  const bytes = (text) => new TextEncoder().encode(text);
  const latin = new Uint8Array([...bytes("b\nc\n"), 0xa9]);
  writeFiles(workspace, {
    ...Object.fromEntries(Object.entries(files).map(([name, [before]]) => [name, before])),
    "latin.txt": latin,
  });
  Deno.chmodSync(join(workspace, "crlf.txt"), 0o751);
  const edits = [...Object.keys(files), "latin.txt"].map((path) =>
    call("edit_file", { path, old_text: "b\nc", new_text: "B\nC" })
  );
  assert.match((await results(...edits))[3], /not UTF-8/);
  for (const [name, [, after]] of Object.entries(files)) {
    assert.deepEqual(Deno.readFileSync(join(workspace, name)), bytes(after));
  }
  assert.deepEqual(Deno.readFileSync(join(workspace, "latin.txt")), latin);
  assert.equal(Deno.statSync(join(workspace, "crlf.txt")).mode & 0o777, 0o751);
});

Deno.test("an edit must match once, and may be of a file that an earlier call makes", async () => {
  const { workspace } = await sharedServer();
  const edit = (old_text) => call("edit_file", { path: "made/new.txt", old_text, new_text: "$&1" });
  const [, missing, twice] = await results(
    shell("mkdir made; echo one two two > made/new.txt"),
    edit("three"),
    edit("two"),
    edit("one"),
  );
  assert.match(`${missing}|${twice}`, /not found.*\|.*more than once/);
  assert.equal(textOf(workspace, "made/new.txt"), "$&1 two two\n");
});

Deno.test("list_files and search_files leave out what git ignores, and follow no links", async () => {
  const server = await sharedServer();
  const { workspace } = server;
  writeFiles(server.folder.path, { "outside/secret.ts": "needle" });
  writeFiles(join(workspace, "tree"), {
    ".gitignore": "built/\n",
    "a.ts": "x\nNeedle",
    "deep/b.ts": "needle",
    "built/c.ts": "needle",
  });
  Deno.symlinkSync(join(server.folder.path, "outside"), join(workspace, "tree/link"));
  assert.deepEqual(
    await results(
      call("list_files", { path: "tree", glob: "*.ts" }),
      call("search_files", { pattern: "(?i)ne+dle" }),
      call("list_files", { path: "tree/built" }),
    ),
    ["tree/a.ts\ntree/deep/b.ts", "tree/a.ts:2:Needle\ntree/deep/b.ts:1:needle", "tree/built/c.ts"],
  );
});

Deno.test("a pattern that backtracks for ever holds up nothing, and can be cancelled", async () => {
  const server = await sharedServer();
  const { workspace } = server;
  writeFiles(workspace, { "slow.txt": `${"a".repeat(60)}!` });
  const search = call("search_files", { pattern: "^(a+)+\\1$", path: "slow.txt" });
  const session = await server.session([calls(search), say("done")], BYPASS);
  await session.send();
  await session.event("tool_started");
  assert.equal((await commands(server, ["true"]))[0].exit_code, 0);
  assert.equal((await session.cancel()).status, "cancelled");
});

Deno.test("file tools stay inside the workspace, by the real path, and raise no request", async () => {
  const server = await sharedServer();
  const { workspace } = server;
  writeFiles(server.folder.path, { "outside/secret.ts": "needle" });
  Deno.mkdirSync(join(workspace, "nested"));
  Deno.symlinkSync(join(server.folder.path, "outside"), join(workspace, "nested/link"));
  Deno.symlinkSync(join(server.folder.path, "outside/new.txt"), join(workspace, "dangling"));
  const paths = [
    "../outside/secret.ts",
    "nested/link/secret.ts",
    "dangling",
    `${workspace}-other/x`,
    join(server.home, "config.toml"),
  ];
  const session = await server.session([
    calls(...paths.flatMap((path) => [call("read_file", { path }), call("write_file", { path, content: "x" })])),
    say("done"),
  ]);
  assert.equal((await session.prompt()).status, "completed");
  assert.deepEqual((await session.calls()).map(({ status }) => status), Array(10).fill("denied"));
  assert.equal(textOf(server.folder.path, "outside/secret.ts"), "needle");
  assert.ok(!exists(server.folder.path, "outside/new.txt"));
});

Deno.test("a glob that backtracks for ever gets an error that says what to change", async () => {
  const { workspace } = await sharedServer();
  writeFiles(workspace, { "reports/quarterly_report_final_version_2024_and_2025.docx": "" });
  const [result] = await results(call("list_files", { path: "reports", glob: "*(*).pdf" }));
  assert.match(result, /takes too long to match/);
});

Deno.test("a .gitignore full of stars is obeyed", async () => {
  const { workspace } = await sharedServer();
  const shallow = `stars/${"d/".repeat(9)}kept`;
  const files = { "stars/.gitignore": `${"**/*/".repeat(10)}\n`, [shallow]: "", [`stars/${"d/".repeat(40)}lost`]: "" };
  writeFiles(workspace, files);
  assert.deepEqual(await results(call("list_files", { path: "stars" })), [`stars/.gitignore\n${shallow}`]);
});

Deno.test("a search with nested repeats gives its answer", async () => {
  const { workspace } = await sharedServer();
  writeFiles(workspace, { "words.txt": `${"word".repeat(20)}!\njust words\n` });
  const search = call("search_files", { pattern: "^(\\w+\\s*)+$", path: "words.txt" });
  assert.deepEqual(await results(search), ["words.txt:2:just words"]);
});

Deno.test("many long matches, or many long names, stay within the size of a result", async () => {
  const { workspace } = await sharedServer();
  const line = `${"x".repeat(300)}wanted${"x".repeat(300)}\n`;
  const files = Array.from({ length: 300 }, (_, at) => [`${"n".repeat(200)}${at}`, line]);
  writeFiles(join(workspace, "long"), Object.fromEntries(files));
  const made = [call("search_files", { pattern: "wanted", path: "long" }), call("list_files", { path: "long" })];
  for (const result of await results(...made)) {
    assert.ok(result.length <= LIMITS.resultChars, `${result.length} characters`);
    assert.match(result, /\n\[There are more\./);
  }
});

Deno.test("a command line that is too complex to read is refused where there is a deny rule", async () => {
  const [{ status, result }] = await ran(await sharedServer(), [shell("$(a ".repeat(24_000))]);
  assert.equal(status, "denied");
  assert.match(result, /too complex/);
});

Deno.test("a cancel does not wait until every complex command of a reply has been read", async () => {
  const server = await sharedServer();
  const made = Array(20).fill(shell("$(a ".repeat(24_000)));
  const session = await server.session([calls(...made), say("done")], BYPASS);
  await session.send();
  await until("the calls are stored", async () => (await session.calls()).length > 0);
  await session.cancel();
  await until("the last call has ended", async () => (await session.calls()).at(-1).result);
  assert.equal((await session.calls()).at(-1).status, "cancelled");
});

Deno.test("edits of a large file in one reply build on each other, and each diff shows its own lines [long]", async () => {
  const server = await sharedServer();
  const filler = "some text\n".repeat(500_000);
  writeFiles(server.workspace, { "large.txt": `first\n${filler}last\n` });
  const edit = (old_text, new_text) => call("edit_file", { path: "large.txt", old_text, new_text });
  const session = await server.session([calls(edit("first", "one\ntwo"), edit("last", "end")), say("done")]);
  const { open_requests: requests } = await session.prompt();
  assert.match(requests[1].detail.diff, /\n@@ -500000,4 \+500000,4 @@\n( some text\n){3}-last\n\+end\n$/);
  await session.cancel();
  const [, , end] = await results(
    edit("first", "one\ntwo"),
    edit("last", "end"),
    read("large.txt", { offset: 500_003 }),
  );
  assert.equal(end, "500003\tend");
});

Deno.test("a secret is not replaced by the marker that stood for it", async () => {
  const { workspace } = await sharedServer();
  writeFiles(workspace, { "app.env": `KEY=${KEY}\nPORT=1\n` });
  const edit = (old_text, new_text) => call("edit_file", { path: "app.env", old_text, new_text });
  const [seen, ...refusals] = await results(
    read("app.env"),
    call("write_file", { path: "app.env", content: "KEY=[redacted]\nPORT=2\n" }),
    edit("[redacted]\nPORT=1", "[redacted]\nPORT=2"),
    edit("PORT=1", "COPY=[redacted]"),
  );
  assert.equal(seen, "1\tKEY=[redacted]\n2\tPORT=1");
  for (const refusal of refusals) assert.match(refusal, /stands for a secret/);
  await results(edit("PORT=1", "PORT=2"));
  assert.equal(textOf(workspace, "app.env"), `KEY=${KEY}\nPORT=2\n`);
});

Deno.test("bytes that read_file could not show are not replaced by what stood for them", async () => {
  const { workspace } = await sharedServer();
  writeFiles(workspace, { "old.txt": new Uint8Array([0x61, 0xe9]), "wide.txt": "x".repeat(40_000) });
  const writeBack = async (path) => {
    const [seen] = await results(read(path));
    return (await results(call("write_file", { path, content: seen.slice(2) })))[0];
  };
  assert.match(await writeBack("old.txt"), /Nothing was written.*not UTF-8/);
  assert.match(await writeBack("wide.txt"), /Nothing was written.*were cut/);
});

Deno.test("a file that is written back keeps its BOM and its line ends", async () => {
  const { workspace } = await sharedServer();
  writeFiles(workspace, { "windows.txt": "\ufeffa\r\nb\r\n" });
  await results(call("write_file", { path: "windows.txt", content: "a\nB\nc\n" }));
  assert.deepEqual(
    Deno.readFileSync(join(workspace, "windows.txt")),
    new TextEncoder().encode("\ufeffa\r\nB\r\nc\r\n"),
  );
});

Deno.test("a name that is nearly right gets the near one offered", async () => {
  const { workspace } = await sharedServer();
  writeFiles(workspace, { "near/Button.tsx": "x", "near/Shot 1\u202fPM.txt": "x" });
  const [wrongCase, wrongEnding, wrongFolder, oddSpace] = await results(
    read("near/button.tsx"),
    call("edit_file", { path: "near/Button.js", old_text: "x", new_text: "y" }),
    read("neat/Buton.tsx"),
    read("near/Shot 1 PM.txt"),
  );
  for (const result of [wrongCase, wrongEnding, wrongFolder]) {
    assert.match(result, /Did you mean \S+\/near\/Button\.tsx\?/);
  }
  assert.match(oddSpace, /Did you mean .*1\u202fPM/);
});

Deno.test("a near name that a rule keeps from being read is not offered", async () => {
  const { workspace } = await sharedServer();
  writeFiles(workspace, { "kept/hidden.txt": "x" });
  assert.deepEqual(await results(read("kept/hiden.txt")), [`There is no file ${workspace}/kept/hiden.txt.`]);
});

Deno.test("links that loop, or that double at each step, get an error", async () => {
  const { workspace } = await sharedServer();
  Deno.mkdirSync(join(workspace, "links"));
  const link = (target, name) => Deno.symlinkSync(target, join(workspace, "links", name));
  link("loop", "loop");
  link("absent/..", "0");
  for (let at = 1; at < 39; at++) link(`${at - 1}/${at - 1}`, String(at));
  for (const result of await results(read("links/loop"), read("links/38"))) assert.match(result, /too many links/);
});

Deno.test("search_files keeps to a glob, and shows each line around its matches once", async () => {
  const { workspace } = await sharedServer();
  writeFiles(workspace, { "around/a.ts": "1\n2\nhit\n4\nhit\n6\n7\n8\nhit\n", "around/b.md": "hit\n" });
  const [found] = await results(call("search_files", { pattern: "hit", path: "around", glob: "*.ts", context: 1 }));
  const lines = ["-2-2", ":3:hit", "-4-4", ":5:hit", "-6-6", "-8-8", ":9:hit"];
  assert.deepEqual(found.split("\n"), lines.map((line) => `around/a.ts${line}`));
});

Deno.test("replace_all changes every place, keeps the line ends, and says how many", async () => {
  const { workspace } = await sharedServer();
  const many = "a".repeat(LIMITS.replacedPlaces + 1);
  writeFiles(workspace, { "all.txt": "aaa é\r\nb\r\naa\r\n", "many.txt": many });
  const all = (path, old_text) => call("edit_file", { path, old_text, new_text: "$&\n", replace_all: true });
  const [changed, missing, tooMany] = await results(all("all.txt", "aa"), all("many.txt", "z"), all("many.txt", "a"));
  assert.equal(textOf(workspace, "all.txt"), "$&\r\na é\r\nb\r\n$&\r\n\r\n");
  assert.match(changed, /Places replaced: 2\./);
  assert.match(missing, /not found/);
  assert.match(tooMany, /limited to 10000 places/);
  assert.equal(textOf(workspace, "many.txt"), many);
});

Deno.test("an edit that misses by its indentation is told so", async () => {
  writeFiles((await sharedServer()).workspace, { "indented.txt": "\tone\n" });
  const edit = (old_text) => call("edit_file", { path: "indented.txt", old_text, new_text: "x" });
  const [near, far] = await results(edit("  one"), edit("  two"));
  assert.match(near, /indentation/);
  assert.doesNotMatch(far, /indentation/);
});
