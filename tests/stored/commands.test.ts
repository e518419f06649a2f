import assert from "node:assert/strict";
import { join } from "node:path";
import { exists, textOf, writeFiles } from "../support/files.ts";
import { testNeeding } from "../support/needs.ts";
import { TestServer, TestSession } from "../support/server.ts";
import { until } from "../support/wait.ts";
import { loadDatabase } from "./dump.ts";
import { fixturePath, fixturesIn, OTHER_BOOT, PLACE, thisBoot } from "./world.ts";

/** The state folder as a killed release left it, with today's server not yet started. `files` names a snapshot. */
async function leftBehind(fixture, { files, boot = thisBoot() }) {
  const server = new TestServer();
  const place = server.folder.path;
  const read = (name) => textOf(fixturePath("commands"), name).replaceAll(PLACE, place).replaceAll(OTHER_BOOT, boot);
  const command = JSON.parse(read(fixture));
  writeFiles(server.home, { "config.toml": `sandbox = "${command.sandbox}"` });
  for (const [path, text] of Object.entries(command[files])) {
    if (text === null) Deno.mkdirSync(join(place, path), { recursive: true });
    else writeFiles(place, { [path]: text });
  }
  Deno.symlinkSync(Deno.execPath(), join(place, "deno"));
  await loadDatabase(server.home, read(fixture.replace(/json$/, "sql")));
  return Object.assign(server, { command, spool: join(place, command.spool) });
}

/** The release hid system paths that its machine had. Bubblewrap cannot cover one that this machine lacks. */
function withoutAbsentMounts(args) {
  const operands = { "--ro-bind": 2, "--tmpfs": 1, "--remount-ro": 1 };
  const kept = [];
  for (let at = 0; at < args.length; at++) {
    const count = operands[args[at]];
    const target = args[at + count] ?? "";
    if (/^\/(etc|var|run)\b/.test(target) && !exists(target)) at += count;
    else kept.push(args[at]);
  }
  return kept;
}

/** Starts the command as the release did, under the release's wrapper, and waits until it has printed. */
async function startWrapper({ command: { argv: [program, ...args], env }, workspace: cwd, spool }) {
  const io = { stdin: "null", stdout: "null", stderr: "null" };
  const options = { args: withoutAbsentMounts(args), env, cwd, clearEnv: true, detached: true, ...io };
  const child = new Deno.Command(program, options).spawn();
  let running = true;
  const ended = child.status.then(() => running = false);
  await until("the command prints", () => !running || textOf(spool, "output"));
  assert.equal(textOf(spool, "output"), "before\n");
  return {
    ended,
    async [Symbol.asyncDispose]() {
      if (running) Deno.kill(-child.pid, "SIGKILL");
      await ended;
    },
  };
}

/** Starts today's server, and gives the stored session. */
async function upgrade(server) {
  await server.start();
  const [{ id }] = (await server.client.sessions()).items;
  const [turn] = (await server.client.turns(id)).items;
  return Object.assign(new TestSession(server, id), { turnId: turn.id });
}

/** Output that the release never saw is passed on only by a server that is following the command. */
async function untilFollowed(server, session) {
  writeFiles(server.workspace, { speak: "" });
  await until("the server follows the command", async () => (await session.events("tool_output")).length > 1);
}

async function outcomeOf(session) {
  const turn = await session.settled();
  const [call] = await session.calls();
  const { exit_code, output } = JSON.parse(call.result) ?? {};
  return {
    turn: turn.status,
    call: call.status,
    exit_code,
    output,
    streamed: (await session.events("tool_output")).map(({ data }) => data.text).join(""),
    starts: (await session.events("tool_started")).length,
    completions: (await session.events("tool_completed")).length,
    ledger: textOf(session.server.workspace, "ledger"),
  };
}

/** The stored command exits with 3, and adds a line to the ledger each time it is run. */
function collected(output, ledger) {
  return {
    turn: "completed",
    call: "failed",
    exit_code: 3,
    output,
    streamed: output,
    starts: 1,
    completions: 1,
    ledger,
  };
}

for (const fixture of fixturesIn("commands", ".json")) {
  const { sandbox, argv } = JSON.parse(textOf(fixturePath("commands"), fixture));
  const sandboxed = sandbox !== "off";
  const test = sandboxed ? testNeeding("bubblewrap", exists(argv.find((it) => it.endsWith("/bwrap")))) : Deno.test;

  test(`${fixture}: a command that ended with no server is collected, and not run again`, async () => {
    await using server = await leftBehind(fixture, { files: "ended" });
    writeFiles(server.workspace, { speak: "", go: "" });
    assert.deepEqual(await outcomeOf(await upgrade(server)), collected("before\nduring\nafter\n", ""));
  });

  test(`${fixture}: a command that ended before a reboot gives its result, and is not run again`, async () => {
    await using server = await leftBehind(fixture, { files: "ended", boot: OTHER_BOOT });
    writeFiles(server.workspace, { speak: "", go: "" });
    assert.deepEqual(await outcomeOf(await upgrade(server)), collected("before\nduring\nafter\n", ""));
  });

  test(`${fixture}: a command that is still running is followed to its end`, async () => {
    await using server = await leftBehind(fixture, { files: "prepared" });
    await using _wrapper = await startWrapper(server);
    const session = await upgrade(server);
    await untilFollowed(server, session);
    writeFiles(server.workspace, { go: "" });
    assert.deepEqual(await outcomeOf(session), collected("before\nduring\nafter\n", "ran\n"));
  });

  test(`${fixture}: a command that is still running can be cancelled`, async () => {
    await using server = await leftBehind(fixture, { files: "prepared" });
    await using wrapper = await startWrapper(server);
    const session = await upgrade(server);
    await untilFollowed(server, session);
    await session.cancel();
    await wrapper.ended;
    const { turn, call, output, completions, ledger } = await outcomeOf(session);
    assert.deepEqual({ turn, call, completions, ledger }, {
      turn: "cancelled",
      call: "cancelled",
      completions: 1,
      ledger: "ran\n",
    });
    assert.match(output, /^before\nduring\n/);
  });

  if (!sandboxed) continue;

  test(`${fixture}: a command that is still running reaches the proxy of the new server`, async () => {
    await using server = await leftBehind(fixture, { files: "prepared" });
    await using _wrapper = await startWrapper(server);
    const session = await upgrade(server);
    writeFiles(server.workspace, { knock: "", speak: "", go: "" });
    assert.deepEqual(await outcomeOf(session), collected("before\nduring\nHTTP\nafter\n", "ran\n"));
  });
}
