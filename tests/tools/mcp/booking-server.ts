/** A server of the MCP SDK on its defaults, which signs its `requestState` with a key that a restart loses. */
import { fileURLToPath } from "node:url";
import { createRequestStateCodec, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const CONFIG = fileURLToPath(new URL("../../../deno.json", import.meta.url));
export const BOOKING = { command: Deno.execPath(), args: ["run", "-A", "--config", CONFIG, import.meta.filename!] };

const requestedSchema = { type: "object", properties: { seats: { type: "integer" } } } as const;
const text = (text: string) => ({ content: [{ type: "text" as const, text }] });
const newCodec = () => createRequestStateCodec({ key: crypto.getRandomValues(new Uint8Array(32)) });

/** `book` asks each of `questions` in a round of its own, and acts on each answer. */
export function booking(questions = ["Seats?"]) {
  let codec = newCodec();
  const actedOn = [];
  function make({ era }) {
    const requestState = { verify: (state, context) => codec.verify(state, context) };
    const mcp = new McpServer({ name: "booking", version: "1" }, { requestState });
    mcp.registerTool("era", {}, () => text(era));
    mcp.registerTool("book", { inputSchema: z.object({}) }, async (_, { mcpReq }) => {
      const round = mcpReq.requestState<{ round: number }>()?.round ?? 0;
      if (round > 0) actedOn.push(mcpReq.inputResponses.form);
      if (round === questions.length) return text("booked");
      const form = inputRequired.elicit({ message: questions[round], requestedSchema });
      return inputRequired({ inputRequests: { form }, requestState: await codec.mint({ round: round + 1 }) });
    });
    return mcp;
  }
  return { make, questions, actedOn, restart: () => void (codec = newCodec()) };
}

if (import.meta.main) {
  if (Deno.args[0] === "by-hand") await booking().make({ era: "legacy" }).connect(new StdioServerTransport());
  else serveStdio(booking().make);
}
