import { LIMITS, type WaitingFor } from "../contract/mod.ts";
import { modelOf } from "../models/catalogue.ts";
import { DatabaseUnavailable } from "../store/database.ts";
import type { SessionRow } from "../store/rows.ts";
import { messageOf, stackOf } from "../support/log.ts";
import { askForBudget } from "./answers/budget.ts";
import { askAfterCrashes } from "./answers/crashes.ts";
import type { Engine } from "./engine.ts";
import { type Claim, ClaimLost } from "./scheduler/claim.ts";
import type { SlotKind } from "./scheduler/slots.ts";
import { delayTurn, UNCLAIMED } from "./state/delays.ts";
import { nextStep, type Step } from "./state/next-step.ts";
import { commandIsRunning, crashesAtThisStep } from "./state/takeovers.ts";
import { failTurn } from "./state/turns.ts";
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

/** What this process lacks to run a session's turn: the model's key or, among several machines, the workspace. */
export function whyUnrunnable({ models, store }: Engine, session: Readonly<SessionRow>): WaitingFor | null {
  const message = models.whyUnavailable(modelOf(session));
  if (message) return { kind: "model", message, until: null };
  if (!store.database.shared || isFolder(session.workspace)) return null;
  return { kind: "workspace", message: `No server has the workspace ${session.workspace}.`, until: null };
}

function slotFor({ toolbox }: Engine, claim: Claim, step: Step): SlotKind {
  const takeovers = crashesAtThisStep(claim.state);
  if (takeovers?.suspect) return "suspect";
  if (takeovers?.count === LIMITS.takeovers - 1) return "last_try";
  if (step.kind === "call_model") return "model";
  return "call" in step && toolbox.runsCommand(step.call.name) ? "command" : "step";
}

/** Stops a turn that has been taken over too often. Another machine may have counted in spite of its command. */
async function checkTakeovers(engine: Engine, claim: Claim): Promise<void> {
  const { store, toolbox } = engine;
  const { state } = claim;
  const takeovers = crashesAtThisStep(state);
  if (!takeovers) return;
  const stillRunning = await store.read((db) => commandIsRunning(db, toolbox, state));
  if (stillRunning) await claim.commit((change) => change.updateSession({ takeovers: null }));
  else if (takeovers.count >= LIMITS.takeovers) await claim.commit((change) => askAfterCrashes(change, engine));
}

async function takeStep(engine: Engine, claim: Claim, step: Step): Promise<void> {
  switch (step.kind) {
    case "call_model":
      // The session's model may have been changed to one that only another process has the key for.
      if (!whyUnrunnable(engine, claim.state.session)) return await callModel(engine, claim);
      return await claim.commit((change) => change.updateSession({ ...UNCLAIMED, ready_at: change.now }));
    case "ask_for_budget":
      return await claim.commit((change) => askForBudget(change, engine));
    case "judge":
      return await judge(engine, claim);
    case "start":
      return await startCall(engine, claim, step.call);
    case "collect":
      return await collectCall(engine, claim, step.call);
    default:
      throw new Error(`A claimed turn cannot be at the step ${step.kind}: settling it takes that step.`);
  }
}

async function takeSteps(engine: Engine, claim: Claim): Promise<void> {
  const { running, slots } = engine.scheduler;
  if (claim.begun && running.trySlot(claim, claim.begun.slot, { force: true })) await claim.begun.finish(claim);
  await checkTakeovers(engine, claim);
  while (claim.active) {
    const step = nextStep(claim.state);
    const slot = slotFor(engine, claim, step);
    // A call that has started is running whether or not there is room, and may have to be stopped.
    const force = step.kind === "collect" && (slot !== "last_try" || Boolean(claim.state.session.cancelling));
    if (running.trySlot(claim, slot, { force })) await takeStep(engine, claim, step);
    else await claim.commit((change) => delayTurn(change, slot, slots.explain(slot)));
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
