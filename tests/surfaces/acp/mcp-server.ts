/** An MCP server over stdio. `whoami` gives its process id and $NAME; `hang` leaves its id in a file and never ends. */
import { createInterface } from "node:readline";

const RESULTS = {
  "initialize": ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "test", version: "1" },
  }),
  "tools/list": () => ({ tools: ["whoami", "hang"].map((name) => ({ name, inputSchema: { type: "object" } })) }),
  "tools/call": ({ name }) =>
    name === "hang"
      ? Deno.writeTextFileSync("hanging", String(Deno.pid))
      : { content: [{ type: "text", text: `${Deno.pid} ${Deno.env.get("NAME")}` }] },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = RESULTS[method]?.(params);
  if (result) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}
