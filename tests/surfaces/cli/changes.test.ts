import assert from "node:assert/strict";
import { basename } from "node:path";
import { fakeModel } from "../../support/fake-model.ts";
import { textOf, writeFiles } from "../../support/files.ts";
import { call, calls, say, shell } from "../../support/script.ts";
import { Computer } from "../../support/terminal.ts";

Deno.test("a run stops its processes as it ends, and its changes can be shown and reverted with no server", async () => {
  const edit = call("write_file", { path: "a.txt", content: "new\n" });
  using model = fakeModel([calls(edit, shell("echo up; sleep 100", { background: true })), say("done")]);
  using computer = new Computer({ "config.toml": model.config() });
  writeFiles(computer.workspace, { "a.txt": "old\n" });
  const id = basename(computer.record(await computer.run(["run", "go", "--approval-mode", "bypass-approvals"])).path);

  assert.match((await computer.run(["processes", id])).stdout, /^proc_1 +stopped .*sleep 100$/m);
  const shown = await computer.run(["changes", id]);
  assert.match(shown.stdout, /^modified {2}a\.txt\n[^]*-old\n\+new\n$/);
  assert.match(shown.stderr, /not in a git repository/);
  assert.equal((await computer.run(["revert", id])).stdout, "restored  a.txt\n");
  assert.equal(textOf(computer.workspace, "a.txt"), "old\n");
});
