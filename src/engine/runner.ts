import { modelOf } from "../models/catalogue.ts";
import { nextStep } from "./state/next-step.ts";
import { endTurn, yieldTurn } from "./state/turns.ts";
import { DatabaseUnavailable } from "../store/database.ts";
import { messageOf, stackOf } from "../support/log.ts";
import { callModel } from "./steps/call-model.ts";
import { type Claim, ClaimLost } from "./scheduler/claim.ts";
import { judge } from "./steps/judge.ts";
import { collectCall, startCall, type Unsaved } from "./steps/run-call.ts";

export interface Surroundings {
  unsaved: Unsaved;
  /** Whether other turns are waiting for a place to run. */
  crowded(): boolean;
}

async function takeSteps(claim: Claim, { unsaved, crowded }: Surroundings): Promise<void> {
  for (let steps = 0; claim.held; steps++) {
    const step = nextStep(claim.state);
    switch (step.kind) {
      case "call_model": {
        // The session's model may have been changed to one that only another process has the key for.
        const unsupplied = claim.parts.models.lack(modelOf(claim.state.session)) !== null;
        await (unsupplied || (steps > 0 && crowded()) ? claim.commit(yieldTurn) : callModel(claim));
        break;
      }
      case "judge":
        await judge(claim, step.calls);
        break;
      case "start":
        await startCall(claim, unsaved, step.call);
        break;
      case "collect":
        await collectCall(claim, unsaved, step.call);
        break;
      default: // The commit that led here has already taken this step, and given up the claim.
        return;
    }
  }
}

/** Looks at the stored turn, takes the next step, commits; until the turn ends, waits or is no longer ours. */
export async function runTurn(claim: Claim, surroundings: Surroundings): Promise<void> {
  try {
    await takeSteps(claim, surroundings);
  } catch (error) {
    if (!claim.held) return;
    if (error instanceof ClaimLost || error instanceof DatabaseUnavailable) throw error;
    // A fault of ours. Trying again would meet it again, so the turn fails and the session stays usable.
    const { log, toolbox } = claim.parts;
    log("error", "turn failed", { session_id: claim.sessionId, turn_id: claim.state.turn.id, error: stackOf(error) });
    const failure = { code: "internal_error", message: toolbox.host.held.redact(messageOf(error)) };
    await claim.commit(async (change) =>
      await endTurn(change, (await change.turn())!, { status: "failed", error: failure })
    );
  }
}
