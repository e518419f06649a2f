import type { Prices } from "../config/budget.ts";
import { providerOf, type Usage } from "../contract/mod.ts";

const FREE = { input: 0, output: 0 };

/** Undefined if the settings give none. A script has no provider, and costs nothing. */
export function priceOf(prices: Prices, model: string): Prices[string] | undefined {
  const provider = providerOf(model);
  // A model may be written provider:name too.
  return provider ? prices[`${provider}/${model.slice(provider.length + 1)}`] : FREE;
}

/** In US dollars. It is 0 for a model that has no price. */
export function costOf(prices: Prices, model: string, usage: Usage): number {
  const { input, output, cache_read = input, cache_write = input } = priceOf(prices, model) ?? FREE as Prices[string];
  const uncached = Math.max(0, usage.input - usage.cache_read - usage.cache_write);
  const cached = usage.cache_read * cache_read + usage.cache_write * cache_write;
  return (uncached * input + cached + usage.output * output) / 1e6;
}
