import { z } from "zod";
import { Budget } from "../contract/mod.ts";

const PRICE = "must be US dollars for a million tokens, such as 3 or 0.25";
const PerMillion = z.number(PRICE).min(0, PRICE);

/** Cached tokens cost as much as other input, unless the entry says otherwise. */
const Price = z.strictObject({
  input: PerMillion,
  output: PerMillion,
  cache_read: PerMillion.optional(),
  cache_write: PerMillion.optional(),
});

const Prices = z.record(z.string(), Price).check(({ value, issues }) => {
  for (const name of Object.keys(value).filter((it) => !/^[^/:]+\/./.test(it))) {
    const message = 'must name a provider and a model, as in [prices."anthropic/claude-sonnet-4-5"]';
    issues.push({ code: "custom", path: [name], input: name, message });
  }
});
export type Prices = z.infer<typeof Prices>;

/** The keys of config.toml that say what a session may spend. */
export const BUDGET_KEYS = { budget: Budget.default({}), prices: Prices.default({}) };
