import assert from "node:assert/strict";
import { basename } from "node:path";
import { LIMITS } from "../../../src/contract/mod.ts";
import { fakeModel } from "../../support/fake-model.ts";
import { exists, textOf, writeFiles } from "../../support/files.ts";
import { call, calls, say, shell } from "../../support/script.ts";
import { Computer, terminalTest } from "../../support/terminal.ts";
import { commitAll, test } from "../../tools/changes/project.ts";

const BYPASS = ["--approval-mode", "bypass-approvals"];

Deno.test("a run stops its processes as it ends, and its changes can be shown and reverted with no server [long]", async () => {
  const edit = call("write_file", { path: "a.txt", content: "new\n" });
  using model = fakeModel([calls(edit, shell("echo up; sleep 100", { background: true })), say("done")]);
  using computer = new Computer({ "config.toml": model.config() });
  writeFiles(computer.workspace, { "a.txt": "old\n" });
  const id = basename(computer.record(await computer.spawn(["run", "go", ...BYPASS]).ended).path);

  assert.match((await computer.run(["processes", id])).stdout, /^proc_1 +stopped .*sleep 100$/m);
  const shown = await computer.run(["changes", id]);
  assert.match(shown.stdout, /^modified {2}a\.txt\n[^]*-old\n\+new\n$/);
  assert.match(shown.stderr, /not in a git repository/);
  assert.equal((await computer.run(["revert", id])).stdout, "restored  a.txt\n");
  assert.equal(textOf(computer.workspace, "a.txt"), "old\n");
});

test("revert stops at a turn that changed only what was not kept, and says which turn to name [long]", async () => {
  const big = shell(`truncate -s ${LIMITS.snapshotFileBytes + 1} big`);
  using model = fakeModel([calls(shell("echo >good.js")), say("done"), calls(big), say("done")]);
  using computer = new Computer({ "config.toml": model.config() });
  writeFiles(computer.workspace, { "a.txt": "" });
  commitAll(computer.workspace);
  const { id } = computer.record(await computer.run(["run", "one", ...BYPASS]));
  await computer.run(["run", "two", "--resume", id, ...BYPASS]);

  const { code, stderr } = await computer.run(["revert", id]);
  assert.equal(code, 1);
  assert.match(stderr, /big\. It is over 8 MB[^]*nothing was reverted\. The latest turn that can be reverted is turn_/);
  assert.equal(exists(computer.workspace, "good.js"), true);
});

terminalTest(
  "on a terminal, revert lists the files and lets each be kept, and --undo takes it back [long]",
  async () => {
    using computer = new Computer();
    writeFiles(computer.workspace, { ".gitignore": ".env\n" });
    commitAll(computer.workspace);
    writeFiles(computer.workspace, { "untouched": "not committed" });
    const script = [
      calls(shell("echo >chapter.md; echo >.env"), call("write_file", { path: "new.js", content: "js" })),
    ];
    const { id, path } = computer.record(await computer.run(computer.scripted([...script, say("done")], ...BYPASS)));
    assert.equal(
      [...Deno.readDirSync(`${path}/spool/contents/contents`)].length,
      2,
      "only what changed is in the record",
    );

    await using terminal = computer.terminal(["revert", id]);
    assert.match(await terminal.answer("1"), /1 \* remove +chapter\.md\n.*2 {3}remove +new\.js\n[^]*Left out: \.env/);
    assert.equal(exists(computer.workspace, "new.js"), true);
    assert.match(await terminal.answer("y"), /keep +chapter\.md/);
    assert.equal((await terminal.ended).code, 0);
    assert.deepEqual(["chapter.md", "new.js"].filter((name) => exists(computer.workspace, name)), ["chapter.md"]);

    assert.equal((await computer.run(["revert", id, "--undo"])).stdout, "restored  new.js\n");
    assert.equal(textOf(computer.workspace, "new.js"), "js");
    Deno.removeSync(path, { recursive: true });
    assert.equal(textOf(/set aside in (.*)/.exec(terminal.screen)![1], "new.js"), "js");
  },
);
