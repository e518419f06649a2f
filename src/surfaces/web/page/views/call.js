/** @import { Call, CallStatus, InboxRequest } from "../../../../contract/mod.ts" */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { argumentList } from "../cards/arguments.js";
import { outcomeOf } from "../cards/outcome.js";
import { tags } from "../tags.js";
import { byWhom, firstLine } from "../text/format.js";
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

/** The argument that says most about a call is the first of these that it has. */
const SUBJECTS = ["command", "question", "pattern", "path", "url", "name", "title", "reason"];

/** @param {Call} call @returns {Record<string, unknown>} The result of one of our own tools, if it is JSON. */
function fieldsOf({ name, result }) {
  try {
    return (name === "run_shell" || name === "ask_user") && JSON.parse(result ?? "") || {};
  } catch {
    return {};
  }
}

/** Who let it run or stopped it: from the request if this page saw it close, and else from the audit trail. */
function decisionOn(/** @type {Call} */ call, /** @type {InboxRequest | undefined} */ request) {
  const outcome = request && outcomeOf(request);
  if (outcome) return outcome.words;
  const last = call.decisions.at(-1);
  if (!last || (last.decision === "allow" && !last.request_id)) return "";
  const { answer, answers } = fieldsOf(call);
  const answered = call.name === "ask_user" && last.decision === "allow";
  const verb = answered ? "Answered" : last.decision === "allow" ? "Allowed" : "Denied";
  const said = answered ? answer ?? Object.values(answers ?? {}).join("; ") : last.reason;
  return `${verb}${call.edited_arguments ? " with an edit" : ""} ${byWhom(last.by, last.surface)}${
    said ? `: ${said}` : ""
  }`;
}

/** @param {{ call: Call, request?: InboxRequest, output?: string }} props `output` is that of a running call. */
export function CallView({ call, request, output }) {
  // What has been seen running stays open, so that its output does not vanish as it ends.
  const [chosen, setChosen] = useState(/** @type {boolean | null} */ (null));
  const watched = useRef(false);
  const open = chosen ?? (watched.current ||= Boolean(output));

  const tail = useRef(/** @type {HTMLPreElement | null} */ (null));
  const atEnd = !tail.current || tail.current.scrollHeight - tail.current.scrollTop - tail.current.clientHeight < 30;
  useLayoutEffect(() => void (output && atEnd && tail.current?.scrollTo(0, tail.current.scrollHeight)), [output]);

  const given = call.edited_arguments ?? call.arguments;
  const subject = SUBJECTS.map((name) => given[name]).find((value) => typeof value === "string") ?? "";
  const fields = open || call.status === "failed" ? fieldsOf(call) : {};
  const printed = typeof fields.output === "string" ? fields.output : call.result ?? output ?? "";
  const exit = typeof fields.exit_code === "number" && fields.exit_code !== 0 && ` (exit ${fields.exit_code})`;
  const decision = decisionOn(call, request);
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
        // A lone short argument is already there in full.
        Object.values(given).some((value) => value !== firstLine(subject, 60)) && argumentList(given),
        call.edited_arguments && [p("hint", "Before it was edited:"), argumentList(call.arguments)],
        printed.trim()
          ? pre({ ref: tail, class: "block output", tabIndex: 0 }, visibleProse(terminalText(printed).trimEnd()))
          : p("hint", call.result === null ? "No output yet." : "No output."),
        Array.isArray(fields.warnings) && fields.warnings.map((warning) => p("hint", visible(String(warning)))),
      ),
    ),
    decision && p("decision", visibleProse(decision)),
  );
}
