/**
 * A stdio MCP server whose tool `ask` makes the requests for input that its argument `requests` holds, and replies with
 * the answers. With $MODERN it speaks only MCP 2026-07-28, and keeps nothing between calls. What it hears of answers
 * and cancellations is appended to the file `heard`.
 */
import { stdin } from "node:process";
import { createInterface } from "node:readline";

const MODERN = Deno.env.has("MODERN");
const send = (message: object) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (value: unknown) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const awaited = new Map<string, (answer: unknown) => void>();

async function askInCall({ requests, hang }) {
  const answers = {};
  for (const [key, request] of Object.entries<object>(requests)) {
    answers[key] = await new Promise((resolve) => {
      awaited.set(key, resolve);
      send({ id: key, ...request });
    });
  }
  return hang ? new Promise(() => {}) : text(answers);
}

function askByRetry({ arguments: { requests, endless, hang }, inputResponses, requestState }) {
  if (requestState === "asked" && !endless) return hang ? new Promise(() => {}) : text(inputResponses);
  return { resultType: "input_required", inputRequests: requests, requestState: "asked" };
}

function answer(method: string, params) {
  const capabilities = { tools: {} };
  if (method === "initialize" && !MODERN) {
    return { capabilities, protocolVersion: params.protocolVersion, serverInfo: { name: "asking", version: "1" } };
  }
  if (method === "server/discover" && MODERN) return { capabilities, supportedVersions: ["2026-07-28"] };
  if (method === "tools/list") return { tools: [{ name: "ask", inputSchema: { type: "object" } }] };
  if (method !== "tools/call") throw { code: -32601, message: "Method not found" };
  return MODERN ? askByRetry(params) : askInCall(params.arguments);
}

for await (const line of createInterface({ input: stdin })) {
  const { id, method, params, result, error } = JSON.parse(line);
  if (!method || method === "notifications/cancelled") Deno.writeTextFileSync("heard", `${line}\n`, { append: true });
  if (!method) awaited.get(id)?.(result ?? error);
  if (!method || id === undefined) continue;
  const modern = MODERN && { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  Promise.try(() => answer(method, params))
    .then((result) => send({ id, result: { ...modern, ...result } }), (error) => send({ id, error }));
}
