import { LIMITS } from "../../contract/mod.ts";
import { openRequest } from "../../inbox/open.ts";
import { argumentsOf, endCall, type Outcome, OUTCOME_UNKNOWN } from "../state/calls.ts";
import type { Change } from "../../store/change.ts";
import { DatabaseUnavailable } from "../../store/database.ts";
import { updateCall } from "../../store/messages.ts";
import type { CallRow, Run } from "../../store/rows.ts";
import { timestamp } from "../../support/clock.ts";
import { messageOf } from "../../support/log.ts";
import { headAndTail } from "../../support/text.ts";
import { exactLine } from "../../support/visible.ts";
import { examine, type Examined, type Faulty, readScope, verdictNow } from "../../tools/examine.ts";
import { CHANGED_SINCE_SHOWN } from "../../tools/files/file-change.ts";
import { AGAIN, DETACH, LOST, type RunContext, type Scope, type Tool } from "../../tools/tool.ts";
import { type Claim, ClaimLost } from "../scheduler/claim.ts";
import { hasConsent, stillAsShown } from "./consent.ts";
import { refuseCall } from "./judge.ts";

type Ending = Outcome | typeof LOST | typeof AGAIN;

/** Results whose commit failed, by run, so that a bad minute of the disk does not make them unknown. */
export type Unsaved = Map<string, Outcome>;

/** A backstop: tools keep their own results shorter. JSON may take six characters to spell one. */
const LONGEST_RESULT = 8 * LIMITS.resultChars;

/** The last checks, in the commit that says "started". False if the call does not start. */
async function begin(change: Change, id: string, found: Examined | Faulty, run: Run, scope: Scope): Promise<boolean> {
  const call = await change.call(id);
  const fail = (result: string): Promise<void> => endCall(change, call, { status: "failed", result });
  const verdict = "fault" in found ? null : verdictNow(found, scope);
  const binding = "fault" in found ? null : found.preview?.binding ?? null;
  if ("fault" in found) await fail(found.fault);
  else if (change.session.cancelling) await updateCall(change.db, call, { status: "allowed", run: null });
  else if (verdict?.kind === "refuse") await refuseCall(change, call, verdict);
  else if (verdict?.kind !== "run" && !hasConsent(call, verdict)) {
    await updateCall(change.db, call, { status: "proposed", run: null });
  } else if (binding && hasConsent(call, verdict) && !stillAsShown(call, await change.calls(), binding)) {
    await fail(CHANGED_SINCE_SHOWN);
  } else {
    if (call.status !== "started") {
      change.emit("tool_started", call.turn_id, { tool_call_id: id, name: call.name, arguments: argumentsOf(call) });
    }
    await updateCall(change.db, call, { status: "started", run, binding, streamed: 0 });
    return true;
  }
  return false;
}

function contextOf(claim: Claim, scope: Scope, call: CallRow): RunContext {
  const output = (text: string, streamed: number): Promise<void> =>
    claim.append(async (change) => {
      await updateCall(change.db, call, { streamed });
      change.emit("tool_output", call.turn_id, { tool_call_id: call.id, text: scope.host.held.redact(text) });
    });
  return { ...scope, call, run: call.run!, signal: claim.signal, output };
}

async function askAboutLoss(change: Change, call: CallRow, { host }: Scope): Promise<void> {
  if (change.session.cancelling) return await endCall(change, call, { status: "unknown", result: OUTCOME_UNKNOWN });
  const { command } = argumentsOf(call);
  await openRequest(change, call, {
    kind: "recovery",
    title: `Run again? ${exactLine(typeof command === "string" ? command : call.name, 120)}`,
    reason: "This call was started and its result was lost. It may already have happened.",
    detail: { started_at: timestamp(call.run!.started_at) },
  }, host.config);
}

/** Waits for `work`, and commits how the call ended. */
async function finish(
  claim: Claim,
  unsaved: Unsaved,
  tool: Tool | undefined,
  context: RunContext,
  work: () => Promise<Ending>,
): Promise<void> {
  const { call, run, host, signal } = context;
  const ending = await Promise.try(work).catch((error): Outcome => {
    if (signal.reason === DETACH || error instanceof ClaimLost || error instanceof DatabaseUnavailable) throw error;
    return signal.aborted
      ? { status: "cancelled", result: "Stopped: the turn was cancelled." }
      : { status: "failed", result: messageOf(error) };
  });
  if (ending === AGAIN) await startCall(claim, unsaved, call);
  else if (ending === LOST) {
    await claim.commit(async (change) => await askAboutLoss(change, await change.call(call.id), context));
  } else {
    unsaved.set(run.id, ending);
    const result = headAndTail(host.held.redact(ending.result), LONGEST_RESULT);
    const output = ending.output && host.held.redact(ending.output);
    await claim.commit(async (change) =>
      await endCall(change, await change.call(call.id), { ...ending, result, output })
    );
    unsaved.delete(run.id);
  }
  tool?.tidy?.(run, context);
}

/** Commits "started", runs the call, and commits its result. */
export async function startCall(claim: Claim, unsaved: Unsaved, call: Readonly<CallRow>): Promise<void> {
  const { store, toolbox, clock } = claim.parts;
  let scope = await store.read((db) => readScope(db, toolbox.host, claim.state.session));
  const run: Run = { id: store.newId("run"), boot: toolbox.host.boot, started_at: clock.now() };
  let found = await examine(toolbox, scope, call.name, argumentsOf(call));
  try {
    if ("tool" in found) found.tool.prepare?.(run, scope);
  } catch (error) {
    found = { fault: `Not run: ${messageOf(error)}`, invalid: false };
  }
  let started = false;
  await claim.commit(async (change) => {
    scope = await readScope(change.db, toolbox.host, change.session);
    started = await begin(change, call.id, found, run, scope);
  });
  if ("fault" in found) return;
  const { tool, args, intent } = found;
  if (!started) return tool.tidy?.(run, scope);
  const context = contextOf(claim, scope, claim.state.calls[call.position]!);
  await finish(claim, unsaved, tool, context, () => tool.run!(args, intent, context));
}

/** Picks up a call that was started under an earlier claim. */
export async function collectCall(claim: Claim, unsaved: Unsaved, call: CallRow): Promise<void> {
  const { store, toolbox } = claim.parts;
  const scope = await store.read((db) => readScope(db, toolbox.host, claim.state.session));
  const tool = await toolbox.find(call.name, scope).catch(() => undefined);
  const context = contextOf(claim, scope, call);
  const recover = async (): Promise<Ending> => {
    try {
      return unsaved.get(context.run.id) ?? await tool?.recover?.(context) ?? LOST;
    } catch (error) {
      if (claim.signal.reason === DETACH || error instanceof ClaimLost || error instanceof DatabaseUnavailable) {
        throw error;
      }
      return LOST; // Failing to find out is not the call's failure.
    }
  };
  await finish(claim, unsaved, tool, context, recover);
}
