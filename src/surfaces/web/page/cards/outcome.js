/** @import { InboxRequest } from "../../../../contract/mod.ts" */
import { inbox } from "../state/inbox.js";
import { byWhom } from "../text/format.js";

/** @param {InboxRequest} request @returns {{ mark: "check" | "close" | "dash", words: string }} */
function ending({ status, kind, answer, resolved_by, surface }) {
  if (status === "expired") return { mark: "dash", words: "Expired: nobody answered in time" };
  if (!answer || !resolved_by) return { mark: "dash", words: "Cancelled: its turn has ended" };
  const by = byWhom(resolved_by, surface);
  const reason = answer.reason ? `: ${answer.reason}` : "";
  if (answer.decision === "deny") return { mark: "close", words: `Denied ${by}${reason}` };
  if (kind === "question") {
    const said = Object.values(answer.answers ?? [answer.answer]).map((it) => [it].flat().join(", "));
    return { mark: "check", words: `Answered ${by}: ${said.join("; ")}` };
  }
  const how = answer.arguments ? " with an edit" : answer.scope === "session" ? " for the session" : "";
  return { mark: "check", words: `Allowed${how} ${by}${reason}` };
}

/** What became of a closed request, and by whom. @param {InboxRequest} request */
export function outcomeOf(request) {
  const { mark, words } = ending(request);
  return { mark, words: inbox.late.has(request.id) ? `Your answer came too late. ${words}` : words };
}
