/** @import { HistoryItem, HistoryOutcome, InboxRequest } from "../../../../contract/mod.ts" */
import { describeAction, describeCard, describeValidity, hasUnusedYes } from "holdpoint/cards";
import { h } from "preact";
import { useState } from "preact/hooks";
import { argumentList } from "../cards/arguments.js";
import { drawContent } from "../cards/blocks.js";
import { takeBackButton } from "../cards/take-back.js";
import { api } from "../state/api.js";
import { latest } from "../state/inbox.js";
import { canOpenSession } from "../state/readable.js";
import { tags } from "../tags.js";
import { byWhom, firstLine } from "../text/format.js";
import { visible, visibleProse } from "../text/visible.js";
import { errorNote, icon, useAction } from "./controls.js";
import { drawAnswers, drawEdit } from "./history-answers.js";
import { useLoaded } from "./loaded.js";

const { a, code, details, div, p, pre, small, span, summary, time } = tags;

/** @type {Record<HistoryOutcome, string>} */
export const OUTCOMES = {
  succeeded: "Succeeded",
  failed: "Failed",
  running: "Running",
  never_run: "Never run",
  unclaimed: "Not claimed",
  unknown: "Unknown",
};

/** A tick says that all went well, so a yes alone does not earn one. @param {HistoryItem} item */
function markOf({ result, outcome }) {
  if (result === "denied" || outcome === "failed") return "close";
  if (outcome === "running") return "clock";
  return outcome === "succeeded" || (!outcome && ["allowed", "answered"].includes(result)) ? "check" : "dash";
}

/** Names all whose yes made a quorum, and no rule that its reason names already. @param {HistoryItem} item */
function deciderOf({ result, by, surface, reason, votes }) {
  const allowers = votes.filter(({ decision }) => decision === "allow").map((vote) => vote.by.person ?? vote.by.name);
  if (result === "allowed" && allowers.length > 1) return `by ${new Intl.ListFormat("en").format(allowers)}`;
  if (by?.kind === "rule" && reason?.startsWith(`The ${by.name.replace(" ", " rule ")} `)) return "";
  return by && byWhom(by, surface);
}

/** @param {HistoryItem} item */
function decisionOf(item) {
  const { result, origin, scope, reason, proposed_arguments } = item;
  if (result === "expired") return "Expired";
  if (result === "cancelled") return origin && origin !== "agent" ? "Withdrawn" : "Cancelled";
  return [
    { allowed: "Allowed", unasked: "Allowed", denied: "Denied", answered: "Answered" }[result],
    proposed_arguments && "with an edit",
    scope !== "session" && scope,
    scope && "for the session",
    deciderOf(item),
  ].filter(Boolean).join(" ") + (reason ? `: ${firstLine(reason, 200)}` : "");
}

/** What was run or answered, where the title does not say it. @param {HistoryItem} item */
function gistOf({ title, command, answers, result, proposed_arguments }) {
  if (command && (proposed_arguments || !title.includes(firstLine(command, 60).replace(/…$/, "")))) {
    return code("exact", visible(firstLine(command, 200)));
  }
  const pairs = answers.map(({ question, answer }) =>
    question === title ? answer : `${question} → ${answer || "no answer"}`
  );
  return result === "answered" && pairs.length > 0 && small(null, visibleProse(firstLine(pairs.join(" · "), 200)));
}

/** @param {{ item: HistoryItem }} props */
function AsAsked({ item }) {
  const load = (
    /** @type {AbortSignal} */ signal,
  ) => /** @type {Promise<InboxRequest>} */ (api("GET", `inbox/${item.request_id}`, { signal }));
  const { value, error } = useLoaded(load, [item.seq, item.outcome]);
  const action = useAction();
  if (!value) return error ? asLogged(item) : p("hint", "Loading…");
  const request = latest(value);
  const isUnclaimed = hasUnusedYes(request);
  const sequel = isUnclaimed
    ? "Its asker has not claimed this yes, and need not do so to act on it."
    : describeAction(request);
  return [
    drawEdit({
      ...item,
      ...item.proposed_arguments &&
        { proposed_arguments: request.arguments, arguments: request.answer?.arguments ?? {} },
    }),
    div(
      "stack as-asked",
      p("hint", `As it was asked, ${new Date(request.created_at).toLocaleString()}`),
      drawContent(describeCard(request)),
      drawAnswers(item),
    ),
    sequel && p(item.outcome === "failed" ? "failure" : null, visibleProse(sequel), " ", describeValidity(request)),
    request.voided && p(null, "An earlier yes was ended before it was used."),
    isUnclaimed && [div("actions", takeBackButton(request, action)), errorNote(action.error)],
  ];
}

/** @param {HistoryItem} item */
function asLogged(item) {
  const { command, folder, request_id } = item;
  return [
    drawEdit(item),
    command && pre("block exact command", visible(command)),
    argumentList({ ...folder && { folder }, ...item.arguments }, item.arguments.command === command ? ["command"] : []),
    request_id && p("hint", "The request cannot be opened, so this is what the audit log has of it."),
  ];
}

/** @param {HistoryItem} item */
function opened(item) {
  const { at, has_request, origin, session_id, reason, votes } = item;
  const hasLink = session_id && origin !== "gateway" && canOpenSession(session_id, !has_request);
  const voters = votes.map(({ by, decision }) => `${decision === "allow" ? "Yes" : "No"} from ${by.person ?? by.name}`);
  return div(
    "stack",
    has_request ? h(AsAsked, { item }) : asLogged(item),
    reason && reason !== firstLine(reason, 200) && p("plain", visibleProse(reason)),
    voters.length > 0 && p(null, visibleProse(voters.join(" · "))),
    p(
      "hint",
      `Decided ${new Date(at).toLocaleString()}. `,
      hasLink && a({ href: `#/sessions/${session_id}` }, origin === "outside" ? "Open the thread" : "Open the session"),
    ),
  );
}

/** @param {{ item: HistoryItem }} props */
export function HistoryRow({ item }) {
  const [open, setOpen] = useState(false);
  const { at, title, asker, outcome } = item;
  const mark = markOf(item);
  return details(
    { class: `past ${mark}`, onToggle: ({ currentTarget }) => setOpen(currentTarget.open) },
    summary(
      null,
      icon(mark),
      span(
        "lines",
        span(null, visible(firstLine(title, 200))),
        gistOf(item),
        small(
          null,
          visibleProse([decisionOf(item), asker && `from ${firstLine(asker, 80)}`].filter(Boolean).join(" · ")),
        ),
      ),
      span(
        "ending",
        outcome && span(`ended ${outcome}`, OUTCOMES[outcome]),
        time({ class: "hint", dateTime: at }, new Date(at).toLocaleTimeString([], { timeStyle: "short" })),
      ),
    ),
    open && opened(item),
  );
}
