import assert from "node:assert/strict";
import { join } from "node:path";
import { LIMITS } from "../../src/contract/mod.ts";
import { ROOT } from "../support/files.ts";
import { startServer } from "../support/server.ts";
import { mcpClient, textOf } from "./client.ts";
import { upstream } from "./upstream.ts";

Deno.test("a server whose list has no lifetime, as by the SDK's default, is not asked for it at each call", async () => {
  using shop = upstream();
  await using server = await startServer({ config: `[rules]\nallow = ["mcp__shop__*"]\n${shop.config()}` });
  await using mcp = await mcpClient(server, { servers: ["shop"] });
  await mcp.tools();
  const methods = [];
  shop.intercept = (request) => void methods.push(request.headers.get("mcp-method"));
  for (const text of ["a", "b", "c"]) assert.equal(textOf(await mcp.call("shop__look", { text })), `saw ${text}`);
  assert.deepEqual(methods, ["tools/call", "tools/call", "tools/call"]);
});

Deno.test("[long] the first list has the tools of a command that is slow to start, as one that npx downloads", async () => {
  const program = [Deno.execPath(), "run", "-A", "--no-config", join(ROOT, "tests/tools/mcp/asking-server.ts")];
  const args = ["-c", `sleep ${LIMITS.gatewayListSeconds + 1}; exec "$@"`, "sh", ...program];
  await using server = await startServer({ config: `[mcp.late]\ncommand = "sh"\nargs = ${JSON.stringify(args)}` });
  await using mcp = await mcpClient(server);
  assert.match((await mcp.tools())[0].name, /^late__/);
});
