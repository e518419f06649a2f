import assert from "node:assert/strict";
import { writeFiles } from "../support/files.ts";
import { ran } from "../support/outside.ts";
import { call, say, shell } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";

const sharedServer = shared(() =>
  startServer({ config: 'sandbox = "off"', files: { "AGENTS.md": "\ufeffUse tabs.\r\n" } })
);

Deno.test("the system prompt has the workspace's AGENTS.md and the session's instructions, and stays fixed", async () => {
  const server = await sharedServer();
  const session = await server.session([say("a"), say("b")], { instructions: "Be brief." });
  await session.prompt();
  writeFiles(server.workspace, { "AGENTS.md": "Changed." });
  await session.prompt();
  assert.match((await server.client.preamble(session.id)).system, /\nUse tabs\.\n[^]*Be brief\.$/);
});

Deno.test("an unknown tool or wrong arguments give an error result", async () => {
  const server = await sharedServer();
  const made = await ran(server, [
    call("nothing"),
    call("run_shell", { cmd: "ls" }),
    shell("a\0b"),
    call("ask_user", {}),
  ]);
  assert.deepEqual(made.map(({ status }) => status), Array(4).fill("failed"));
  assert.match(
    made.map(({ result }) => result).join("|"),
    /Unknown tool.*\|.*command: is required.*\|.*NUL.*\|.*question/,
  );
});
