// A support agent with no shell and no files, and one tool of its own: node agent.js "Order A1 came broken."
import { Client, persistently } from "holdpoint/client";

const client = new Client({ url: process.env.HOLDPOINT_URL, token: process.env.HOLDPOINT_TOKEN });

const session = await client.createSession({
  instructions: "You work in a shop's support. Refund an order that came broken.",
  builtin_tools: [],
  tools: [{
    name: "refund_order",
    description: "Pay a customer back for an order.",
    parameters: { type: "object", properties: { order: { type: "string" } }, required: ["order"] },
  }],
});

// Each refund waits in the inbox for a person, and then for a worker.
let turn = await client.prompt(session.id, { prompt: process.argv[2] });
while (!turn.ended_at) turn = await persistently(() => client.turn(session.id, turn.id, { wait: 60, until: "ended" }));
console.log(turn.reply ?? turn.error?.message ?? turn.status);
