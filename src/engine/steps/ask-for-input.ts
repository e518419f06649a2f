import type { InputNeeded } from "../../tools/tool.ts";
import { askAboutCall } from "../answers/ask.ts";
import type { Engine } from "../engine.ts";
import type { Claim } from "../scheduler/claim.ts";
import { parkForInput } from "../../calls/input.ts";

/** Parks a running call, and puts its form before a person, in one commit. */
export function askForInput(engine: Engine, claim: Claim, id: string, needed: InputNeeded): Promise<void> {
  return claim.commit(async (change) => {
    await parkForInput(change, id, needed.state);
    if (needed.heldInMemory) change.updateSession({ held_by: change.session.claimed_by });
    if (!change.session.cancelling) await askAboutCall(change, id, needed.ask, engine);
  });
}
