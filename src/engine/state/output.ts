import { callEnded } from "../../calls/call.ts";
import { FINAL_OUTPUT, LIMITS } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import { getMessage } from "../../store/messages.ts";
import { textOf } from "../../store/views.ts";
import { type OutputCheck, outputOf } from "../output-schema.ts";
import { turnCalls } from "./calls.ts";
import { tellModel } from "./pending-messages.ts";
import { endTurn, mayCorrect } from "./turns.ts";

/**
 * How a turn with an `output_schema` ends. A call of `final_output` does nothing, so it ends with its reply's commit.
 */

const RECEIVED = `Received. If this turn goes on, call ${FINAL_OUTPUT} again at its end.`;
const MISSING = `A program is waiting for the result, and reads only ${FINAL_OUTPUT}. Call it now.`;

function mayCorrectOutput(change: Change, fault: string): Promise<boolean> {
  const message =
    `The model gave no output that fits output_schema, after ${LIMITS.outputCorrections} corrections. ${fault}`;
  return mayCorrect(change, { code: "invalid_output", message });
}

/** For a reply that would have ended the turn with text alone. */
export async function askForOutput(change: Change): Promise<void> {
  if (await mayCorrectOutput(change, `It did not call ${FINAL_OUTPUT}.`)) await tellModel(change, MISSING);
}

/** Gives the latest reply's calls of `final_output` their results. */
export async function checkOutput(change: Change, check: OutputCheck): Promise<void> {
  const calls = (await change.calls()).filter(({ name }) => name === FINAL_OUTPUT);
  const [call] = calls;
  if (!call) return;
  // A call that has ended already was cut off, or was not JSON.
  const fault = calls.length > 1 ? "It was given more than once." : call.result ?? check(call.arguments);
  if (fault === null) return await turnCalls.end(change, call.id, { status: "succeeded", result: RECEIVED });
  const result = `The output was not accepted. ${fault} Call ${FINAL_OUTPUT} again, once, with all of it.`;
  for (const { id } of calls.filter((it) => !callEnded(it))) {
    await turnCalls.end(change, id, { status: "failed", result });
  }
  await mayCorrectOutput(change, fault);
}

export async function completeWithOutput(change: Change): Promise<void> {
  const { id, session_id, output_schema, reply_position } = await change.activeTurn();
  const call = (await change.calls()).find(({ name }) => name === FINAL_OUTPUT)!;
  const { parts } = await getMessage(change.db, session_id, reply_position!);
  const output = outputOf(output_schema!, call.arguments);
  await endTurn(change, id, { status: "completed", reply: textOf(parts), stop_reason: "end", output });
}
