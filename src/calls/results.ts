/** What a result must say besides what the tool gave, since its reader cannot know it. */
import type { Decision } from "../contract/mod.ts";
import type { CallRow } from "../store/rows.ts";
import type { Ending } from "./call.ts";

export const OUTCOME_UNKNOWN = "The call was started and its result was lost: outcome unknown. " +
  "It may or may not have taken effect, so check before you do it again.";

const EARLIER_RUN = "This was a second run. The result of the first was lost, and it may have taken effect.";

/** Adds to a result: as fields if it is a JSON object, so that it stays one, and otherwise as a first line. */
function withRemark(result: string, fields: object, line: string): string {
  try {
    if (result.startsWith("{")) return JSON.stringify({ ...JSON.parse(result), ...fields });
  } catch { /* It is text after all. */ }
  return `${line}\n${result}`;
}

/** `result` with the reasons that people gave when they allowed the call. */
function withNotes(result: string, decisions: Decision[]): string {
  const allows = decisions.filter(({ decision, by }) => decision === "allow" && by.kind === "user");
  const user_note = allows.flatMap(({ reason }) => reason?.trim() || []).join("\n");
  return user_note ? withRemark(result, { user_note }, `The person who allowed this call said: ${user_note}`) : result;
}

/** Says that a run was lost before this one, that a person edited the call, and what people said of it. */
export function fullResult({ run, edited_arguments, decisions }: CallRow, { status, result }: Ending): string {
  const hidesLoss = run?.after_loss && status !== "succeeded" && status !== "unknown";
  let told = hidesLoss ? withRemark(result, { earlier_run: EARLIER_RUN }, EARLIER_RUN) : result;
  if (edited_arguments) {
    const line = `The person who allowed this call changed its arguments to ${JSON.stringify(edited_arguments)}`;
    told = withRemark(told, { edited_arguments }, line);
  }
  return status === "denied" || status === "cancelled" ? told : withNotes(told, decisions);
}

/** For a call that is not run again after a run that was lost. `ending` only says why. */
export function notRepeated(ending: Ending): Ending {
  if (ending.status === "unknown") return ending;
  return {
    status: "unknown",
    result: `${OUTCOME_UNKNOWN} It was not repeated: ${ending.result.replace(/^Not run: /, "")}`,
  };
}
