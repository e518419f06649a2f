/** @import { Session } from "../../../../contract/mod.ts" */
/** @import { Conversation } from "../state/conversation.js" */
import { h } from "preact";
import { useRef, useState } from "preact/hooks";
import { api } from "../state/api.js";
import { changed } from "../state/changes.js";
import { forgetDrafts } from "../state/drafts.js";
import { refreshSessions } from "../state/sessions.js";
import { tags } from "../tags.js";
import { visible } from "../text/visible.js";
import { Dialog, errorNote, onSubmit, textField, useAction } from "./controls.js";
import { modeField, modelField } from "./new-session.js";

const { button, code, div, form, p } = tags;

/** @param {{ conversation: Conversation, session: Session, onClose: () => void }} props */
export function Settings({ conversation, session, onClose }) {
  const before = useRef(session).current;
  const title = useState(before.title ?? "");
  const model = useState(before.model ?? "");
  const mode = useState(before.approval_mode);
  const action = useAction();

  const save = async () => {
    // Only what was changed here, so that a change made elsewhere meanwhile is not undone.
    const body = {
      title: title[0] === (before.title ?? "") ? undefined : title[0].trim() || null,
      model: model[0] === (before.model ?? "") ? undefined : model[0].trim(),
      approval_mode: mode[0] === before.approval_mode ? undefined : mode[0],
    };
    conversation.session = await api("PATCH", conversation.path, { body });
    refreshSessions();
    changed();
    onClose();
  };
  const remove = async () => {
    if (!confirm("Delete this session and its history? Its workspace is not touched.")) return;
    await api("DELETE", conversation.path);
    forgetDrafts(session.id);
    refreshSessions();
    location.hash = "#/inbox";
  };

  const { active, reason } = session.sandbox;
  return h(
    Dialog,
    { title: "Session settings", onClose },
    form(
      { class: "stack", onSubmit: onSubmit(() => action.run(save)) },
      textField("Title", title),
      modelField(model),
      modeField(mode),
      p(
        "hint",
        "It works in ",
        code(null, visible(session.workspace)),
        active ? ". Commands run in the sandbox." : `. Commands run with no sandbox: ${reason}.`,
      ),
      errorNote(action.error),
      div(
        "actions",
        button({ class: "primary", "aria-disabled": action.busy }, "Save"),
        button({ type: "button", class: "quiet danger end", onClick: () => action.run(remove) }, "Delete session"),
      ),
    ),
  );
}
