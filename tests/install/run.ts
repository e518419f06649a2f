import assert from "node:assert/strict";

/** Runs a command that must succeed, and gives its stdout. */
export async function run(command, args, options = {}) {
  const { code, stdout, stderr } = await new Deno.Command(command, { args, stdin: "null", ...options }).output();
  assert.equal(
    code,
    0,
    `${command} ${args.join(" ")}\n${new TextDecoder().decode(stdout)}${new TextDecoder().decode(stderr)}`,
  );
  return new TextDecoder().decode(stdout);
}
