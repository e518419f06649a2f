import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { LIMITS } from "../src/contract/mod.ts";
import { replaceOnce } from "../src/tools/files/edit-file.ts";
import { exists, textOf, writeFiles } from "./support/files.ts";
import { call, calls, say, shell } from "./support/script.ts";
import { startServer } from "./support/server.ts";
import { until } from "./support/wait.ts";

Deno.test("tools", async (t) => {
  await using server = await startServer({ config: 'sandbox = "off"', files: { "AGENTS.md": "\ufeffUse tabs.\r\n" } });
  const { workspace } = server;
  const start = (...made) => server.session([calls(...made), say("done")], { approval_mode: "bypass-approvals" });
  const run = async (...made) => {
    const session = await start(...made);
    assert.equal((await session.prompt()).status, "completed");
    return await session.calls();
  };
  const results = async (...made) => (await run(...made)).map(({ result }) => result);
  const command = async (text, more?) => {
    const [{ status, result }] = await run(shell(text, more));
    return { status, ...JSON.parse(result) };
  };

  await t.step(
    "the system prompt has the workspace's AGENTS.md and the session's instructions, and stays fixed",
    async () => {
      const session = await server.session([say("a"), say("b")], { instructions: "Be brief." });
      await session.prompt();
      writeFiles(workspace, { "AGENTS.md": "Changed." });
      await session.prompt();
      assert.match((await server.client.preamble(session.id)).system, /\nUse tabs\.\n[^]*Be brief\.$/);
    },
  );

  await t.step("read_file numbers lines, pages, and says why it cannot", async () => {
    writeFiles(workspace, { "lines.txt": "a\r\nb\r\nc\r\n", "data.bin": new Uint8Array([1, 0, 2]) });
    await new Deno.Command("mkfifo", { args: [join(workspace, "pipe")] }).output();
    const read = (path, more?) => call("read_file", { path, ...more });
    const [whole, part, ...faults] = await results(
      read("lines.txt", { limit: null }),
      read("lines.txt", { offset: 2, limit: 1 }),
      ...["missing", "data.bin", ".", "pipe"].map((path) => read(path)),
    );
    assert.equal(whole, "1\ta\n2\tb\n3\tc");
    assert.match(part, /^2\tb\n.*offset 3/);
    assert.match(faults.join("|"), /no file.*\|.*binary.*\|.*folder.*\|.*not a regular file/);
  });

  await t.step("list_files and search_files leave out what git ignores, and follow no links", async () => {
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

  await t.step("a pattern that backtracks for ever holds up nothing, and can be cancelled", async () => {
    writeFiles(workspace, { "slow.txt": `${"a".repeat(60)}!` });
    const session = await start(call("search_files", { pattern: "^(a+)+$", path: "slow.txt" }));
    await session.send();
    await session.event("tool_started");
    assert.equal((await command("true")).exit_code, 0);
    assert.equal((await session.cancel()).status, "cancelled");
  });

  await t.step("file tools stay inside the workspace, by the real path, and raise no request", async () => {
    Deno.symlinkSync(join(server.folder.path, "outside/new.txt"), join(workspace, "dangling"));
    const paths = [
      "../outside/secret.ts",
      "tree/link/secret.ts",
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
    assert.deepEqual([textOf(server.folder.path, "outside/secret.ts"), exists(server.folder.path, "outside/new.txt")], [
      "needle",
      false,
    ]);
  });

  await t.step("an edit leaves the bytes outside it, and the file's mode, as they were", async () => {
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

  await t.step("an edit must match once, and may be of a file that an earlier call makes", async () => {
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

  await t.step("an unknown tool or wrong arguments give an error result", async () => {
    const made = await run(call("nothing"), call("run_shell", { cmd: "ls" }), shell("a\0b"), call("ask_user", {}));
    assert.deepEqual(made.map(({ status }) => status), Array(4).fill("failed"));
    assert.match(
      made.map(({ result }) => result).join("|"),
      /Unknown tool.*\|.*command: is required\|.*NUL\|.*question/,
    );
  });

  await t.step(
    "a command gives its exit code and both streams, and does not wait for input or its background",
    async () => {
      const failed = await command("echo out; echo err > /dev/stderr; pwd; exit 3");
      assert.deepEqual([failed.status, failed.exit_code, failed.output], ["failed", 3, `out\nerr\n${workspace}\n`]);
      assert.equal((await command("sleep 600 & echo hi")).output, "hi\n");
      assert.deepEqual([(await command("cat")).exit_code, (await command("trap 'kill 0' EXIT; echo kept")).output], [
        0,
        "kept\n",
      ]);
      assert.doesNotMatch((await command("env")).output, /HOLDPOINT_TOKEN|test-admin-token/);
    },
  );

  await t.step("output streams while the command runs", async () => {
    const session = await start(shell("echo early; until [ -e proceed ]; do sleep 0.01; done; echo late"));
    await session.send();
    assert.equal((await session.event("tool_output")).data.text, "early\n");
    writeFiles(workspace, { proceed: "" });
    await session.ended();
    assert.equal((await session.events("tool_output")).map(({ data }) => data.text).join(""), "early\nlate\n");
  });

  await t.step("the time limit stops a command, even one that ignores TERM", async () => {
    const stopped = await command("echo begun; trap '' TERM; echo $$ > stubborn; sleep 600", { timeout_seconds: 0.3 });
    assert.deepEqual([stopped.status, stopped.timed_out, stopped.output], ["failed", true, "begun\n"]);
    await until("it is gone", () => textOf("/proc", textOf(workspace, "stubborn").trim(), "cmdline") === "");
  });

  await t.step(
    "long output keeps its head and tail, with more in a file; bytes that are not text are cleaned",
    async () => {
      const { output } = await command("printf HEAD; head -c 200000000 /dev/zero | tr '\\0' x; printf TAIL");
      assert.ok(output.length < LIMITS.resultChars + 500);
      const [, cut, path] = /^HEADx+\n\[… (\d+) bytes cut; more of the output is in (\S+) …\]\nx+TAIL$/.exec(output);
      assert.equal(Number(cut), 200_000_008 - LIMITS.resultChars);
      assert.ok(Deno.statSync(path).size < LIMITS.keptOutputBytes + 500);
      assert.equal((await command("printf 'a\\0b\\377c'")).output, "a\ufffdb\ufffdc");
      assert.match((await command("yes")).output, /reached its limit/);
    },
  );
});

Deno.test("an edit changes nothing outside its match, whatever the line ends", async () => {
  const lines = fc.array(fc.constantFrom("a", "é", "\n", "\r\n", " ")).map((parts) => parts.join(""));
  const property = fc.property(lines, lines, fc.constantFrom("\n", "\r\n"), (before, after, end) => {
    assert.equal(replaceOnce(`${before}<${end}>${after}`, "<\n>", "[\n]"), `${before}[${end}]${after}`);
  });
  await fc.assert(property, { seed: 1 });
});
