import { callEnded } from "../../calls/call.ts";
import type { Change } from "../../store/change.ts";
import type { Takeovers } from "../../store/rows.ts";
import type { Db } from "../../store/schema.ts";
import { sha256 } from "../../support/ids.ts";
import type { Toolbox } from "../../tools/tool.ts";
import { nextStep, type TurnState } from "./next-step.ts";
import { readTurnState } from "./settle.ts";

/**
 * A turn that kills or hangs its process would do the same to each process that took it up. So takeovers are counted
 * for as long as the turn makes no progress, and at the limit a person is asked.
 *
 * The other turns of such a process are taken over just as often. To spare them, a turn's last try waits until no
 * other turn is on its own last try. Where many turns were lost together that would take too long, so they first get
 * one more try in small groups, which clears all but the group of the guilty one.
 */

/** Changes whenever a step of the turn is completed. Streamed text and output do not count, since they can repeat. */
function progressOf({ session, calls }: TurnState): string {
  // Nor does the answer to a later call's request, which can come at any time.
  const next = calls.findIndex((call) => !callEnded(call));
  const reached = next < 0 ? calls : calls.slice(0, next + 1);
  const steps = [session.model_calls, reached.map(({ status, decisions }) => [status, decisions.length])];
  return sha256(JSON.stringify(steps)).slice(0, 16);
}

/** The takeovers since the turn last made progress, or null if there are none. */
export function crashesAtThisStep(state: TurnState): Takeovers | null {
  const { takeovers } = state.session;
  return takeovers && takeovers.progress === progressOf(state) ? takeovers : null;
}

/** A command that is still running is progress of its own. Only a process on its machine can see that. */
export async function commandIsRunning(db: Db, toolbox: Toolbox, state: TurnState): Promise<boolean> {
  const step = nextStep(state);
  return step.kind === "collect" && toolbox.isRunning(step.call, await toolbox.readScope(db, state.session));
}

/** `amongMany` means that the lost process had more turns than one group of suspects. */
export async function countTakeover(change: Change, toolbox: Toolbox, amongMany: boolean): Promise<void> {
  const state = (await readTurnState(change))!;
  // A command that cannot be looked at must not keep the turn from being freed. Its next runner looks again.
  if (await commandIsRunning(change.db, toolbox, state).catch(() => false)) {
    return change.updateSession({ takeovers: null });
  }
  const earlier = crashesAtThisStep(state);
  const suspect = amongMany && earlier?.count === 1 && !earlier.suspect;
  const count = (earlier?.count ?? 0) + (suspect ? 0 : 1);
  change.updateSession({ takeovers: { count, suspect, progress: progressOf(state) } });
}
