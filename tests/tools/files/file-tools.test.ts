import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { replaceOnce } from "../../../src/tools/files/edit-file.ts";
import { exists, textOf, writeFiles } from "../../support/files.ts";
import { BYPASS, commands, ran } from "../../support/outside.ts";
import { call, calls, say, shell } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";

const sharedServer = shared(() => startServer({ config: 'sandbox = "off"' }));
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
  const search = call("search_files", { pattern: "^(a+)+$", path: "slow.txt" });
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

Deno.test("an edit changes nothing outside its match, whatever the line ends", async () => {
  const lines = fc.array(fc.constantFrom("a", "é", "\n", "\r\n", " ")).map((parts) => parts.join(""));
  const property = fc.property(lines, lines, fc.constantFrom("\n", "\r\n"), (before, after, end) => {
    assert.equal(replaceOnce(`${before}<${end}>${after}`, "<\n>", "[\n]"), `${before}[${end}]${after}`);
  });
  await fc.assert(property, { seed: 1 });
});
