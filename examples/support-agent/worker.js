// Runs the agent's refunds. Start as many as you like, with a token of scope service whose tools are ["refund_order"].
import { Client } from "holdpoint/client";

const client = new Client({ url: process.env.HOLDPOINT_URL, token: process.env.HOLDPOINT_TOKEN });

await client.work({
  // If this process dies here, no other worker gets the call unless a person says to run it again.
  async refund_order({ order }, { signal }) {
    console.log(`refunding ${order}`);
    const body = JSON.stringify({ order });
    const response = await fetch(`${process.env.PAYMENTS_URL}/refunds`, { method: "POST", body, signal });
    if (!response.ok) throw new Error(`The payment service answered ${response.status}.`);
    return await response.json();
  },
}, { lease_seconds: Number(process.env.LEASE_SECONDS ?? 60) });
