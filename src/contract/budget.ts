import { z } from "zod";

const TOKENS = "must be a whole number of tokens, 1 or more";
const USD = "must be an amount of US dollars above 0, such as 2.5";
const Tokens = z.int(TOKENS).min(1, TOKENS).describe("Input and output together, cached or not");
const Usd = z.number(USD).positive(USD).describe("Needs the model's entry under [prices]");

/** What a session may spend on model calls before a person is asked. The first limit that is reached counts. */
export const Budget = z.strictObject({ tokens: Tokens.optional(), usd: Usd.optional() });
export type Budget = z.infer<typeof Budget>;

/** A limit that is left out stays as it is, and null lifts it. */
export const BudgetPatch = z.strictObject({ tokens: Tokens.nullish(), usd: Usd.nullish() });
export type BudgetPatch = z.infer<typeof BudgetPatch>;

export const Spent = z.object({ tokens: z.int(), usd: z.number() });
export type Spent = z.infer<typeof Spent>;

export const BudgetDetail = z.object({
  budget: Budget.describe("What a yes gives again"),
  spent: Spent.describe("By the session, since it began"),
});
