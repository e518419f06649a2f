import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { abortableFetch } from "../../src/support/net/fetch.ts";

export const textOf = ({ content }) => content.map(({ text }) => text ?? "").join("\n");
export const idIn = (result) => /"id": "(\w+)"/.exec(textOf(result))[1];

/** The SDK's client on its defaults, with a new token of scope gateway unless one is given. */
export async function mcpClient(server, { path = "/mcp", token = undefined, mode = undefined, ...settings } = {}) {
  const made = token ? { token } : await server.client.createToken({ name: "cursor", scope: "gateway", ...settings });
  const client = new Client({ name: "test", version: "1" }, mode && { versionNegotiation: { mode } });
  const headers = { Authorization: `Bearer ${made.token}` };
  // With Deno's own fetch, a caller that leaves may keep its connection open.
  const options = { requestInit: { headers }, fetch: abortableFetch };
  await client.connect(new StreamableHTTPClientTransport(new URL(server.url + path), options));
  const call = (name, args = {}, options = undefined) => client.callTool({ name, arguments: args }, options);
  return {
    ...made,
    headers,
    client,
    call,
    tools: async () => (await client.listTools()).tools,
    /** Calls `holdpoint_wait` as a model is told to, until there is something else than that advice. */
    async result(id) {
      while (true) {
        const result = await call("holdpoint_wait", { id });
        if (!/Not run yet|has not run yet|still running|Not finished yet|Not answered yet/.test(textOf(result))) {
          return result;
        }
      }
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}
