/** Calls through the MCP gateway that a rule allows, and the memory of calls that wait for a person. */
import { fileURLToPath } from "node:url";
import { sleep } from "../src/support/clock.ts";
import { median, millisecondsOf, perSecond, repeat } from "./measure.ts";
import type { Model } from "./model.ts";
import { Server } from "./server.ts";

const pathOf = (name: string): string => fileURLToPath(new URL(name, import.meta.url));
const ECHO = ["run", "-A", "--no-check", `--config=${pathOf("../deno.json")}`, pathOf("echo-server.ts")];
const CONFIG = `[gateway]\nhold_seconds = 0.001\n[rules]\nallow = ["mcp__s__echo"]
[mcp.s]\ncommand = ${JSON.stringify(Deno.execPath())}\nargs = ${JSON.stringify(ECHO)}`;
const SETTLE_MS = 3000;

/** Gives a function that makes one call, with new arguments each time, and checks its reply. */
async function caller(server: Server): Promise<(name: "echo" | "gated") => Promise<void>> {
  const { token } = await server.client.createToken({ name: "bench", scope: "gateway" });
  const headers = {
    Authorization: `Bearer ${token}`,
    Accept: "application/json, text/event-stream",
    "Content-Type": "application/json",
    "Mcp-Protocol-Version": "2025-11-25",
  };
  let serial = 0;
  return async (name) => {
    const text = `t${++serial}.`;
    const message = { jsonrpc: "2.0", id: serial, method: "tools/call", params: { name, arguments: { text } } };
    const response = await fetch(`${server.url}/mcp/s`, { method: "POST", headers, body: JSON.stringify(message) });
    const reply = await response.text();
    if (!reply.includes(name === "echo" ? text : "Not run yet")) throw new Error(`The wrong reply: ${reply}`);
  };
}

async function allowed(model: Model): Promise<object> {
  await using server = new Server(model, "off", CONFIG);
  await server.start();
  const call = await caller(server);
  const echo = (): Promise<void> => call("echo");
  await perSecond(1000, 32, echo);
  return {
    singleMs: median(await repeat(300, () => millisecondsOf(echo))),
    perSecond: median(await repeat(3, () => perSecond(1000, 32, echo))),
  };
}

/** After a restart, so that the garbage of making the calls is not counted. One more call loads the gateway again. */
async function waitingMb(model: Model, count: number): Promise<number> {
  await using server = new Server(model, "off", CONFIG);
  await server.start();
  const call = await caller(server);
  await perSecond(count - 1, 32, () => call("gated"));
  await server.stop();
  await server.start();
  await call("gated");
  await sleep(SETTLE_MS);
  return server.gauges.residentMb();
}

export async function gateway(model: Model): Promise<object> {
  return {
    ...await allowed(model),
    waitingMb: { 100: await waitingMb(model, 100), 10_000: await waitingMb(model, 10_000) },
  };
}
