/** @import { PolicyUsage, RequestTotals } from "../../../../contract/mod.ts" */
import { tags } from "../tags.js";
import { duration } from "../text/format.js";

const { details, div, figcaption, figure, g, rect, small, span, strong, summary, svg, title } = tags;
const { table, tbody, td, th, thead, tr } = tags;

/** @typedef {PolicyUsage["days"][number]} Day */
/**
 * @typedef {object} Measure
 * @property {string} name
 * @property {(totals: RequestTotals) => number | null} of
 * @property {(value: number) => string} format
 * @property {string} caption Follows the figure for all the days together.
 * @property {number} [top] Where the scale ends, if not at the highest day.
 */

/** @type {Measure[]} */
const MEASURES = [
  { name: "Requests a day", caption: "requests", of: (it) => it.requests, format: (count) => count.toLocaleString() },
  {
    name: "Needed a person",
    caption: "needed a person",
    of: ({ requests, needed_person }) => requests > 0 ? needed_person / requests : null,
    format: (share) => share.toLocaleString(undefined, { style: "percent", maximumSignificantDigits: 3 }),
    top: 1,
  },
  {
    name: "Time to an answer",
    caption: "median time to an answer",
    of: (it) => it.median_answer_seconds,
    format: (seconds) => seconds < 1 ? "under 1 s" : duration(seconds),
  },
];

const HEIGHT = 60;

/** @param {Day} day */
function dateOf({ date }) {
  return new Date(`${date}T12:00`).toLocaleDateString(undefined, { day: "numeric", month: "short" });
}

/** @param {Measure} measure @param {RequestTotals} totals */
function textOf({ of, format }, totals) {
  const value = of(totals);
  return value === null ? "–" : format(value);
}

/** @param {Measure} measure @param {PolicyUsage} usage */
function barChart(measure, { days, total }) {
  const values = days.map(measure.of);
  const highest = Math.max(...values.map((value) => value ?? 0));
  const top = measure.top ?? highest;
  const bars = days.map((day, at) => {
    const value = values[at];
    const height = value ? Math.max(1.5, value / top * HEIGHT) : 0;
    return g(
      null,
      title(null, `${dateOf(day)}: ${textOf(measure, day)}`),
      rect({ class: "slot", x: at, width: 1, height: HEIGHT }),
      rect({ x: at + 0.12, y: HEIGHT - height, width: 0.76, height }),
    );
  });
  const label = `${measure.name}: at most ${measure.format(highest)}. The table “Day by day” has each value.`;
  return figure(
    null,
    figcaption(null, strong(null, textOf(measure, total)), " ", span("hint", measure.caption)),
    small("scale", top > 0 && measure.format(top)),
    svg(
      { role: "img", "aria-label": label, viewBox: `0 0 ${days.length} ${HEIGHT}`, preserveAspectRatio: "none" },
      bars,
    ),
    small("dates", span(null, days[0] && dateOf(days[0])), span(null, "Today")),
  );
}

/** @param {Day[]} days */
function dayTable(days) {
  const row = (/** @type {Day} */ day) =>
    tr(null, th({ scope: "row" }, dateOf(day)), MEASURES.map((measure) => td(null, textOf(measure, day))));
  return table(
    null,
    thead(null, tr(null, ["Day", ...MEASURES.map(({ name }) => name)].map((name) => th({ scope: "col" }, name)))),
    tbody(null, days.toReversed().map(row)),
  );
}

/** @param {PolicyUsage | null} usage Null while it is being counted. */
export function usageChart(usage) {
  if (!usage) return div("usage-chart counting hint", "Counting…");
  if (usage.total.requests === 0) return div("hint", "Nothing was asked in this time.");
  return div(
    "usage-chart",
    div("figures", MEASURES.map((measure) => barChart(measure, usage))),
    details(null, summary("hint", "Day by day"), dayTable(usage.days)),
  );
}
