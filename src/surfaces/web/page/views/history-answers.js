/** @import { HistoryItem } from "../../../../contract/mod.ts" */
import { argumentList } from "../cards/arguments.js";
import { tags } from "../tags.js";
import { visibleProse } from "../text/visible.js";

const { dd, div, dl, dt, h3, small } = tags;

/** Each question with its answer, and what else was on offer. @param {HistoryItem} item */
export function drawAnswers({ answers }) {
  return answers.length > 0 && dl(
    "answered",
    answers.map(({ question, answer, options }) =>
      div(
        null,
        dt(
          { dir: "auto" },
          visibleProse(question),
          options.length > 0 && small(null, visibleProse(options.join(" / "))),
        ),
        dd({ dir: "auto", class: answer ? "plain" : "hint" }, answer ? visibleProse(answer) : "No answer"),
      )
    ),
  );
}

/** The arguments that an edit changed, before and after. @param {HistoryItem} item */
export function drawEdit({ proposed_arguments: before, arguments: after }) {
  if (!before) return null;
  const same = Object.keys(after).filter((name) => JSON.stringify(before[name]) === JSON.stringify(after[name]));
  const side = (/** @type {string} */ heading, /** @type {typeof after} */ given) => {
    const changed = Object.fromEntries(Object.entries(given).filter(([name]) => !same.includes(name)));
    return div(null, h3(null, heading), argumentList(changed) || small(null, "Left out"));
  };
  return div("edit-sides", side("Proposed", before), side("Allowed instead", after));
}
