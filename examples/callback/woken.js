// Is called when a request of ask.js closes. A callback can come twice, so the claim is what makes a refund happen once.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import process from "node:process";
import { text } from "node:stream/consumers";
import { Client } from "holdpoint/client";
import { Webhook } from "standardwebhooks";

const holdpoint = new Client({ url: process.env.HOLDPOINT_URL, token: process.env.HOLDPOINT_TOKEN });
const webhook = new Webhook(process.env.CALLBACK_SECRET);

const refund = ({ order }) => appendFileSync("refunds.txt", `${order}\n`);

async function act({ id, answer }) {
  if (answer?.decision !== "allow") return;
  const claimant = crypto.randomUUID();
  let claimed;
  try {
    claimed = await holdpoint.claim(id, { claimant });
  } catch (error) {
    // The yes has been used, was taken back or has lapsed, or its request was deleted.
    if (error.status === 409 || error.status === 404) return;
    throw error;
  }
  let status = "failed";
  try {
    await refund(claimed.answer.arguments ?? claimed.arguments);
    status = "succeeded";
  } finally {
    await holdpoint.reportOutcome(id, { claimant, status });
  }
}

const server = createServer(async (request, response) => {
  let event;
  try {
    event = webhook.verify(await text(request), request.headers);
  } catch {
    return response.writeHead(401).end();
  }
  try {
    await act(event.data.request);
    response.writeHead(204).end();
  } catch (error) {
    console.error(error);
    response.writeHead(500).end(); // Holdpoint calls again.
  }
});
server.listen(Number(process.env.PORT ?? 8000), "127.0.0.1", () => console.log(`Port ${server.address().port}`));
