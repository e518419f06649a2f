import { hasQuorum } from "../../inbox/quorum.ts";
import type { Verdict } from "../../policy/decide.ts";
import type { Intent } from "../../policy/intent.ts";
import { REVIEWER } from "../../policy/reviewer.ts";
import type { Binding, CallRow, StoredRequest } from "../../store/rows.ts";
import { CHANGED_SINCE_SHOWN } from "../../tools/files/file-change.ts";

/**
 * Whether someone who saw this very call allowed it, as opposed to a rule or a grant, which may since have gone. The
 * reviewer's word counts only while `verdict`, the policy's present one, still leaves the call to it. Where it names
 * approvers, `request`, by which the call was last decided, must have had their quorum.
 */
export function hasConsent(
  { decisions }: CallRow,
  verdict: Verdict | null,
  request: StoredRequest | null = null,
): boolean {
  const demand = verdict?.kind === "ask" && verdict.ask.demand;
  if (demand) return request !== null && hasQuorum(request, demand);
  const last = decisions.at(-1);
  if (last?.decision !== "allow") return false;
  return last.by.kind === "user" || (last.by.name === REVIEWER && verdict?.kind === "ask" && verdict.reviewable);
}

/** Whether the file is the one that was shown, give or take what earlier calls of the same reply did to it. */
function fileIsAsShown(call: CallRow, siblings: readonly CallRow[], now: Binding): boolean {
  const shown = call.binding;
  if (!shown || shown.path !== now.path) return false;
  let expected = shown.before;
  for (const { status, position, binding } of siblings) {
    const wroteIt = position < call.position && status === "succeeded" && binding?.path === now.path;
    if (wroteIt && binding!.before === expected) expected = binding!.after;
  }
  return now.before === expected || now.before === shown.before;
}

function whatMoved(intent: Intent): string {
  if (intent.effect === "command") return "the folder that the workspace or cwd leads to";
  if (intent.effect === "connector") return "the settings of the service";
  return intent.effect === "ask" ? "the catalogue's entry" : "the place that the path leads to";
}

/** Why consent to `call` does not cover it as things are `now`, in words for the model. Null if it does. */
export function changeSinceShown(
  call: CallRow,
  siblings: readonly CallRow[],
  intent: Intent,
  now: Binding,
): string | null {
  const target = call.binding?.target;
  const sameTarget = target === undefined || target === now.target;
  if (sameTarget && (now.path === undefined || fileIsAsShown(call, siblings, now))) return null;
  if (intent.effect === "write") return CHANGED_SINCE_SHOWN;
  return `Not run: ${whatMoved(intent)} changed after this call was shown for approval. ` +
    "If it is still needed, make the call anew.";
}
