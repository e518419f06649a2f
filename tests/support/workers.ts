import { call, calls, say } from "./script.ts";
import type { TestServer } from "./server.ts";

export const REFUND = {
  name: "refund_order",
  description: "Refund an order.",
  parameters: {
    type: "object",
    properties: { order: { type: "string" }, amount: { type: "number", maximum: 500 } },
    required: ["order"],
  },
};

/** A session whose one turn has called `refund_order`, which needs no approval unless `tool` says so. */
export async function refunding(server: TestServer, tool = {}, more = {}, args: object = { order: "A1" }) {
  const definition = { ...REFUND, approval: "never", ...tool };
  const script = [calls(call(definition.name, args, "call_1")), say("done")];
  const session = await server.session(script, { tools: [definition], builtin_tools: [], ...more });
  await session.send();
  return session;
}

/** One claimant's requests about one session's call, as raw replies. */
export function claimant(server: TestServer, session_id: string, headers = {}, name: string = crypto.randomUUID()) {
  const post = (path: string, body = {}) => server.http("POST", path, { claimant: name, ...body }, headers);
  const path = `/v1/sessions/${session_id}/calls/call_1`;
  return {
    claim: (more = {}, wait = 60) => post(`/v1/calls/claim?wait=${wait}`, { session_id, ...more }),
    renew: () => post(`${path}/renew`),
    report: (result: unknown, more = {}) => post(`${path}/result`, { result, ...more }),
  };
}
