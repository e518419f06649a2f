/** @import { RequestOf } from "../../../../contract/mod.ts" */
/** @import { Edits } from "./arguments.js" */
/** @import { Answering } from "./card.js" */
import { h } from "preact";
import { account } from "../state/account.js";
import { draft } from "../state/drafts.js";
import { tags } from "../tags.js";
import { hasHidden, visible } from "../text/visible.js";
import { applyEdits, argumentEditor, argumentList } from "./arguments.js";
import { checkbox, decision, reasonGiven } from "./decision.js";
import { Diff } from "./diff.js";

const { button, code, p, pre } = tags;

/** A command is never cut or put in a box that scrolls: all of it is above the buttons. @param {string} command */
export function commandBlock(command) {
  return [
    pre("block exact command", visible(command)),
    hasHidden(command) && p("caution", "This command has invisible characters. They are shown as their codes."),
  ];
}

/** @param {RequestOf<"approval">} request */
function whatWouldRun({ title, tool, arguments: given, detail: { command, cwd, path, diff } }) {
  if (command !== undefined) {
    return [
      p("ask", "Run a command", cwd && [" in ", code("exact", visible(cwd))]),
      commandBlock(command),
      argumentList(given, ["command"]),
    ];
  }
  if (diff !== undefined) {
    return [
      p("ask", visible(title)),
      h(Diff, { path: path ?? "", diff }),
      argumentList(given, ["path", "content", "old_text", "new_text"]),
    ];
  }
  return [p("ask", visible(title), !title.includes(tool) && [" ", code(null, visible(tool))]), argumentList(given)];
}

/** @param {RequestOf<"approval">} request @param {Answering} answering */
export function approval(request, answering) {
  const { id, arguments: given, detail: { grant } } = request;
  const [edits, setEdits] = draft(id, "edits", /** @type {Edits | null} */ (null));
  const [forSession, setForSession] = draft(id, "scope", false);
  const mayEdit = account.scope === "admin" && Object.keys(given).length > 0;
  const edit = mayEdit &&
    button({ class: "quiet", onClick: () => setEdits(edits ? null : {}) }, edits ? "Discard edit" : "Edit");

  if (edits && mayEdit) {
    const edited = applyEdits(given, edits);
    return [
      p("ask", "Edit the call to ", code(null, visible(request.tool)), ". The edit holds for this once."),
      argumentEditor(given, edits, setEdits),
      decision(request, answering, edited === null ? null : { arguments: edited }, edit),
    ];
  }
  return [
    whatWouldRun(request),
    reasonGiven(request),
    grant && checkbox("Allow for this session", visible(grant), [forSession, setForSession]),
    decision(request, answering, grant && forSession ? { scope: "session" } : {}, edit),
  ];
}
