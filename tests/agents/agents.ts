/**
 * The real Claude Code, Codex and opencode, against a fake model. They are some 900 MB from the npm registry, so this is not
 * among the tests that run by default. CI names it, as you can:
 *
 *     deno test -A --no-check tests/agents/agents.ts
 *
 * They run only in a network namespace that has nothing but loopback, with a scratch HOME. The tests themselves are in
 * isolated.ts (the hook) and gateway.ts, which this starts in there.
 */
import assert from "node:assert/strict";
import { join } from "node:path";
import { DENO_DIR, exists, ROOT, tempFolder } from "../support/files.ts";
import { findProgram, testNeeding } from "../support/needs.ts";
import { startProcess } from "../support/node-project.ts";

const PINS = {
  "Claude Code": { name: "@anthropic-ai/claude-code-linux-x64", version: "2.1.358", program: "claude" },
  Codex: { name: "@openai/codex", version: "0.177.3-linux-x64", program: "vendor/x86_64-unknown-linux-musl/bin/codex" },
  opencode: { name: "opencode-linux-x64", version: "1.18.33", program: "bin/opencode" },
};

const canIsolate = Deno.build.target.startsWith("x86_64-unknown-linux") &&
  ["npm", "unshare", "ip"].every((name) => findProgram(name)) &&
  new Deno.Command("unshare", { args: ["-rn", "true"] }).outputSync().success;

/** The program's path. It is kept in Deno's cache folder, and none of the package's scripts is run. */
async function install({ name, version, program }) {
  const prefix = join(DENO_DIR, "holdpoint-agents", `${name}@${version}`);
  const path = join(prefix, "node_modules", name, program);
  if (exists(prefix, "package-lock.json") && exists(path)) return path;
  const args = ["install", "--prefix", prefix, "--ignore-scripts", "--no-audit", `${name}@${version}`];
  const { success, stderr } = await new Deno.Command("npm", { args }).output();
  assert.ok(success, new TextDecoder().decode(stderr));
  return path;
}

for (const [agent, pin] of Object.entries(PINS)) {
  testNeeding("npm, ip and unshare on x86-64 Linux", canIsolate)(`the real ${agent} obeys the inbox`, async () => {
    using scratch = tempFolder();
    const env = {
      HOME: scratch.path,
      TMPDIR: scratch.path,
      PATH: "/usr/sbin:/usr/bin:/sbin:/bin",
      DENO_DIR,
      DENO_NO_PACKAGE_JSON: "1",
      DENO_NO_UPDATE_CHECK: "1",
      NO_COLOR: "1",
      AGENT_PROGRAM: await install(pin),
    };
    const test = [
      Deno.execPath(),
      "test",
      "-A",
      "--no-check",
      `--filter=/^${agent}/`,
      "tests/agents/isolated.ts",
      "tests/agents/gateway.ts",
    ];
    const isolate = ["-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
    await using tests = startProcess("unshare", [...isolate, ...test], { cwd: ROOT, env });
    const { code, stdout, stderr } = await tests.ended();
    assert.equal(code, 0, stdout + stderr);
    assert.match(stdout, /^ok \| [1-9]\d* passed/m);
    console.log(stdout.match(/^.* \.\.\. ok .*$/gm)!.join("\n"));
  });
}
