import { homedir } from "node:os";
import { duration, secondsSince } from "../../../contract/cards/words.ts";
import { isInside } from "../../../support/files.ts";
import { oneLine } from "../../../support/text.ts";
import { exact, UNSEEN, visible } from "../../../support/visible.ts";

export { duration, plural } from "../../../contract/cards/words.ts";

/** Outside text in full, on one line. */
export function inline(text: string): string {
  return visible(text).replaceAll("\n", "\\n");
}

/** Outside text as one short line. */
export function brief(text: string, max = 100): string {
  return visible(oneLine(text, max));
}

/** JSON that is safe for a terminal, and still parses to the same value. */
export function visibleJson(value: unknown, indent?: number): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(UNSEEN, (char) => char.split("").map(escape).join(""));
}

export function shortPath(path: string): string {
  const home = homedir();
  return inline(exact(home.length > 1 && isInside(path, home) ? `~${path.slice(home.length)}` : path));
}

export function ago(time: string): string {
  return `${duration(secondsSince(time, Date.now()))} ago`;
}

/** Rows in aligned columns. The cells must be safe already. */
export function table(rows: string[][]): string {
  const widths = rows[0]!.map((_, at) => rows.reduce((widest, row) => Math.max(widest, row[at]!.length), 0));
  return rows.map((row) => row.map((cell, at) => cell.padEnd(widths[at]!)).join("  ").trimEnd()).join("\n");
}
