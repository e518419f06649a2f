/** @import { ApprovalEntry, LoadedPolicy, PolicyUsage, Rule } from "../../../../contract/mod.ts" */
/** @import { ComponentChildren } from "preact" */
import { tags } from "../tags.js";
import { duration } from "../text/format.js";
import { visible, visibleProse } from "../text/visible.js";

const { code, div, h3, li, p, small, span, ul } = tags;

/** @param {string[]} to @param {number} quorum */
export function whoMustAllow(to, quorum) {
  return `${to.length === 1 && quorum === 1 ? "" : `${quorum} of `}${to.join(", ")} must allow it`;
}

/** @param {string | undefined} when */
const condition = (when) => when && small(null, "when ", code("exact", visible(when)));

/** @param {Rule} rule */
function drawRule(rule) {
  const { match, when, reason, outside } = typeof rule === "string" ? { match: rule } : rule;
  return [
    code("exact", visible(match)),
    condition(when),
    reason && small(null, visibleProse(reason)),
    outside && small(null, "Also for requests from outside"),
  ];
}

/** @param {ApprovalEntry} entry */
function drawEntry({ match, when, to, quorum, allow_requester, valid_seconds, escalate_after, escalate_to }) {
  const terms = [
    whoMustAllow(to, quorum),
    allow_requester && "whoever asks may be among them",
    escalate_after && escalate_to && `after ${duration(escalate_after)} ${escalate_to.join(", ")} may too`,
    valid_seconds && `a yes lasts ${duration(valid_seconds)}`,
  ];
  return [
    match.map((it) => code("exact", visible(it))),
    condition(when),
    small(null, visibleProse(terms.filter(Boolean).join("; "))),
  ];
}

/** @param {number | null | undefined} count Undefined while it is being counted. */
function drawCount(count) {
  if (count === undefined) return null;
  if (count === null) return span("times hint", "Not logged");
  if (count === 0) return span("times unused", "Never");
  return span("times", count === 1 ? "Once" : `${count.toLocaleString()} times`);
}

/** @param {string} title @param {ComponentChildren[]} rules @param {(number | null)[] | undefined} counts */
function list(title, rules, counts) {
  const rows = rules.map((rule, at) => li(null, div("rule", rule), drawCount(counts?.[at])));
  return rows.length > 0 && div("rule-list", h3(null, title), ul({ "aria-label": title }, rows));
}

/**
 * The rules, in the order in which they are tried.
 * @param {LoadedPolicy} policy @param {PolicyUsage["counts"] | null} counts @param {number} days
 */
export function ruleLists({ rules, approvals, approvers }, counts, days) {
  const lists = [
    list("Refused", rules.deny.map(drawRule), counts?.deny),
    list("Sent to approvers", approvals.map(drawEntry), counts?.approvals),
    list("Always asked", rules.ask.map(drawRule), counts?.ask),
    list("Allowed", rules.allow.map(drawRule), counts?.allow),
  ];
  return [
    p(
      "hint",
      lists.some(Boolean)
        ? `The first that matches decides. Beside each is how often it did in the last ${days} days.`
        : "There are no rules. Write them under [rules] in config.toml, as docs/policy.md shows, and reload.",
    ),
    lists,
    p(
      "hint",
      "A call that no rule names is left to its session's mode, or goes to a person.",
      approvers.length > 0 && visibleProse(` A request with no owner goes to ${approvers.join(", ")}.`),
    ),
  ];
}
