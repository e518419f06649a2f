import { argumentsOf } from "../../calls/call.ts";
import { recoveryAsk } from "../../calls/recovery.ts";
import { OUTCOME_UNKNOWN } from "../../calls/results.ts";
import type { Detail } from "../../contract/mod.ts";
import type { Binding } from "../../store/rows.ts";
import type { RunContext, Tool } from "../../tools/tool.ts";
import { askAboutCall } from "../answers/ask.ts";
import type { Engine } from "../engine.ts";
import { examine } from "../examine.ts";
import type { Claim } from "../scheduler/claim.ts";
import { turnCalls } from "../state/calls.ts";

interface SecondRun {
  binding: Binding;
  detail: Omit<Detail<"recovery">, "started_at">;
}

/** What a person must be shown anew: what a second run would do to its file as it is now, or that it has no sandbox. */
async function secondRun(engine: Engine, context: RunContext): Promise<SecondRun | null> {
  const { call } = context;
  if (call.binding?.path === undefined && !engine.toolbox.runsCommand(call.name)) return null;
  const again = await examine(engine, context, call.name, argumentsOf(call), {
    showsDiff: () => true,
    bindsScripts: () => true,
  });
  if ("fault" in again || again.diff === null || again.binding.path !== call.binding?.path) return null;
  const { binding, diff, intent } = again;
  if (intent.effect === "command") {
    const { unconfined, scripts } = binding;
    return { binding: { scripts, ...call.binding, unconfined }, detail: unconfined ? { unconfined } : {} };
  }
  return { binding, detail: diff ? { path: binding.path, diff: engine.redactor.redact(diff) } : {} };
}

/** Puts a call whose result was lost before a person. It stays bound as it was, but for what the request shows anew. */
export async function askToRunAgain(
  engine: Engine,
  claim: Claim,
  tool: Tool | undefined,
  context: RunContext,
): Promise<void> {
  const { call, run } = context;
  const shown = await secondRun(engine, context);
  await claim.commit(async (change) => {
    if (change.session.cancelling) {
      return await turnCalls.end(change, call.id, { status: "unknown", result: OUTCOME_UNKNOWN });
    }
    if (shown) change.updateCall(call.id, { binding: shown.binding });
    await askAboutCall(
      change,
      call.id,
      recoveryAsk(tool?.label?.(argumentsOf(call)) ?? call.name, run, shown?.detail),
      engine,
    );
  });
}
