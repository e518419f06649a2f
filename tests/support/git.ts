import assert from "node:assert/strict";
import { situationOf } from "./policy.ts";

/** Runs git with none of the developer's settings, and gives its output. */
export function git(cwd: string, ...args: string[]) {
  const env = { PATH: Deno.env.get("PATH")!, GIT_CONFIG_NOSYSTEM: "1" };
  const { success, stdout, stderr } = new Deno.Command("git", { args, cwd, env, clearEnv: true }).outputSync();
  assert.ok(success, new TextDecoder().decode(stderr));
  return new TextDecoder().decode(stdout);
}

/** The scope of a session that has this workspace and nothing else. */
export function scopeIn(workspace: string, rules = {}) {
  return {
    sessionId: "session",
    ...situationOf(rules, {}, workspace),
    mode: "default",
    grants: [],
    folders: { scratch: "/nowhere/scratch", output: "/nowhere/output", spool: "/nowhere/spool" },
    closedPaths: [],
    credentialPaths: [],
    programPaths: [],
  };
}
