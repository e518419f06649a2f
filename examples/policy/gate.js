// A refund from a program: node gate.js 500
import { Client } from "holdpoint/client";

const client = new Client({ url: process.env.HOLDPOINT_URL, token: process.env.HOLDPOINT_TOKEN });
const amount = Number(process.argv[2]);

const request = { title: `Refund ${amount}?`, tool: "refund_order", arguments: { amount } };
const result = await client.gate(request, (allowed) => `Refunded ${allowed.amount}`);
console.log(result.ran ? result.value : result.request.answer?.reason ?? result.why);
