/** @import { ComponentChildren } from "preact" */
import { tags } from "../tags.js";

const { div, input, option, select } = tags;

/** @typedef {{ field: string, name: string, options: Record<string, string> }} Menu Options are labels by value. */

/**
 * A search box and some menus, which together edit one filter.
 * @template {{ search: string } & Record<string, string>} Filter
 * @param {Filter} filter
 * @param {(filter: Filter) => void} setFilter
 * @param {Menu[]} menus
 * @returns {ComponentChildren}
 */
export function filterBar(filter, setFilter, menus) {
  return div(
    { key: "filters", class: "filters", role: "search", "aria-label": "Requests" },
    input({
      type: "search",
      "aria-label": "Search requests",
      placeholder: "Search",
      value: filter.search,
      onInput: (event) => setFilter({ ...filter, search: event.currentTarget.value }),
    }),
    menus.map(({ field, name, options }) =>
      select(
        {
          "aria-label": name,
          value: filter[field],
          onChange: (event) => setFilter({ ...filter, [field]: event.currentTarget.value }),
        },
        Object.entries(options).map(([value, label]) => option({ value }, label)),
      )
    ),
  );
}
