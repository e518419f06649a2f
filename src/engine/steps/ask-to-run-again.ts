import type { Binding } from "../../store/rows.ts";
import { timestamp } from "../../support/clock.ts";
import { exactLine } from "../../support/visible.ts";
import type { RunContext, Tool } from "../../tools/tool.ts";
import { askAboutCall } from "../answers/ask.ts";
import type { Engine } from "../engine.ts";
import { examine } from "../examine.ts";
import type { Claim } from "../scheduler/claim.ts";
import { argumentsOf, endCall, OUTCOME_UNKNOWN } from "../state/calls.ts";

/** For a call that changes a file: what a second run would do to that same file as it is now. Otherwise null. */
async function secondChange(engine: Engine, context: RunContext): Promise<{ binding: Binding; diff: string } | null> {
  const { call } = context;
  if (call.binding?.path === undefined) return null;
  const again = await examine(engine, context, call.name, argumentsOf(call), { showsDiff: () => true });
  if ("fault" in again || again.diff === null || again.binding.path !== call.binding.path) return null;
  return { binding: again.binding, diff: engine.redactor.redact(again.diff) };
}

/** Puts a call whose result was lost before a person. It stays bound as it was, unless the request shows a new diff. */
export async function askToRunAgain(
  engine: Engine,
  claim: Claim,
  tool: Tool | undefined,
  context: RunContext,
): Promise<void> {
  const { call, run } = context;
  const shown = await secondChange(engine, context);
  await claim.commit(async (change) => {
    if (change.session.cancelling) {
      return await endCall(change, call.id, { status: "unknown", result: OUTCOME_UNKNOWN });
    }
    if (shown) await change.updateCall(call.id, { binding: shown.binding });
    await askAboutCall(change, call.id, {
      kind: "recovery",
      title: `Run again? ${exactLine(tool?.label?.(argumentsOf(call)) ?? call.name, 120)}`,
      reason: "This call was started and its result was lost. It may already have happened.",
      detail: {
        started_at: timestamp(run.started_at),
        ...shown?.diff && { path: shown.binding.path, diff: shown.diff },
      },
    }, engine.config);
  });
}
