import type { Actor, Arguments, CallEnd, Decision } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import { updateCall } from "../../store/messages.ts";
import type { CallRow } from "../../store/rows.ts";
import { timestamp } from "../../support/clock.ts";

export interface Outcome {
  status: CallEnd;
  result: string;
  /** The end of the live output, which shares the result's commit. */
  output?: string;
}

export interface Decider {
  by: Actor;
  surface: string;
}

export function byRule(name: string): Decider {
  return { by: { kind: "rule", name }, surface: "server" };
}

export const OUTCOME_UNKNOWN = "The call was started and its result was lost: outcome unknown. " +
  "It may or may not have taken effect, so check before you do it again.";

/** What the call runs with: a person's edit, if there is one. */
export function argumentsOf(call: CallRow): Arguments {
  return call.edited_arguments ?? call.arguments;
}

/** The patch that adds a decision to a call's audit trail. */
export function decided(
  change: Change,
  call: CallRow,
  decision: Decision["decision"],
  { by, surface }: Decider,
  reason: string | null,
): Pick<CallRow, "decisions"> {
  const entry: Decision = { decision, by, surface, reason, request_id: call.request_id, at: timestamp(change.now) };
  return { decisions: [...call.decisions, entry] };
}

export async function allowCall(change: Change, call: CallRow, patch: Partial<CallRow>): Promise<void> {
  await updateCall(change.db, call, { ...patch, status: "allowed", request_id: null });
}

/** Tells the model that a person changed the call. A result that is a JSON object stays one. */
function withEdit(result: string, edited_arguments: Arguments): string {
  try {
    if (result.startsWith("{")) return JSON.stringify({ ...JSON.parse(result), edited_arguments });
  } catch { /* It is text after all. */ }
  return `The user changed the arguments of this call to ${JSON.stringify(edited_arguments)}\n${result}`;
}

/** The only way in which a call gets its result. */
export async function endCall(
  change: Change,
  call: CallRow,
  { status, result, output }: Outcome,
  patch: Partial<CallRow> = {},
): Promise<void> {
  if (call.result !== null) throw new Error(`The call ${call.id} already has its result.`);
  if (call.edited_arguments) result = withEdit(result, call.edited_arguments);
  await updateCall(change.db, call, { ...patch, status, result, request_id: null });
  if (output) change.emit("tool_output", call.turn_id, { tool_call_id: call.id, text: output });
  change.emit("tool_completed", call.turn_id, { tool_call_id: call.id, name: call.name, status, result });
}
