/** @import { Actor, HistoryItem } from "../../../../contract/mod.ts" */

const nameOf = (/** @type {Actor | null} */ by) => by?.person ?? by?.end_user ?? by?.name ?? "";

/** @type {Record<string, (item: HistoryItem) => unknown>} */
const COLUMNS = {
  at: (it) => it.at,
  result: (it) => it.result,
  what: (it) => it.title,
  by: (it) => nameOf(it.by),
  surface: (it) => it.surface,
  scope: (it) => it.scope,
  said: (it) => it.reason ?? it.answers.map(({ question, answer }) => `${question} → ${answer}`).join("\n"),
  votes: (it) => it.votes.map(({ by, decision }) => `${nameOf(by)}: ${decision}`).join("; "),
  asker: (it) => it.asker,
  session_id: (it) => it.session_id,
  request_id: (it) => it.request_id,
  arguments: (it) => it.arguments,
  proposed_arguments: (it) => it.proposed_arguments,
  tool: (it) => it.tool,
  command: (it) => it.command,
  folder: (it) => it.folder,
  outcome: (it) => it.outcome,
};

/** A spreadsheet would run a cell that starts like a formula, so such a cell gets a leading apostrophe. */
function cell(/** @type {unknown} */ value) {
  const text = typeof value === "string" ? value : value ? JSON.stringify(value) : "";
  return `"${text.replace(/^(?=[\s\p{C}]*[=+\-@＝＋－＠]|[\t\r])/u, "'").replaceAll('"', '""')}"`;
}

/** Saves the decisions as a file. @param {HistoryItem[]} items @param {"csv" | "json"} format */
export function download(items, format) {
  const records = items.map((it) => Object.fromEntries(Object.entries(COLUMNS).map(([name, of]) => [name, of(it)])));
  const rows = [Object.keys(COLUMNS), ...records.map(Object.values)];
  // Without the byte order mark, Excel does not read it as UTF-8.
  const text = format === "csv"
    ? `\ufeff${rows.map((row) => `${row.map(cell).join()}\r\n`).join("")}`
    : JSON.stringify(records, null, 2);
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: `holdpoint-history.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
