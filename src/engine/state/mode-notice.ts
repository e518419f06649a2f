import type { ApprovalMode } from "../../contract/mod.ts";
import type { SessionRow } from "../../store/rows.ts";

export const PLANNING = "You are in plan mode. You can read, search and ask the user questions, but calls that " +
  "change files or run commands are refused. Find out what the task needs, and end with a plan for the user to approve.";

const MEANINGS: Record<Exclude<ApprovalMode, "plan">, string> = {
  "ask": "Calls that change something wait for the user's approval.",
  "sandboxed": "File tools in granted folders and sandboxed commands run at once. Other calls wait for approval.",
  "auto-approve": "A reviewer approves calls that fit what the user asked for, and leaves the rest to the user.",
  "bypass-approvals": "Calls run without approval, so take care with what is hard to undo.",
};

/** What the model has yet to be told of the session's mode. The system prompt fits every mode but `plan`. */
export function modeNotice({ approval_mode: mode, told_mode: told }: Readonly<SessionRow>): string | null {
  if (mode === told) return null;
  if (mode === "plan") return PLANNING;
  if (told === null) return null;
  const planningEnded = told === "plan" ? " Planning is over: you can change files and run commands." : "";
  return `The user changed the mode from ${told} to ${mode}.${planningEnded} ${MEANINGS[mode]}`;
}
