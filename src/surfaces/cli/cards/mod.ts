import type { Answer, InboxRequest } from "../../../contract/mod.ts";
import { brief } from "../terminal/text.ts";
import { folderCard, installCard, networkCard } from "./access.ts";
import { approvalCard, recoveryCard } from "./call.ts";
import type { Show } from "./card.ts";
import { askQuestions } from "./question.ts";

/** Puts a request to the person. */
export function ask(request: InboxRequest, show: Show): Promise<Answer> {
  switch (request.kind) {
    case "approval":
      return show(approvalCard(request));
    case "question":
      return askQuestions(request, show);
    case "directory":
      return show(folderCard(request));
    case "network":
      return show(networkCard(request));
    case "install":
      return show(installCard(request));
    case "recovery":
      return show(recoveryCard(request));
  }
}

/** How a request was closed and by whom, as in "denied by phone (web): wrong file". */
export function closing({ status, answer, resolved_by, surface }: InboxRequest): string {
  if (status !== "resolved" || !answer || !resolved_by) return status;
  const chosen = [answer.answer ?? Object.values(answer.answers ?? {})].flat(2).join(", ");
  const verb = answer.decision === "deny" ? "denied" : chosen ? "answered" : "allowed";
  const scope = answer.scope === "session" ? " for the session" : answer.arguments ? " with changes" : "";
  const who = resolved_by.kind === "rule" ? `the rule "${resolved_by.name}"` : `${resolved_by.name} (${surface})`;
  const said = chosen || answer.reason;
  return brief(`${verb}${scope} by ${who}${said ? `: ${said}` : ""}`, 400);
}
