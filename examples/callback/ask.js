// Asks for a refund and ends, as a function with a time limit must. Holdpoint calls woken.js with the answer.
import process from "node:process";
import { Client } from "holdpoint/client";

const holdpoint = new Client({ url: process.env.HOLDPOINT_URL, token: process.env.HOLDPOINT_TOKEN });
const order = process.argv[2];
const { id } = await holdpoint.file({
  title: `Refund order ${order}?`,
  tool: "refund",
  arguments: { order },
  key: `refund-${order}`,
  callback_url: process.env.CALLBACK_URL,
});
console.log(id);
