/** @import { HistoryItem } from "../../../../contract/mod.ts" */
/** @import { HistoryFilter } from "../state/decisions.js" */
/** @import { Menu } from "./filters.js" */
import { h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { hasSessions } from "../state/account.js";
import { readHistory, useHistory } from "../state/decisions.js";
import { KINDS } from "../state/inbox-filter.js";
import { tags } from "../tags.js";
import { download } from "../text/export.js";
import { emptyState, errorNote, icon, useAction } from "./controls.js";
import { filterBar } from "./filters.js";
import { HistoryRow, OUTCOMES } from "./history-row.js";

const { button, div, h1, h2, header, p } = tags;

const PAGE = 50;

const RESULTS = {
  "": "Any decision",
  allowed: "Allowed",
  denied: "Denied",
  answered: "Answered",
  unanswered: "Unanswered",
};
const PERIODS = { "": "Any time", "1h": "Last hour", "24h": "Last 24 hours", "168h": "Last 7 days" };

/** @param {HistoryFilter} filter @returns {Menu[]} */
function menus({ result }) {
  return [
    { field: "result", name: "Result", options: { ...RESULTS, ...hasSessions() && { unasked: "Ran without asking" } } },
    { field: "outcome", name: "Outcome", options: { "": "Any outcome", ...OUTCOMES } },
    { field: "hours", name: "When", options: PERIODS },
    ...result === "unasked" ? [] : [
      { field: "by", name: "Decided by", options: { "": "By anybody", me: "By me" } },
      { field: "kind", name: "Kind", options: { "": "Every kind", ...KINDS } },
    ],
  ];
}

/** @param {HistoryItem[]} items */
function byDay(items) {
  const days = Map.groupBy(items, ({ at }) => new Date(at).toDateString());
  return [...days].map(([day, rows]) =>
    div(
      { key: day, class: "day" },
      h2(null, new Date(day).toLocaleDateString([], { dateStyle: "full" })),
      rows.map((item) => h(HistoryRow, { key: item.request_id ?? item.seq, item })),
    )
  );
}

export function History() {
  const by = hasSessions() ? "" : "me";
  const [chosen, setChosen] = useState({ search: "", result: "", outcome: "", kind: "", by, hours: "" });
  const filter = useMemo(() => chosen.result === "unasked" ? { ...chosen, by: "", kind: "" } : chosen, [chosen]);
  const [count, setCount] = useState(PAGE);
  const { items, hasOlder, loading, error } = useHistory(filter, count);

  const exporting = useAction();
  const exportButton = (/** @type {"csv" | "json"} */ format) => {
    const save = async () =>
      download((await Array.fromAsync(readHistory(filter, Infinity))).at(-1)?.items ?? [], format);
    const onClick = () => exporting.run(save);
    return button({ class: "quiet", "aria-disabled": exporting.busy, onClick }, `Export ${format.toUpperCase()}`);
  };

  return [
    header("bar", h1(null, "History"), div(null, exportButton("csv"), exportButton("json"))),
    div(
      "scroller",
      div(
        { class: "column requests history", "aria-busy": loading },
        filterBar(chosen, (next) => (setChosen(next), setCount(PAGE)), menus(chosen)),
        errorNote(error || exporting.error),
        byDay(items),
        loading && p("hint", "Loading…"),
        hasOlder && items.length >= PAGE && button({ onClick: () => setCount(items.length + PAGE) }, "Show older"),
        !loading && !error && items.length === 0 &&
          emptyState(
            icon("dash"),
            "No decisions found",
            p(null, "What is allowed, denied or answered is listed here."),
          ),
      ),
    ),
  ];
}
