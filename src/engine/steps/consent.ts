import type { Verdict } from "../../policy/decide.ts";
import { REVIEWER } from "../../policy/reviewer.ts";
import type { Binding, CallRow } from "../../store/rows.ts";

/**
 * Whether someone who saw this very call allowed it, as opposed to a rule or a grant, which may since have gone. The
 * reviewer's word counts only while `verdict`, the policy's present one, still leaves the call to it.
 */
export function hasConsent({ decisions }: CallRow, verdict: Verdict | null): boolean {
  const last = decisions.at(-1);
  if (last?.decision !== "allow") return false;
  return last.by.kind === "user" || (last.by.name === REVIEWER && verdict?.kind === "ask" && verdict.reviewable);
}

/** Whether the file is the one that was shown, give or take what earlier calls of the same reply did to it. */
export function stillAsShown(call: CallRow, siblings: readonly CallRow[], now: Binding): boolean {
  if (call.binding?.path !== now.path) return false;
  let expected = call.binding.before;
  for (const { status, position, binding } of siblings) {
    const wroteIt = position < call.position && status === "succeeded" && binding?.path === now.path;
    if (wroteIt && binding.before === expected) expected = binding.after;
  }
  return now.before === expected;
}
