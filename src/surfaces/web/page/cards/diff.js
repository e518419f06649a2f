import { useMemo, useState } from "preact/hooks";
import { tags } from "../tags.js";
import { visible } from "../text/visible.js";

const { button, div, pre, span } = tags;

/** The first of a long diff's lines, and how many more each click shows. */
const FIRST_LINES = 40;
const MORE_LINES = 2000;

/** @type {Record<string, string>} */
const CLASSES = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };

/** @param {string} text */
function line(text) {
  // A file with CRLF would have a loud mark on every line.
  const crlf = text.endsWith("\r");
  const end = crlf && span({ class: "hint", title: "A carriage return" }, "␍");
  return span(`line ${CLASSES[text[0] ?? ""] ?? ""}`, visible(crlf ? text.slice(0, -1) : text), end, "\n");
}

/** A unified diff. What is not shown is always counted. @param {{ path: string, diff: string }} props */
export function Diff({ path, diff }) {
  const [room, setRoom] = useState(FIRST_LINES);
  return useMemo(() => {
    const all = diff.replace(/\n$/, "").split("\n");
    const firstHunk = all.findIndex((it) => it.startsWith("@@"));
    // The diff of an empty file is a header and no more.
    const isHeaderOnly = /^--- .*\n\+\+\+ .*\n?$/.test(diff);
    const lines = isHeaderOnly ? [] : all.slice(Math.max(0, firstHunk));
    const count = (/** @type {string} */ sign) => lines.filter((it) => it.startsWith(sign)).length;
    const rest = lines.length - room;
    return div(
      "diff",
      div(
        "file",
        span("exact", visible(path)),
        diff.startsWith("--- /dev/null") && span("hint", isHeaderOnly ? "new empty file" : "new file"),
        /^--- .*\n\+\+\+ \/dev\/null/.test(diff) && span("hint", "deleted"),
        span("added", `+${count("+")}`),
        span("removed", `−${count("-")}`),
      ),
      pre("exact", lines.slice(0, room).map(line)),
      rest > 0 &&
        button(
          { class: "quiet", onClick: () => setRoom(room + MORE_LINES) },
          `Show more (${rest} lines are not shown)`,
        ),
    );
  }, [path, diff, room]);
}
