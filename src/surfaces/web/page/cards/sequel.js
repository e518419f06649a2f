/** @import { Call, InboxRequest } from "../../../../contract/mod.ts" */
import { describeAction } from "holdpoint/cards";
import { useEffect, useState } from "preact/hooks";
import { hasSessions } from "../state/account.js";
import { findCall } from "../state/calls.js";
import { tags } from "../tags.js";
import { firstLine } from "../text/format.js";
import { visibleProse } from "../text/visible.js";
import { fieldsOf } from "../views/call.js";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 15_000;

/** Follows an agent's allowed call until it has ended. @param {InboxRequest} request */
function useCall(request) {
  const [call, setCall] = useState(/** @type {Call | null} */ (null));
  useEffect(() => {
    const isOurs = request.origin === "agent" && request.tool_call_id;
    if (!hasSessions() || !isOurs || request.answer?.decision !== "allow") return;
    const leaving = new AbortController();
    const look = async (/** @type {number} */ pause) => {
      // Somebody may be asked about a session that they cannot read. The card then says only what was decided.
      const found = await findCall(request, leaving.signal).catch(() => null);
      setCall(found);
      if (found?.result === null) setTimeout(look, pause, Math.min(pause * 2, LONGEST_PAUSE_MS));
    };
    look(FIRST_PAUSE_MS);
    return () => leaving.abort();
  }, []);
  return call;
}

/** Empty unless the call went wrong. @param {Call} call */
function troubleWith(call) {
  const { exit_code, timed_out } = fieldsOf(call);
  const why = firstLine(call.result ?? "", 200);
  if (timed_out) return "It then timed out.";
  if (exit_code) return `It then failed, with exit code ${exit_code}.`;
  if (call.status === "failed") return `It then failed: ${why}`;
  if (call.status === "denied") return `It did not run: ${why}`;
  if (call.status === "cancelled") return "It was then cancelled.";
  return call.status === "unknown" ? "Its outcome is unknown." : "";
}

/** What became of the action after a request was allowed. @param {{ request: InboxRequest }} props */
export function Sequel({ request }) {
  const call = useCall(request);
  const trouble = call && troubleWith(call);
  const words = trouble || describeAction(request);
  const failed = trouble || request.outcome?.status === "failed";
  return words ? tags.p({ role: "status", class: failed ? "failure" : "" }, visibleProse(words)) : null;
}
