import assert from "node:assert/strict";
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
