/** MCP's own conformance suite, through the gateway to a server with the tools that the suite expects. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { tempFolder } from "../support/files.ts";
import { startProcess } from "../support/node-project.ts";
import { mockSite } from "../support/outside.ts";
import { cleanEnv, startServer } from "../support/server.ts";
import { IMAGE } from "./upstream.ts";

const SUITE = "npm:@modelcontextprotocol/conformance@0.1.16";
/** The others need resources, prompts, logging or sampling. */
const SCENARIOS = [
  "server-initialize",
  "ping",
  "tools-list",
  ...["simple-text", "image", "audio", "embedded-resource", "mixed-content", "error", "with-progress"]
    .map((it) => `tools-call-${it}`),
  "json-schema-2020-12",
  "dns-rebinding-protection",
];

const TEXT = { type: "text", text: "Hello." };
const RESOURCE = { type: "resource", resource: { uri: "test://note", mimeType: "text/plain", text: "A note." } };
const RESULTS = {
  test_simple_text: { content: [TEXT] },
  test_image_content: { content: [IMAGE] },
  test_audio_content: { content: [{ type: "audio", mimeType: "audio/wav", data: "UklGRg==" }] },
  test_embedded_resource: { content: [RESOURCE] },
  test_multiple_content_types: { content: [TEXT, IMAGE, RESOURCE] },
  test_error_handling: { content: [TEXT], isError: true },
  test_tool_with_progress: { content: [TEXT] },
  json_schema_2020_12_tool: { content: [TEXT] },
};
const inputSchema = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  $defs: { address: { type: "object" } },
  properties: { address: { $ref: "#/$defs/address" } },
  additionalProperties: false,
};

function expectedServer() {
  const server = new Server({ name: "expected", version: "1" }, { capabilities: { tools: {} } });
  const tools = Object.keys(RESULTS).map((name) => ({ name, description: name, inputSchema }));
  server.setRequestHandler("tools/list", () => ({ tools }));
  server.setRequestHandler("tools/call", async ({ params: { name, _meta } }, { mcpReq }) => {
    for (const progress of name === "test_tool_with_progress" ? [0, 50, 100] : []) {
      const params = { progressToken: _meta.progressToken, progress, total: 100 };
      await mcpReq.notify({ method: "notifications/progress", params });
    }
    return RESULTS[name];
  });
  return server;
}

/** The suite cannot send a token, so this adds one. Every other header passes as it came. */
async function withToken(url, token) {
  const relay = createServer((from, to) => {
    const headers = { ...from.headers, authorization: `Bearer ${token}` };
    const passBack = (reply) => reply.pipe(to.writeHead(reply.statusCode, reply.headers));
    from.pipe(request(url + from.url, { method: from.method, headers }, passBack).on("error", () => to.destroy()));
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  return {
    url: `http://127.0.0.1:${relay.address().port}`,
    [Symbol.dispose]: () => relay.close().closeAllConnections(),
  };
}

Deno.test("the conformance scenarios that fit a server of tools pass through the gateway [long]", async () => {
  using site = mockSite(createMcpHandler(expectedServer).fetch);
  await using server = await startServer({
    config: `[rules]\nallow = ["mcp__up__*"]\n[mcp.up]\nurl = "${site.url}"\n`,
  });
  using relay = await withToken(
    server.url,
    (await server.client.createToken({ name: "suite", scope: "gateway" })).token,
  );
  using folder = tempFolder();
  const permissions = [
    "--allow-net=127.0.0.1",
    "--allow-env",
    "--allow-read",
    "--allow-sys",
    `--allow-write=${folder.path}`,
  ];
  const args = [
    "run",
    "--no-config",
    ...permissions,
    SUITE,
    "server",
    "--suite",
    "all",
    "--url",
    `${relay.url}/mcp/up`,
  ];
  await using suite = startProcess(Deno.execPath(), args, { cwd: folder.path, env: cleanEnv() });
  const { stdout, stderr } = await suite.ended();
  const failed = SCENARIOS.filter((name) => !new RegExp(`^✓ ${name}: [1-9]\\d* passed, 0 failed`, "m").test(stdout));
  assert.deepEqual(failed, [], stdout + stderr);
});
