/**
 * A stdio MCP server whose tools each misbehave in their own way. $TOOLS is a JSON list of more entries to offer, each
 * of which answers with its arguments. With $MODERN it speaks only MCP 2026-07-28.
 */
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";

const text = (text: string) => ({ content: [{ type: "text", text }] });
const send = (message: object) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const LONG_NAME = `a.b/${"c".repeat(80)}`;
const MODERN = Deno.env.has("MODERN");
const more = JSON.parse(Deno.env.get("TOOLS") ?? "[]");

const TOOLS: Record<string, (args: Record<string, unknown>) => object | void> = {
  pid: () => text(String(Deno.pid)),
  env: () => text(JSON.stringify(Deno.env.toObject())),
  refuse: () => ({ ...text("no such note"), isError: true }),
  slow: () => Deno.writeTextFileSync("slow-calls", "x", { append: true }),
  die() {
    console.error("out of cheese");
    Deno.exit(1);
  },
  babble: () => console.log("<html>"),
  misshapen: () => ({ content: 5 }),
  flood: () => text("x".repeat(17 * 1024 * 1024)),
  swarm: () => ({ content: [], structuredContent: { rows: Array(1_000_000).fill({}) } }),
  /** Sends notifications faster than they can be read, until there is a file named "hush". */
  chatter() {
    const line = JSON.stringify({
      jsonrpc: "2.0",
      method: "notifications/message",
      params: { level: "info", data: 1 },
    });
    const lines = Array(5000).fill(line).join("\n");
    for (console.log(lines), Deno.writeTextFileSync("chattering", ""); !existsSync("hush");) console.log(lines);
    return text("said it all");
  },
  pester() {
    for (let id = 0;; id++) send({ id, method: "ping" });
  },
  error(error) {
    throw error;
  },
  grow() {
    more.push({ name: "grown", inputSchema: { type: "object" } });
    send({ method: "notifications/tools/list_changed" });
    return text("grew");
  },
  [LONG_NAME]: () => text("long"),
};

function answer(method: string, params) {
  const about = { capabilities: { tools: { listChanged: !MODERN } }, instructions: Deno.env.get("INSTRUCTIONS") };
  if (method === "initialize" && !MODERN) {
    return { ...about, protocolVersion: params.protocolVersion, serverInfo: { name: "unruly", version: "1" } };
  }
  if (method === "server/discover" && MODERN) return { ...about, supportedVersions: ["2026-07-28"] };
  if (method === "tools/list") {
    return { tools: [...more, ...Object.keys(TOOLS).map((name) => ({ name, inputSchema: { type: "object" } }))] };
  }
  if (method !== "tools/call") throw { code: -32601, message: "Method not found" };
  return params.name in TOOLS ? TOOLS[params.name](params.arguments) : text(JSON.stringify(params.arguments));
}

for await (const line of createInterface({ input: (await import("node:process")).stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  try {
    const result = answer(method, params);
    if (result) {
      send({ id, result: { ...result, ...MODERN && { resultType: "complete", ttlMs: 0, cacheScope: "private" } } });
    }
  } catch (error) {
    send({ id, error });
  }
}
