/** The commit that says that a call has started. */
import { changeSinceShown } from "../../calls/as-shown.ts";
import { nextRun } from "../../calls/call.ts";
import { offerCall } from "../../calls/leases.ts";
import type { Arguments } from "../../contract/mod.ts";
import type { Scope } from "../../policy/scope.ts";
import type { Change } from "../../store/change.ts";
import { Conflict } from "../../store/database.ts";
import type { CallRow, CallRun } from "../../store/rows.ts";
import { messageOf } from "../../support/log.ts";
import type { Tool } from "../../tools/tool.ts";
import type { Engine } from "../engine.ts";
import { currentVerdict, type Examined } from "../examine.ts";
import { turnCalls } from "../state/calls.ts";
import { releaseHolder } from "../state/input.ts";

/** A run that its tool has prepared for. */
export interface Begun {
  /** As it was before. */
  call: Readonly<CallRow>;
  examined: Examined;
  run: CallRun;
  scope: Scope;
  /** False if it failed its last checks. */
  hasStarted: boolean;
}

/** Traces that cannot be removed now go with the session. The call and its turn are none the worse for them. */
export async function cleanUp({ log }: Engine, tool: Tool | undefined, run: CallRun, scope: Scope): Promise<void> {
  try {
    await tool?.cleanUp?.(run, scope);
  } catch (error) {
    log("warn", "traces of a call not removed", { session_id: scope.sessionId, error: messageOf(error) });
  }
}

/** Starts the call in `change`, if it may start. Null if its tool could not prepare, which ends it. */
export async function beginCall(
  engine: Engine,
  change: Change,
  { id }: Readonly<CallRow>,
  examined: Examined,
): Promise<Begun | null> {
  const { tool, args, intent, binding } = examined;
  const call = await change.call(id);
  const scope = await engine.toolbox.readScope(change.db, change.session);
  const run = nextRun(call, {
    id: engine.store.newId("run"),
    boot: engine.toolbox.bootId,
    started_at: engine.clock.now(),
  });
  try {
    tool.prepare?.(run, scope);
  } catch (error) {
    await turnCalls.endWithoutRunning(change, id, { status: "failed", result: `Not run: ${messageOf(error)}` });
    return null;
  }
  // After any other failure the commit may have been made, and its traces then show that the call never ran.
  change.afterFailure((error) => error instanceof Conflict && cleanUp(engine, tool, run, scope));

  const verdict = currentVerdict(examined, scope);
  const changed = changeSinceShown(call, await change.calls(), intent, binding);
  const hasStarted = !await turnCalls.start(change, call, { verdict, run, binding, changed });
  if (hasStarted) releaseHolder(change);
  // It is the session that calls a tool idempotent, and approvers allow one run whatever it says.
  const hasApprovers = verdict.kind === "ask" && Boolean(verdict.ask.required);
  if (hasStarted && tool.dispatch) {
    await offerCall(change, id, args as Arguments, tool.dispatch.idempotent && !hasApprovers);
  }
  return { call, examined, run, scope, hasStarted };
}
