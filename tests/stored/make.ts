/**
 * Stores a database made by this version, for every later version to open and finish:
 *
 *     deno run -A --no-check tests/stored/make.ts
 *
 * The file is tests/stored/VERSION-N.sql, where N is the number of the last migration. Run it for a release that
 * changes what is stored. It replaces no file, since that of a released version must never be made again.
 */
import assert from "node:assert/strict";
import { join } from "node:path";
import { MIGRATIONS } from "../../migrations/mod.ts";
import { VERSION } from "../../src/contract/mod.ts";
import { sha256 } from "../../src/support/ids.ts";
import { idIn, mcpClient } from "../gateway/client.ts";
import { exists, writeFiles } from "../support/files.ts";
import { ALLOW, call, calls, say, shell } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { seenWith } from "../support/team.ts";
import { until } from "../support/wait.ts";
import { claimant, REFUND, refunding } from "../support/workers.ts";
import { dumpDatabase, moved } from "./dump.ts";
import {
  EVERY_SORT,
  FILED,
  FILES,
  fixturePath,
  GATEWAY_TOKEN,
  LONG_TEXT,
  MCP_SERVER,
  OTHER_BOOT,
  PLACE,
  SEATS,
  SERVICE_TOKEN,
  services,
  sortsOf,
  thisBoot,
} from "./world.ts";

await using world = services();
await using server = await startServer({ config: world.config, files: FILES, process: true });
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

await begin("long", calls(call("write_file", { path: "long.txt", content: LONG_TEXT })), say("done"));
const steered = await begin("steered", calls(shell("echo steered >> ledger")), say("done"));
await server.client.prompt(steered.id, { prompt: "Be brief.", steer: true });

const elicitation = { method: "elicitation/create", params: { message: "How many seats?", requestedSchema: SEATS } };
const asking = await server.session([calls(call("mcp__s__ask", { requests: { a: elicitation } })), say("done")], {
  title: "form",
  mcp_servers: { s: MCP_SERVER },
});
await asking.send();
await asking.answer(ALLOW);

world.model.replies.push(calls(call("list_files")));
await (await server.session(undefined, { title: "budget", budget: { tokens: 100 } })).prompt();

// One call of a session's own tool waits for its approval. The worker of another goes silent.
await (await refunding(server, { approval: "always" }, { title: "own tool" })).settled();
const abandoned = await refunding(server, {}, { title: "lost worker" });
await claimant(server, abandoned.id).claim({ lease_seconds: 1 });
await until("the lease runs out", async () => (await abandoned.settled()).status === "waiting");

const { token } = await server.client.createToken({ name: "service", scope: "service", tools: [REFUND.name] });
const service = seenWith(server, token).client;
for (const request of [FILED.approval, FILED.question, FILED.form]) await service.file(request);

for (const name of ["first", "second"]) await server.client.createPerson({ name, groups: ["finance"] });
const voter = await server.client.createToken({ name: "first", scope: "member", person: "first" });
await seenWith(server, voter.token).client.resolve((await service.file(FILED.quorum)).id, ALLOW);

const claimed = await service.file(FILED.claimed);
await server.client.resolve(claimed.id, ALLOW);
await service.claim(claimed.id, { claimant: "earlier" });

const mcp = await mcpClient(server);
const gatewayHas = (kind) => async () => sortsOf((await server.client.inbox()).items).includes(`gateway ${kind}`);
await server.client.resolve(idIn(await mcp.call("modern__ask", { requests: { a: elicitation } })), ALLOW);
await until("the gateway's server asks", gatewayHas("form"));
await mcp.call("holdpoint_ask", { question: "Which?", options: ["Left", "Right"] });
await mcp.call("older__ask", { requests: {} });
const cut = idIn(await mcp.call("older__ask", { requests: {}, hang: true }));
await server.client.resolve(cut, ALLOW);
await until("the gateway's call runs", async () => (await server.client.request(cut)).claimed_at);
await mcp.client.close();

// The server dies while that call and a command run, and the command's traces are lost.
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
await until("the gateway asks about its lost call", gatewayHas("recovery"));
assert.deepEqual(sortsOf((await server.client.inbox()).items), EVERY_SORT);
await server.stop("SIGTERM");

const dump = `-- A database of Holdpoint ${VERSION}, written by make.ts.\n${
  moved(await dumpDatabase(server.home), server.folder.path, PLACE)
}`
  .replaceAll(thisBoot(), OTHER_BOOT)
  .replaceAll(sha256(mcp.token), sha256(GATEWAY_TOKEN))
  .replaceAll(sha256(token), sha256(SERVICE_TOKEN));
const [migration] = Object.keys(MIGRATIONS).at(-1)!.split("-");
Deno.writeTextFileSync(fixturePath(`${VERSION}-${migration}.sql`), dump, { createNew: true });
