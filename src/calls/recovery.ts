import type { Detail } from "../contract/mod.ts";
import type { Ask } from "../inbox/ask.ts";
import type { Change } from "../store/change.ts";
import type { CallRow, CallRun } from "../store/rows.ts";
import { timestamp } from "../support/clock.ts";
import { exactLine } from "../support/visible.ts";
import { lastRequestOf } from "./consent.ts";

/** The request for a call whose result was lost. */
export function recoveryAsk(label: string, run: CallRun, shown: Omit<Detail<"recovery">, "started_at"> = {}): Ask {
  return {
    kind: "recovery",
    title: `Run again? ${exactLine(label, 120)}`,
    reason: "This call was started and its result was lost. It may already have happened.",
    detail: { started_at: timestamp(run.started_at), ...shown },
  };
}

/** Those who had to allow a call must allow its second run too. */
export async function withEarlierApprovers(change: Change, call: CallRow, ask: Ask): Promise<Ask> {
  const earlier = ask.kind === "recovery" && await lastRequestOf(change, call);
  return earlier ? { ...ask, required: earlier.routing, rule: earlier.rule } : ask;
}
