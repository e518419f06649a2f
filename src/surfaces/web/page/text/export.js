/** @import { PastDecision } from "../state/decisions.js" */

/** @param {PastDecision} it */
function recordOf({ at, result, what, by, surface, said, asker, sessionId, request, arguments: given }) {
  const { answer, votes = [] } = request ?? {};
  return {
    at,
    result,
    what,
    by: by?.person ?? by?.name ?? "",
    surface: surface ?? "",
    scope: answer?.pattern ?? answer?.scope ?? "",
    said,
    votes: votes.map((vote) => `${vote.by.person ?? vote.by.name}: ${vote.decision}`).join("; "),
    asker,
    session_id: sessionId ?? "",
    request_id: request?.id ?? "",
    arguments: given,
    proposed_arguments: answer?.arguments ? request?.arguments : null,
  };
}

/** A spreadsheet would run a cell that starts like a formula, so such a cell gets a leading apostrophe. */
function cell(/** @type {unknown} */ value) {
  const text = typeof value === "string" ? value : value ? JSON.stringify(value) : "";
  return `"${text.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;
}

/** Saves the decisions as a file. @param {PastDecision[]} decisions @param {"csv" | "json"} format */
export function download(decisions, format) {
  const records = decisions.map(recordOf);
  const rows = [Object.keys(records[0] ?? {}), ...records.map(Object.values)];
  // Without the byte order mark, Excel does not read it as UTF-8.
  const text = format === "csv"
    ? `\ufeff${rows.map((row) => `${row.map(cell).join()}\r\n`).join("")}`
    : JSON.stringify(records, null, 2);
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: `holdpoint-history.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
