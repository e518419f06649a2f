/** A spent budget is a hold point: the turn itself asks, and waits before its next model call. */
import { isDeepStrictEqual } from "node:util";
import { budgetText } from "../../contract/cards/kinds/budget.ts";
import type { Budget, BudgetPatch, Spent } from "../../contract/mod.ts";
import { openRequest } from "../../inbox/open.ts";
import { type Ask } from "../../inbox/ask.ts";
import { defaultAddressees } from "../../policy/access.ts";
import { approversOfEntry, entryForBudget } from "../../policy/approvers.ts";
import { Matcher } from "../../policy/rules.ts";
import type { Scope } from "../../policy/scope.ts";
import type { Change } from "../../store/change.ts";
import type { RequestSource, StoredRequest } from "../../store/rows.ts";
import type { Engine } from "../engine.ts";
import { budgetIsSpent, budgetLimit, countedFromStart, totalSpent } from "../state/budget.ts";
import { failTurn } from "../state/turns.ts";
import { type TurnRequest, waitForAnswer, withdrawTurnRequest } from "./turn-request.ts";

/** The amount counts from now, so a long reply that overshot the old one does not use up the new. */
function renewBudget(change: Change): void {
  const { spending } = change.session;
  change.updateSession({ spending: { ...spending, renewed: totalSpent(spending) } });
}

async function refuseBudget(change: Change, { status, answer }: StoredRequest): Promise<void> {
  const why = status === "expired" ? "nobody answered in time" : "more was denied";
  const reason = answer?.reason?.trim() ? ` Reason: ${answer.reason.trim()}` : "";
  const message = `The session's budget of ${budgetText(budgetLimit(change.session)!)} is spent, and ${why}.${reason}`;
  await failTurn(change, { code: "budget", message });
}

export const budgetRequest: TurnRequest = { allow: renewBudget, refuse: refuseBudget };

/** The request for another `budget`, with the approvers that the policy names for it. */
export function budgetAsk(budget: Budget, spent: Spent, scope: Scope): Ask {
  const ask: Ask = {
    kind: "budget",
    title: `Spend another ${budgetText(budget)}?`,
    reason: null,
    detail: { budget, spent },
  };
  const matcher = new Matcher({ tool: "budget", args: budget, intent: { effect: "ask", ask } }, scope);
  const rule = entryForBudget(matcher, scope.policy.approvals)?.rule;
  return rule ? { ...ask, rule: rule.text, required: approversOfEntry(rule.entry!) } : ask;
}

/** Makes the turn wait for a person, unless the budget has been raised since it chose this step. */
export async function askForBudget(change: Change, { config, toolbox }: Engine): Promise<void> {
  const { session } = change;
  if (!budgetIsSpent(session) || session.cancelling) return;
  const budget = session.budget!;
  const turn_id = session.active_turn_id!;
  const source: RequestSource = { origin: "turn", turn_id, tool_call_id: "", tool: "", arguments: budget };
  const scope = await toolbox.readScope(change.db, session);
  const request = await openRequest(change, source, {
    ...budgetAsk(budget, totalSpent(session.spending), scope),
    context: (await change.activeTurn()).context,
    addressees: defaultAddressees(session, scope.policy.approvers),
  }, config.timeouts.budget);
  await waitForAnswer(change, request, budgetRequest);
}

/**
 * `budget` is the result of `patch`. A pending request shows the old amount, so it is cancelled. The turn then goes on,
 * or asks for the new amount.
 */
export async function setBudget(change: Change, budget: Budget | null, patch: BudgetPatch | null): Promise<void> {
  const old = { budget: change.session.budget, spending: change.session.spending };
  const changed = { budget, spending: countedFromStart(old.spending, patch) };
  if (isDeepStrictEqual(changed, old)) return;
  change.updateSession(changed);
  const requestId = (await change.turn())?.request_id;
  const request = requestId ? await change.requests.get(requestId) : null;
  if (request?.kind === "budget") await withdrawTurnRequest(change, request);
}
