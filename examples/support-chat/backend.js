// A shop's backend: it serves the page, gives each customer a token for their own session, and pays refunds.
// HOLDPOINT_TOKEN is a token of {scope: "service", sessions: true, tools: ["refund"]}.
import { createHash, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { Client } from "holdpoint/client";

const url = process.env.HOLDPOINT_URL;
const client = new Client({ url, token: process.env.HOLDPOINT_TOKEN });
const PAGE =
  '<!doctype html><meta charset="utf-8"><title>Support</title><main></main><script type="module" src="app.js"></script>';

const agent = {
  instructions: "You work in a shop's support. Refund an order that came broken.",
  tools: [{
    name: "refund",
    description: "Pay the customer back for an order.",
    parameters: {
      type: "object",
      properties: { order: { type: "string" }, amount: { type: "number" } },
      required: ["order", "amount"],
    },
  }],
};

/** Put your own login here. This one knows a visitor by a cookie. */
function customerOf(request, response) {
  const secret = /\bvisitor=([\w-]+)/.exec(request.headers.cookie)?.[1] ?? randomUUID();
  response.setHeader("Set-Cookie", `visitor=${secret}; HttpOnly; SameSite=Strict`);
  return `customer-${createHash("sha256").update(secret).digest("hex").slice(0, 16)}`;
}

async function openChat(on_behalf_of) {
  const { items: [known] } = await client.sessions({ on_behalf_of });
  const { id } = known ?? await client.createSession({ ...agent, on_behalf_of }, { key: on_behalf_of });
  return JSON.stringify({ url, sessionId: id, ...await client.createSessionToken(id) });
}

const site = createServer(async (request, response) => {
  const send = (type, body) => response.setHeader("Content-Type", type).end(body);
  if (request.url === "/app.js") return send("text/javascript", readFileSync("app.js"));
  if (request.method !== "POST") return send("text/html", PAGE);
  await openChat(customerOf(request, response)).then(
    (chat) => send("application/json", chat),
    () => response.writeHead(502).end(),
  );
}).listen(process.env.PORT ?? 3000, "127.0.0.1", () => console.log(`http://127.0.0.1:${site.address().port}`));

await client.work({
  // The model chose the order and the amount, and only `on_behalf_of` is yours: check here that the order is theirs.
  refund({ order, amount }, { call }) {
    console.log(`refunded ${amount} for ${order} to ${call.on_behalf_of}`);
    return { refunded: amount };
  },
});
