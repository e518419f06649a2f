/** @import { Call, CallStatus, InboxRequest } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { argumentList } from "../cards/arguments.js";
import { inbox } from "../state/inbox.js";
import { tags } from "../tags.js";
import { byWhom, firstLine, subjectOf } from "../text/format.js";
import { terminalText, visible, visibleProse } from "../text/visible.js";

const { code, details, div, p, pre, span, summary } = tags;

/** @type {Record<CallStatus, string>} */
const STATUS = {
  proposed: "Queued",
  allowed: "Queued",
  started: "Running",
  succeeded: "Done",
  failed: "Failed",
  denied: "Denied",
  cancelled: "Cancelled",
  unknown: "Outcome unknown",
};

/** @param {Call} call @returns {Record<string, unknown>} The result of one of our own tools, if it is JSON. */
export function fieldsOf({ name, result }) {
  try {
    return (name === "run_shell" || name === "ask_user") && JSON.parse(result ?? "") || {};
  } catch {
    return {};
  }
}

/** Who let it run or stopped it. The call's own record is the one source, so a reload changes nothing. */
function decisionsOn(/** @type {Call} */ call) {
  const { answer, answers } = fieldsOf(call);
  // What a rule allows as a matter of course, such as reading a file, needs no line.
  const notable = call.decisions.filter((it) => it.decision === "deny" || it.request_id || it.by.name === "grant");
  const line = notable.map(({ decision, by, surface, reason }) => {
    if (by.kind === "rule" && by.name === "timeout") return "expired: nobody answered in time";
    const answered = call.name === "ask_user" && decision === "allow";
    const allowed = call.edited_arguments ? "allowed with an edit" : "allowed";
    const verb = answered ? "answered" : decision === "allow" ? allowed : "denied";
    const said = answered ? answer ?? Object.values(answers ?? {}).join("; ") : reason;
    return `${verb} ${byWhom(by, surface)}${said ? `: ${said}` : ""}`;
  }).join(", then ");
  return line.charAt(0).toUpperCase() + line.slice(1);
}

/** What a command printed. While it is live, its end stays in view. @param {{ text: string, live: boolean }} props */
export function Output({ text, live }) {
  const ref = useRef(/** @type {HTMLPreElement | null} */ (null));
  const atEnd = !ref.current || ref.current.scrollHeight - ref.current.scrollTop - ref.current.clientHeight < 30;
  useLayoutEffect(() => void (live && atEnd && ref.current?.scrollTo(0, ref.current.scrollHeight)), [text]);
  return pre({ ref, class: "block output", tabIndex: 0 }, visibleProse(terminalText(text).trimEnd()));
}

/** @param {{ call: Call, request?: InboxRequest, output?: string }} props `output` is that of a running call. */
export function CallView({ call, request, output }) {
  // What has been seen running stays open, so that its output does not vanish as it ends.
  const [chosen, setChosen] = useState(/** @type {boolean | null} */ (null));
  const watched = useRef(false);
  const open = chosen ?? (watched.current ||= Boolean(output));

  const given = call.edited_arguments ?? call.arguments;
  const subject = subjectOf(given);
  const fields = open || call.status === "failed" ? fieldsOf(call) : {};
  const printed = typeof fields.output === "string" ? fields.output : call.result ?? output ?? "";
  const exit = typeof fields.exit_code === "number" && fields.exit_code !== 0 && ` (exit ${fields.exit_code})`;
  const decision = decisionsOn(call);
  return div(
    `call ${call.status}`,
    details(
      { open, onToggle: ({ currentTarget }) => currentTarget.open !== open && setChosen(currentTarget.open) },
      summary(
        null,
        span("tool", visible(call.name)),
        code("subject", visible(firstLine(subject, 200))),
        span("state", STATUS[call.status] ?? call.status, fields.timed_out ? " (timed out)" : exit),
      ),
      open && div(
        "body",
        argumentList(given),
        call.edited_arguments && [p("hint", "Before it was edited:"), argumentList(call.arguments)],
        printed.trim()
          ? h(Output, { text: printed, live: Boolean(output) })
          : p("hint", call.result === null ? "No output yet." : "No output."),
        Array.isArray(fields.warnings) && fields.warnings.map((warning) => p("hint", visible(String(warning)))),
      ),
    ),
    request && inbox.late.has(request.id) && p("decision", "Your answer came too late."),
    decision && p("decision", visibleProse(decision)),
  );
}
