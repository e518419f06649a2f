import assert from "node:assert/strict";
import { join } from "node:path";
import { createMcpHandler, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { sleep } from "../../../src/support/clock.ts";
import { exists, ROOT, tempFolder, textOf } from "../../support/files.ts";
import { mockSite } from "../../support/outside.ts";
import { ALLOW, call, calls, DENY, say } from "../../support/script.ts";
import { startServer, TestSession } from "../../support/server.ts";
import { sharedServer } from "../../support/shared-server.ts";
import { until } from "../../support/wait.ts";

const setUp = sharedServer();

const OLDER = {
  command: Deno.execPath(),
  args: ["run", "-A", "--no-config", join(ROOT, "tests/tools/mcp/asking-server.ts")],
};
const MODERN = { ...OLDER, env: { MODERN: "1" } };

const SEATS = { type: "object", properties: { seats: { type: "integer", maximum: 8 } }, required: ["seats"] };
const form = (message = "How many seats?", requestedSchema: object = SEATS) => ({
  method: "elicitation/create",
  params: { message, requestedSchema },
});
const TWO_SEATS = { values: { seats: 2 } };
const ACCEPTED = { action: "accept", content: { seats: 2 } };

/** A session whose turn has called `ask`, and is waiting or has ended. */
async function asking(server, mcp, args: object = { requests: { a: form() } }, more = {}): Promise<TestSession> {
  const script = [calls(call("mcp__s__ask", args)), say("done")];
  const session = await server.session(script, { mcp_servers: { s: mcp }, approval_mode: "bypass-approvals", ...more });
  await session.prompt();
  return session;
}

const resultOf = async (session: TestSession) => (await session.calls())[0].result!;

for (const [revision, mcp] of Object.entries({ "2025-11-25": OLDER, "2026-07-28": MODERN })) {
  Deno.test(`MCP ${revision}: each elicitation is a form, whose answer or denial goes back to the call`, async () => {
    const { server } = await setUp();
    const session = await asking(server, mcp, { requests: { a: form(), b: form("And children?") } });
    const [request] = (await session.settled()).open_requests;
    assert.partialDeepStrictEqual(request, { kind: "form", title: "How many seats?", detail: { schema: SEATS } });
    await assert.rejects(server.client.resolve(request.id, { values: { seats: 9 } }), /at most 8/);
    assert.equal((await session.answer(TWO_SEATS)).open_requests[0].title, "And children?");
    assert.equal((await session.answer(DENY)).status, "completed");
    assert.deepEqual(JSON.parse(await resultOf(session)), { a: ACCEPTED, b: { action: "decline" } });
    assert.equal((await session.events("tool_started")).length, 1);
  });

  Deno.test(`MCP ${revision}: a form that cannot be shown fails its call, and says why`, async () => {
    const { server } = await setUp();
    const unusable = { type: "object", properties: { a: { type: "integer", minimum: 2, maximum: 1 } } };
    const session = await asking(server, mcp, { requests: { a: form("?", unusable) } });
    assert.match(await resultOf(session), /its form cannot be shown: schema\.properties\.a/);
  });
}

Deno.test("a call's time limit stops while a person is asked, and runs again afterwards [long]", async () => {
  const { server } = await setUp();
  const seconds = 3;
  const limited = { ...OLDER, timeout_seconds: seconds };
  const patient = await asking(server, limited);
  const limitPassed = sleep(seconds * 1000);
  const hanging = await asking(server, limited, { requests: { a: form() }, hang: true });
  await hanging.answer(TWO_SEATS);
  assert.match(await resultOf(hanging), /timed out/);
  await limitPassed;
  await patient.answer(TWO_SEATS);
  assert.deepEqual(JSON.parse(await resultOf(patient)), { a: ACCEPTED });
});

Deno.test("after a kill, a 2026-07-28 call goes on with its answer, and an older one is put before a person", async () => {
  const { server } = await setUp();
  await server.expectKills();
  const [modern, older] = await Promise.all([asking(server, MODERN), asking(server, OLDER)]);
  await server.restart();
  await modern.answer(TWO_SEATS);
  assert.deepEqual(JSON.parse(await resultOf(modern)), { a: ACCEPTED });

  assert.equal((await older.answer(TWO_SEATS)).open_requests[0].kind, "recovery");
  assert.equal((await older.answer(ALLOW)).open_requests[0].kind, "form");
  await older.answer(TWO_SEATS);
  assert.deepEqual(JSON.parse(await resultOf(older)), { a: ACCEPTED });
});

Deno.test("an answer that is given to another server reaches the call where it is open", async () => {
  const { server } = await setUp();
  const session = await asking(server, OLDER);
  await using other = await startServer({ beside: server });
  session.server = other;
  assert.equal((await session.answer(TWO_SEATS)).status, "completed");
  assert.deepEqual(JSON.parse(await resultOf(session)), { a: ACCEPTED });
});

Deno.test("a cancel during a form tells the waiting server, and leaves the outcome unknown", async () => {
  const { server } = await setUp();
  using folder = tempFolder();
  const session = await asking(server, { ...OLDER, cwd: folder.path });
  await session.cancel();
  assert.equal((await session.calls())[0].status, "unknown");
  const heard = () => exists(join(folder.path, "heard")) ? textOf(folder.path, "heard") : "";
  await until("the server is told", () => /"cancel"/.test(heard()) && /notifications\/cancelled/.test(heard()));
});

Deno.test("with nobody there forms are declined, and a server that never stops asking is cut off", async () => {
  const { server } = await setUp();
  const session = await asking(server, MODERN, { requests: { a: form() }, endless: true }, { unattended: ["form"] });
  assert.match(await resultOf(session), /asked for input more than 20 times/);
});

Deno.test("a server made with the MCP SDK gets the answer to its form over HTTP", async () => {
  const { server } = await setUp();
  const handler = createMcpHandler(() => {
    const mcp = new McpServer({ name: "tables", version: "1" });
    mcp.registerTool("ask", { inputSchema: z.object({}) }, (_, { mcpReq: { inputResponses } }) => {
      if (inputResponses) return { content: [{ type: "text", text: JSON.stringify(inputResponses) }] };
      return inputRequired({ inputRequests: { a: inputRequired.elicit(form().params as never) } });
    });
    return mcp;
  });
  using site = mockSite((request) => handler.fetch(request));
  const session = await asking(server, { url: site.url }, {});
  await session.answer(TWO_SEATS);
  assert.deepEqual(JSON.parse(await resultOf(session)), { a: ACCEPTED });
  await server.client.closeSession(session.id);
  await handler.close();
});
