import type { FixedConfig } from "../../config/schema.ts";
import { type Budget, type BudgetPatch, invalid, Problem } from "../../contract/mod.ts";
import { priceOf } from "../../models/prices.ts";
import type { SessionRow } from "../../store/rows.ts";
import { patchedBudget, raisesBudget } from "../state/budget.ts";

type Priced = Pick<SessionRow, "budget" | "model" | "scripted" | "approval_mode">;

/** Why the session's spending could not be held to its budget in dollars, or null if it can. */
export function whyUnpriced({ prices, reviewer_model }: FixedConfig, session: Priced): string | null {
  if (session.budget?.usd === undefined) return null;
  const models = [!session.scripted && session.model, session.approval_mode === "auto-approve" && reviewer_model];
  const unpriced = models.find((model) => model && !priceOf(prices, model));
  if (!unpriced) return null;
  const entry = `[prices.${JSON.stringify(unpriced.replace(/^([^/:]+):/, "$1/"))}]`;
  return `The session has a budget in usd, and ${unpriced} has no price. Add ${entry} to config.toml.`;
}

export function checkPrices(config: FixedConfig, session: Priced): void {
  const fault = whyUnpriced(config, session);
  if (fault) throw invalid("budget.usd", fault, "no_price");
}

/** `budget` with `patch` applied. Throws a 403 if that raises it, and the caller may not. */
export function changedBudget(
  budget: Budget | null,
  patch: BudgetPatch | null | undefined,
  mayRaise: boolean,
): Budget | null {
  const changed = patchedBudget(budget, patch);
  if (mayRaise || !raisesBudget(budget, changed)) return changed;
  throw new Problem(403, "forbidden", "A member may lower a budget, but only an admin may raise or lift it.");
}
