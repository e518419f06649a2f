/** An MCP server on stdio. A call of its one tool writes a flood of the given kind, as fast as it is read, for a while. */
import { once } from "node:events";
import process from "node:process";
import { createInterface } from "node:readline";

const FLOOD_MS = 4000;
const line = (message: object): string => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;

const FLOODS: Record<string, [NodeJS.WriteStream, string]> = {
  notifications: [process.stdout, line({ method: "notifications/message", params: { level: "info", data: 1 } })],
  requests: [process.stdout, line({ id: 1, method: "ping" })],
  results: [process.stdout, line({ id: 1_000_000, result: {} })],
  stderr: [process.stderr, "x\n"],
};

async function flood(kind: string): Promise<void> {
  const [stream, text] = FLOODS[kind]!;
  for (const end = Date.now() + FLOOD_MS; Date.now() < end;) {
    if (!stream.write(text.repeat(10_000))) await once(stream, "drain");
  }
}

export function resultOf(method: string, params?: { protocolVersion?: string }): object {
  if (method === "tools/list") return { tools: [{ name: "flood", inputSchema: { type: "object" } }] };
  if (method === "tools/call") return { content: [{ type: "text", text: "flooded" }] };
  const serverInfo = { name: "flood", version: "1" };
  return { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo };
}

if (import.meta.main) {
  for await (const text of createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(text);
    if (method === "tools/call") await flood(params.arguments.kind);
    if (method && id !== undefined) process.stdout.write(line({ id, result: resultOf(method, params) }));
  }
}
