import type { Prices } from "../../config/budget.ts";
import { addUsage, type Budget, type BudgetPatch, type Spent, type Usage } from "../../contract/mod.ts";
import { costOf } from "../../models/prices.ts";
import type { Change } from "../../store/change.ts";
import type { SessionRow, Spending } from "../../store/rows.ts";

const UNITS = ["tokens", "usd"] as const;

export function totalSpent({ usage, usd }: Spending): Spent {
  return { tokens: usage.input + usage.output, usd };
}

/** Whether the session has used up its budget since that was last renewed. */
export function budgetIsSpent({ budget, spending }: Pick<SessionRow, "budget" | "spending">): boolean {
  if (!budget) return false;
  const total = totalSpent(spending);
  return UNITS.some((unit) => total[unit] - spending.renewed[unit] >= (budget[unit] ?? Infinity));
}

/** Null if no limit is left. */
export function patchedBudget(budget: Budget | null, patch: BudgetPatch | null | undefined): Budget | null {
  if (patch === null) return null;
  const limits = Object.entries({ ...budget, ...patch }).filter(([, limit]) => typeof limit === "number");
  return limits.length > 0 ? Object.fromEntries(limits) : null;
}

/** Whether `after` allows more than `before` in either unit. */
export function raisesBudget(before: Budget | null, after: Budget | null): boolean {
  return UNITS.some((unit) => (after?.[unit] ?? Infinity) > (before?.[unit] ?? Infinity));
}

/** The only way in which a model call is counted, for its turn and its session alike. */
export async function countUsage(
  change: Change,
  prices: Prices,
  model: string,
  usage: Usage | undefined,
): Promise<void> {
  if (!usage?.input && !usage?.output) return;
  const turn = await change.activeTurn();
  await change.updateTurn(turn.id, { usage: addUsage(turn.usage, usage) });
  const { spending } = change.session;
  const usd = spending.usd + costOf(prices, model, usage);
  change.updateSession({ spending: { ...spending, usage: addUsage(spending.usage, usage), usd } });
}
