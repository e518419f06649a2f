// A refund from an agent's own tool, with a script in the model's place: node agent.js 500
import { Client } from "holdpoint/client";

const client = new Client({ url: process.env.HOLDPOINT_URL, token: process.env.HOLDPOINT_TOKEN });
const amount = Number(process.argv[2]);

const parameters = { type: "object", properties: { amount: { type: "number" } } };
const session = await client.createSession({
  builtin_tools: [],
  tools: [{ name: "refund_order", description: "Pay a customer back.", parameters }],
  script: [{ tool_calls: [{ name: "refund_order", arguments: { amount } }] }, { text: "Done." }],
});

const stop = new AbortController();
const tools = { refund_order: (allowed) => `Refunded ${allowed.amount}` };
const worker = client.work(tools, { session_id: session.id, signal: stop.signal });

let turn = await client.prompt(session.id, { prompt: `Refund ${amount}.` });
while (!turn.ended_at) turn = await client.turn(session.id, turn.id, { wait: 60, until: "ended" });
stop.abort();
await worker;
const { items } = await client.messages(session.id);
console.log(items.flatMap(({ tool_calls }) => tool_calls)[0].result);
