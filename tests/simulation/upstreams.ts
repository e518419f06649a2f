// deno-lint-ignore-file no-explicit-any
import type { Upstream, Upstreams } from "../../src/gateway/context.ts";
import { sleep } from "../../src/support/clock.ts";
import { MayHaveRun } from "../../src/tools/mcp/result.ts";
import type { Process } from "./process.ts";
import type { World } from "./world.ts";

export const SHOP_TOOLS = ["pay", "look", "drop"];

/** An MCP server as one simulated process meets it. Each call that reaches it takes effect, and has its own receipt. */
export function simulatedUpstreams(world: World, process: Process, clock: any): Upstreams {
  const { facts, random, timeline } = world;
  const sometimes = (chance: number) => world.faults && random.chance(chance);
  const shop: Upstream = {
    name: "shop",
    identity: "shop",
    tools: SHOP_TOOLS.map((name) => ({ definition: { name, inputSchema: { type: "object" } }, parse: (it) => it })),
    hasChanged: false,
    isFirstStart: false,
    ready: () => sometimes(0.2) ? Promise.reject(new Error("It is down.")) : Promise.resolve(),
    async call({ definition }, args) {
      if (sometimes(0.05)) throw new Error("The connection was refused.");
      const receipt = world.newId("receipt");
      facts.gateway.sent.push({ tool: definition.name, args, receipt });
      world.check();
      // Left to chance, a crash would hardly ever fall in this short time.
      if (sometimes(0.15)) timeline.after(1, () => world.crash(process));
      await sleep(random.pick([1, 30, 300, 2000, 20_000]), undefined, clock);
      if (sometimes(0.1)) throw new MayHaveRun("The connection was lost.");
      facts.gateway.replied.set(receipt, process);
      return { reply: { content: [{ type: "text", text: receipt }] } };
    },
    redact: (text) => text,
  };
  return { of: () => Promise.resolve(shop) };
}
