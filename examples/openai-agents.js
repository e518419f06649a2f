// An OpenAI Agents SDK agent whose refunds wait for a person in Holdpoint. It saves its state when it pauses, and goes
// on from there if it is started again. That replays the approval, and gate() keeps the refund from being made twice.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { Agent, run, RunState, setOpenAIAPI, setTracingDisabled, tool } from "@openai/agents";
import { Client } from "holdpoint/client";
import { z } from "zod";

setOpenAIAPI("chat_completions");
setTracingDisabled(true);

const holdpoint = new Client({ url: process.env.HOLDPOINT_URL, token: process.env.HOLDPOINT_TOKEN });
const approval = (key, input) => ({ key, title: `Refund order ${input.order}?`, tool: "refund", arguments: input });

function refund({ order }) {
  appendFileSync("refunds.txt", `${order}\n`);
  return `Refunded order ${order}.`;
}

const agent = new Agent({
  name: "Support",
  tools: [tool({
    name: "refund",
    description: "Refund an order",
    parameters: z.object({ order: z.string() }),
    needsApproval: true,
    async execute(input, _context, { toolCall }) {
      const result = await holdpoint.gate(approval(toolCall.callId, input), refund);
      return result.ran ? result.value : `Not run: ${result.why}.`;
    },
  })],
});

let result;
let state = existsSync("paused.json") ? await RunState.fromString(agent, readFileSync("paused.json", "utf8")) : null;
do {
  for (const call of state?.getInterruptions() ?? []) {
    const { answer } = await holdpoint.ask(approval(call.rawItem.callId, JSON.parse(call.arguments)));
    if (answer?.decision === "allow") state.approve(call);
    else state.reject(call, { message: answer?.reason });
  }
  result = await run(agent, state ?? process.argv[2]);
  state = result.state;
  if (result.interruptions.length > 0) writeFileSync("paused.json", state.toString());
} while (result.interruptions.length > 0);
console.log(result.finalOutput);
