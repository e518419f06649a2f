import { parseArgs } from "node:util";
import { simulateGateway } from "./gateway-scenario.ts";
import { simulate, simulateOrExplain } from "./scenario.ts";

const text = { type: "string" } as const;
const { values } = parseArgs({ args: Deno.args, options: { seed: text, seeds: text } });
const first = Number(values.seed ?? Date.now() % 1e9);
const seeds = Number(values.seeds ?? (values.seed ? 1 : 5000));
const totals = { seeds, first, commits: 0, crashes: 0 };
for (let seed = first; seed < first + seeds; seed++) {
  for (const scenario of [simulate, simulateGateway]) {
    const { commits, crashes } = await simulateOrExplain(seed, scenario);
    totals.commits += commits;
    totals.crashes += crashes;
  }
}
console.log("No promise was broken:", totals);
