/** @import { InboxRequest } from "../../../../contract/mod.ts" */
import { describeAction } from "holdpoint/cards";
import { tags } from "../tags.js";
import { visibleProse } from "../text/visible.js";

/** What became of the action after a request was allowed. @param {{ request: InboxRequest }} props */
export function Sequel({ request }) {
  const words = describeAction(request);
  const look = request.outcome?.status === "failed" ? "failure" : "";
  return words ? tags.p({ role: "status", class: look }, visibleProse(words)) : null;
}
