import type { Usage } from "../../contract/mod.ts";
import type { Engine } from "../engine.ts";
import type { Claim } from "../scheduler/claim.ts";
import { countUsage } from "../state/budget.ts";

/**
 * For a request's `onAbandoned`. A provider bills a call that is cut off too, and cancelling must not be a way round a
 * budget. The turn may have ended by now, so this is a change of its own.
 */
export function countIfAbandoned({ config, scheduler }: Engine, claim: Claim, model: string): (usage: Usage) => void {
  const turnId = claim.state.turn.id;
  return (usage) => {
    // The session may be gone, or the server stopping.
    scheduler.change(claim.sessionId, (change) => countUsage(change, config.prices, model, usage, turnId)).catch(
      () => {},
    );
  };
}
