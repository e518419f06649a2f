import { isDeepStrictEqual } from "node:util";
import type { Arguments, InboxRequest } from "../../contract/mod.ts";
import type { Agent, AskingEvent } from "./agents.ts";

/** A denial always has a reason, since Codex runs the tool after one that has none. */
export type Verdict = { allow: true; edited?: Arguments } | { allow: false; reason: string };

export function deny(reason: string): Verdict {
  return { allow: false, reason };
}

/** What the model is told of a request that gave no approval. */
export function refusalOf({ status, answer, resolved_by, rule }: InboxRequest): Verdict {
  if (status === "expired") return deny("Nobody answered in Holdpoint in time, so this did not run.");
  if (status !== "resolved") return deny("The request was withdrawn from Holdpoint, so this did not run.");
  if (answer?.decision === "allow") {
    return deny("The approval in Holdpoint can no longer be used, so this did not run.");
  }
  const denied = resolved_by?.kind === "rule" && rule ? `Denied by Holdpoint's rule ${rule}` : "Denied in Holdpoint";
  return deny(answer?.reason?.trim() ? `${denied}: ${answer.reason}` : `${denied}.`);
}

/** What an approval means for a call with the input `asked`. `allowed` differs from it if the person made an edit. */
export function verdictOf(agent: Agent, event: AskingEvent, asked: Arguments, allowed: Arguments): Verdict {
  if (isDeepStrictEqual(allowed, asked)) return { allow: true };
  return agent.takesEdits.includes(event) ? { allow: true, edited: allowed } : refusalOfEdit(allowed);
}

/** For an edit that cannot be handed to the agent. The model may make that call itself. */
export function refusalOfEdit(allowed: Arguments): Verdict {
  return deny(`This did not run. The person in Holdpoint wants this input instead: ${JSON.stringify(allowed)}`);
}

/** What the hook prints. */
export function outputOf(agent: Agent, event: AskingEvent, verdict: Verdict): object {
  const output = (fields: object): object => ({ hookSpecificOutput: { hookEventName: event, ...fields } });
  if (event === "PermissionRequest") {
    return output({
      decision: verdict.allow
        ? { behavior: "allow", updatedInput: verdict.edited }
        : { behavior: "deny", message: verdict.reason },
    });
  }
  if (!verdict.allow) return output({ permissionDecision: "deny", permissionDecisionReason: verdict.reason });
  // Codex takes "allow" only with a changed input. Otherwise it reports the hook as failed.
  if (agent.id === "codex" && !verdict.edited) return {};
  return output({ permissionDecision: "allow", updatedInput: verdict.edited });
}
