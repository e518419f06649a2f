import { modelOf } from "../models/catalogue.ts";
import { DatabaseUnavailable } from "../store/database.ts";
import type { SessionRow } from "../store/rows.ts";
import { messageOf, stackOf } from "../support/log.ts";
import type { Engine } from "./engine.ts";
import { type Claim, ClaimLost } from "./scheduler/claim.ts";
import { nextStep } from "./state/next-step.ts";
import { failTurn, yieldTurn } from "./state/turns.ts";
import { callModel } from "./steps/call-model.ts";
import { judge } from "./steps/judge.ts";
import { collectCall, startCall } from "./steps/run-call.ts";

/** Never throws: a folder that this process may not look at must not keep it from other turns. */
function isFolder(path: string): boolean {
  try {
    return Deno.statSync(path).isDirectory;
  } catch {
    return false;
  }
}

function hasModel({ models }: Engine, session: Readonly<SessionRow>): boolean {
  return models.whyUnavailable(modelOf(session)) === null;
}

/** Whether this process has the key for the session's model and, among several machines, its workspace. */
export function canRun(engine: Engine, session: Readonly<SessionRow>): boolean {
  return hasModel(engine, session) && (!engine.store.database.shared || isFolder(session.workspace));
}

async function takeSteps(engine: Engine, claim: Claim): Promise<void> {
  for (let stepsTaken = 0; claim.active; stepsTaken++) {
    const step = nextStep(claim.state);
    switch (step.kind) {
      case "call_model": {
        const othersFirst = stepsTaken > 0 && engine.scheduler.hasBacklog;
        // The session's model may have been changed to one that only another process has the key for.
        if (othersFirst || !hasModel(engine, claim.state.session)) await claim.commit(yieldTurn);
        else await callModel(engine, claim);
        break;
      }
      case "judge":
        await judge(engine, claim);
        break;
      case "start":
        await startCall(engine, claim, step.call);
        break;
      case "collect":
        await collectCall(engine, claim, step.call);
        break;
      default: // The commit that led here has already taken this step, and given up the claim.
        return;
    }
  }
}

/** Looks at the stored turn, takes the next step, commits; until the turn ends, waits or is no longer ours. */
export async function runTurn(engine: Engine, claim: Claim): Promise<void> {
  try {
    await takeSteps(engine, claim);
  } catch (error) {
    if (!claim.active) return;
    if (error instanceof ClaimLost || error instanceof DatabaseUnavailable) throw error;
    // A bug of ours. Trying again would meet it again, so the turn fails and the session stays usable.
    const turn_id = claim.state.turn.id;
    engine.log("error", "turn failed", { session_id: claim.sessionId, turn_id, error: stackOf(error) });
    const message = engine.redactor.redact(messageOf(error));
    await claim.commit((change) => failTurn(change, { code: "internal_error", message }));
  }
}
