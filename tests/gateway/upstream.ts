import { createMcpHandler, ProtocolError, Server } from "@modelcontextprotocol/server";
import { mockSite } from "../support/outside.ts";

const object = (properties = {}, more = {}) => ({ type: "object", properties, ...more });
const text = (text) => ({ content: [{ type: "text", text }] });

export const IMAGE = { type: "image", mimeType: "image/png", data: "iVBORw0KGgo=" };

export const TOOLS = [
  { name: "pay", description: "Pays.", inputSchema: object({ amount: { type: "number" } }, { required: ["amount"] }) },
  { name: "look", inputSchema: object({ text: { type: "string" } }), annotations: { readOnlyHint: true } },
  {
    name: "total",
    title: "Total",
    inputSchema: object({ amount: { type: "number" } }),
    outputSchema: object({ sum: { type: "number" } }, { additionalProperties: false }),
  },
  { name: "slow", inputSchema: object({ tag: { type: "string" } }) },
  { name: "broken", inputSchema: object() },
  { name: "drop", inputSchema: object() },
];

/** An MCP server over HTTP, in this process. `slow` ends when `release` is called. */
export function upstream() {
  const ran = [];
  let gate = Promise.withResolvers();
  const state = { tools: TOOLS, ttlMs: undefined, intercept: (_request) => undefined };
  const handler = createMcpHandler(() => {
    const server = new Server({ name: "shop", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: state.tools, ttlMs: state.ttlMs }));
    server.setRequestHandler("tools/call", async ({ params: { name, arguments: args, _meta } }, { mcpReq }) => {
      ran.push({ name, ...args });
      if (name === "broken") throw new ProtocolError(-32050, "It is broken.", { part: 7 });
      if (name === "total") return { content: [IMAGE], structuredContent: { sum: args.amount } };
      if (name !== "slow") return text(name === "pay" ? `paid ${args.amount}` : `saw ${args.text}`);
      const params = { progressToken: _meta?.progressToken, progress: 1, total: 2, message: "half" };
      if (_meta) await mcpReq.notify({ method: "notifications/progress", params });
      await gate.promise;
      return text("done");
    });
    return server;
  });
  const site = mockSite(async (request) => await state.intercept(request.clone()) ?? handler.fetch(request));
  return Object.assign(state, {
    ran,
    config: (name = "shop", more = "") => `[mcp.${name}]\nurl = "http://127.0.0.1:${site.port}/mcp"\n${more}\n`,
    release() {
      gate.resolve();
      gate = Promise.withResolvers();
    },
    [Symbol.dispose]() {
      gate.resolve();
      site[Symbol.dispose]();
    },
  });
}
