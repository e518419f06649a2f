/** @import { ChangedFile } from "../../../../contract/mod.ts" */
import { isCutDiff } from "holdpoint/cards";
import { h } from "preact";
import { Diff } from "../cards/diff.js";
import { tags } from "../tags.js";
import { visible } from "../text/visible.js";

const { div, header, p, span } = tags;

/** @param {NonNullable<ChangedFile["mode"]>} mode */
function modeLabel({ from, to }) {
  if (to === "link") return "made a link";
  if (from === "link") return "was a link";
  return to === "executable" ? "made executable" : "no longer executable";
}

/** @param {ChangedFile} file */
function labelOf({ status, binary, mode, lines, reverted }) {
  const kind = binary ? "binary file" : status === "added" && lines?.added === 0 ? "empty file" : "file";
  const what = { added: `new ${kind}`, deleted: `deleted ${kind}`, modified: binary && kind }[status];
  return [what, mode && modeLabel(mode), reverted && "reverted"].filter(Boolean).join(", ");
}

/** A file that is reverted has only its heading, which says what an undo would bring back. @param {ChangedFile} file */
export function changedFile(file) {
  const { path, diff, lines, reverted } = file;
  return div(
    { key: path, class: "changed-file", role: "group", "aria-label": path },
    header(
      null,
      span("exact", visible(path)),
      span("hint", labelOf(file)),
      lines && lines.added + lines.removed > 0 &&
        [span("added", `+${lines.added.toLocaleString()}`), span("removed", `−${lines.removed.toLocaleString()}`)],
    ),
    !reverted && [
      isCutDiff(diff) && p("caution", "The middle of this diff is left out. The counts are of all of it."),
      diff && h(Diff, { path, diff }),
    ],
  );
}
