import assert from "node:assert/strict";
import { exists, writeFiles } from "../support/files.ts";
import { ran } from "../support/outside.ts";
import { ALLOW, call, calls, say, shell } from "../support/script.ts";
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

Deno.test("a command with an argument that the tool does not know is not run", async () => {
  const server = await sharedServer();
  writeFiles(server.workspace, { "build/kept": "", "sub/build/old": "" });
  const [{ status, result }] = await ran(server, [shell("rm -rf build", { workdir: "sub" })]);
  assert.equal(status, "failed");
  assert.match(result, /workdir: is not an argument of this tool; the nearest is command/);
  assert.ok(exists(server.workspace, "build/kept"));
});

Deno.test("the error for an unknown tool names the nearest, and lists the others", async () => {
  const [{ result }] = await ran(await sharedServer(), [call("shell", { command: "ls" })]);
  assert.match(result, /The nearest is run_shell\. .*read_file, list_files/);
});

Deno.test("a tool whose name is spelt another way is gated and shown under its own name", async () => {
  const session = await (await sharedServer()).session([calls(call("RunShell", { command: "echo hi" })), say("")]);
  assert.equal((await session.prompt()).open_requests[0].tool, "run_shell");
  await session.answer(ALLOW);
  assert.partialDeepStrictEqual(await session.calls(), [{ name: "run_shell", status: "succeeded" }]);
});

Deno.test("questions that are sent as JSON text are answered as a group", async () => {
  const questions = JSON.stringify([{ question: "A?" }, { question: "B?" }]);
  const session = await (await sharedServer()).session([calls(call("ask_user", { questions })), say("")]);
  await session.send();
  await session.answer({ answers: { q0: "a", q1: "b" } });
  assert.deepEqual(JSON.parse((await session.calls())[0].result), { answers: { "A?": "a", "B?": "b" } });
});

Deno.test("the built-in tools' schemas use only the keywords that every provider takes", async () => {
  const server = await sharedServer();
  const session = await server.session([say("")]);
  await session.prompt();
  const check = ({ type, description, properties = {}, required: _, items, anyOf, ...others }) => {
    assert.deepEqual(others, {});
    if (anyOf) assert.deepEqual({ type, description }, { type: undefined, description: undefined });
    else assert.match(type, /^(string|number|integer|boolean|array|object)$/);
    [...Object.values(properties), ...anyOf ?? [], ...items ? [items] : []].forEach(check);
  };
  const { tools } = await server.client.preamble(session.id);
  assert.ok(tools.length > 10);
  for (const { parameters } of tools) check(parameters);
});
