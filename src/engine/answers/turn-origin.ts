import type { Origin } from "../../inbox/inbox.ts";
import type { StoredRequest } from "../../store/rows.ts";
import { budgetRequest } from "./budget.ts";
import { crashRequest } from "./crashes.ts";
import { stopWaiting, type TurnRequest } from "./turn-request.ts";

export function turnEffectOf({ kind }: Pick<StoredRequest, "kind">): TurnRequest {
  return kind === "budget" ? budgetRequest : crashRequest;
}

/** The origin of the requests that a turn opens for itself. */
export const turnOrigin: Origin = {
  accept: (request) =>
    Promise.resolve((change) => {
      stopWaiting(change);
      turnEffectOf(request).allow(change);
    }),
  refuse(change, closed) {
    stopWaiting(change);
    return turnEffectOf(closed).refuse(change, closed);
  },
};
