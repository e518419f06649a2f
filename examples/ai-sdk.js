// An AI SDK agent whose refunds wait for a person in Holdpoint. It saves its conversation when it pauses, and goes on
// from there if it is started again. That replays the approval, and gate() keeps the refund from being made twice.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { openai } from "@ai-sdk/openai";
import { tool, ToolLoopAgent } from "ai";
import { Client } from "holdpoint/client";
import { z } from "zod";

const holdpoint = new Client({ url: process.env.HOLDPOINT_URL, token: process.env.HOLDPOINT_TOKEN });
const approval = (key, input) => ({ key, title: `Refund order ${input.order}?`, tool: "refund", arguments: input });

function refund({ order }) {
  appendFileSync("refunds.txt", `${order}\n`);
  return `Refunded order ${order}.`;
}

const agent = new ToolLoopAgent({
  model: openai.chat("gpt-5"),
  toolApproval: { refund: "user-approval" },
  tools: {
    refund: tool({
      description: "Refund an order",
      inputSchema: z.object({ order: z.string() }),
      async execute(input, { toolCallId }) {
        const result = await holdpoint.gate(approval(toolCallId, input), refund);
        return result.ran ? result.value : `Not run: ${result.why}.`;
      },
    }),
  },
});

async function decide({ approvalId, toolCall }) {
  const { answer } = await holdpoint.ask(approval(toolCall.toolCallId, toolCall.input));
  return { type: "tool-approval-response", approvalId, approved: answer?.decision === "allow", reason: answer?.reason };
}

let { messages, waiting } = existsSync("paused.json")
  ? JSON.parse(readFileSync("paused.json", "utf8"))
  : { messages: [{ role: "user", content: process.argv[2] }], waiting: [] };
while (true) {
  if (waiting.length > 0) messages.push({ role: "tool", content: await Promise.all(waiting.map(decide)) });
  const result = await agent.generate({ messages });
  messages.push(...result.responseMessages);
  waiting = result.content.filter(({ type }) => type === "tool-approval-request");
  if (waiting.length === 0) {
    console.log(result.text);
    break;
  }
  writeFileSync("paused.json", JSON.stringify({ messages, waiting }));
}
