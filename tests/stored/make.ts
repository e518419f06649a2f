/**
 * Stores a database made by this version, as tests/stored/VERSION.sql, for every later version to open and finish:
 *
 *     deno run -A tests/stored/make.ts
 *
 * Run it for a release that changes what is stored. The file of a released version is never made again.
 */
import assert from "node:assert/strict";
import { join } from "node:path";
import { RequestKind, VERSION } from "../../src/contract/mod.ts";
import { exists, writeFiles } from "../support/files.ts";
import { call, calls, say, shell } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { until } from "../support/wait.ts";
import { dumpDatabase } from "./dump.ts";
import { catalogue, FILES, fixturePath, OTHER_BOOT, PLACE, thisBoot } from "./world.ts";

await using tools = catalogue();
await using server = await startServer({ config: tools.config, files: FILES });
const begin = async (title, ...script) => {
  const session = await server.session(script, { title });
  await session.prompt(`Stored: ${title} ✓`);
  return session;
};

const granted = shell("echo granted >> ledger");
await (await begin("finished", calls(granted), say("first"), calls(granted), say("second")))
  .answer({ decision: "allow", scope: "session" });
await (await begin("command", calls(shell("echo approved >> ledger")), say("done"), say("queued done"))).send("queued");
await begin("file", calls(call("write_file", { path: "notes.txt", content: "new\n" })), say("done"));
await begin("question", calls(call("ask_user", { question: "Which?", options: ["Left", "Right"] })), say("done"));
await begin(
  "directory",
  calls(call("request_directory", { path: "../outside", reason: "data" })),
  calls(call("read_file", { path: "../outside/data.txt" })),
  say("done"),
);
await begin("network", calls(call("request_network_access", { hosts: ["example.com"], reason: "docs" })), say("done"));
await begin("install", calls(call("request_tool_install", { name: "hello", reason: "greeting" })), say("done"));

// The server dies while a command runs, and the command's traces are lost.
const lost = await begin(
  "recovery",
  calls(shell("echo again >> ledger; touch begun; until [ -e go ]; do sleep 0.1; done")),
  say("done"),
);
await server.client.resolve((await lost.settled()).open_requests[0].id, { decision: "allow" });
await until("the command runs", () => exists(server.workspace, "begun"));
await server.stop();
Deno.removeSync(join(server.home, "work", lost.id), { recursive: true });
writeFiles(server.workspace, { go: "" });
await server.start();
await lost.settled();
assert.deepEqual(new Set((await server.client.inbox()).items.map(({ kind }) => kind)), new Set(RequestKind.options));
await server.stop("SIGTERM");

const dump = `-- A database of Holdpoint ${VERSION}, written by make.ts.\n${await dumpDatabase(server.home)}`
  .replaceAll(server.folder.path, PLACE).replaceAll(thisBoot(), OTHER_BOOT);
Deno.writeTextFileSync(fixturePath(`${VERSION}.sql`), dump, { createNew: true });
