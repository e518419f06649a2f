import assert from "node:assert/strict";
import { git } from "../../support/git.ts";
import { findProgram, testNeeding } from "../../support/needs.ts";
import { commands } from "../../support/outside.ts";
import { startServer } from "../../support/server.ts";

const test = testNeeding("bubblewrap, git and curl", ["bwrap", "git", "curl"].every((it) => findProgram(it)));

test("a command that fails on a guard is told which", async () => {
  await using server = await startServer({ config: 'sandbox = "required"' });
  git(server.workspace, "init", "-q");
  const guards = {
    "git remote add origin ../other": /\.git\/config/,
    "echo > .git/hooks/pre-commit": /\.git\/hooks/,
    "touch /usr/holdpoint-test": /request_directory/,
    "curl -sS localhost:8123": /background processes/,
    "false": /^none$/,
    "echo Read-only file system": /^none$/,
  };
  const results = await commands(server, Object.keys(guards));
  for (const [at, guard] of Object.values(guards).entries()) {
    assert.match(results[at].sandbox ?? "none", guard, results[at].output);
  }
});

Deno.test("no guard is blamed where there is no sandbox", async () => {
  await using server = await startServer({ config: 'sandbox = "off"' });
  const [result] = await commands(server, ["echo Read-only file system; false"]);
  assert.deepEqual([result.exit_code, result.sandbox], [1, undefined]);
});
