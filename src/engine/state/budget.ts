import type { Prices } from "../../config/budget.ts";
import { addUsage, type Budget, type BudgetPatch, type Spent, type Usage } from "../../contract/mod.ts";
import { costOf } from "../../models/prices.ts";
import type { Change } from "../../store/change.ts";
import type { SessionRow, Spending } from "../../store/rows.ts";

const UNITS = ["tokens", "usd"] as const;

/** Drops the noise of floating point, so that an amount is compared as it is shown. */
function rounded(amount: number): number {
  return Number(amount.toFixed(8));
}

export function totalSpent({ usage, usd }: Spending): Spent {
  return { tokens: usage.input + usage.output, usd: rounded(usd) };
}

type Budgeted = Pick<SessionRow, "budget" | "spending">;

/** The totals since the session's start at which it stops: its budget, on top of what was spent at the last yes. */
export function budgetLimit({ budget, spending: { renewed } }: Budgeted): Budget | null {
  if (!budget) return null;
  const limit: Budget = {};
  for (const unit of UNITS) if (budget[unit] !== undefined) limit[unit] = rounded(renewed[unit] + budget[unit]);
  return limit;
}

export function budgetIsSpent(session: Budgeted): boolean {
  const [limit, total] = [budgetLimit(session), totalSpent(session.spending)];
  return UNITS.some((unit) => total[unit] >= (limit?.[unit] ?? Infinity));
}

/** `spending` in which each limit that `patch` sets counts from the session's start. */
export function countedFromStart(spending: Spending, patch: BudgetPatch | null): Spending {
  const renewed = { ...spending.renewed };
  for (const unit of UNITS) if (patch?.[unit] !== undefined) renewed[unit] = 0;
  return { ...spending, renewed };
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
  turnId?: string,
): Promise<void> {
  if (!usage?.input && !usage?.output) return;
  const turn = await (turnId ? change.getTurn(turnId) : change.activeTurn());
  change.updateTurn(turn.id, { usage: addUsage(turn.usage, usage) });
  const { spending } = change.session;
  const usd = spending.usd + costOf(prices, model, usage);
  change.updateSession({ spending: { ...spending, usage: addUsage(spending.usage, usage), usd } });
}
