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
import { destructiveButton } from "./destructive.js";
import { modeField, modelField } from "./new-session.js";

const { button, code, div, form, p } = tags;

/** A limit as it was typed, or null for none. @param {string} typed @param {string} example */
function parseLimit(typed, example) {
  const digits = typed.trim().replace(/^\$/, "").replace(/[,_ ](?=\d{3}(\D|$))/g, "");
  if (!digits) return null;
  if (!/^\d*\.?\d+$/.test(digits) || Number(digits) === 0) {
    throw new Error(`A budget must be a number above 0, such as ${example}. Leave it empty for none.`);
  }
  return Number(digits);
}

/** @param {{ conversation: Conversation, session: Session, onClose: () => void }} props */
export function Settings({ conversation, session, onClose }) {
  const before = useRef(session).current;
  const title = useState(before.title ?? "");
  const model = useState(before.model ?? "");
  const mode = useState(before.approval_mode);
  const budget = { tokens: String(before.budget?.tokens ?? ""), usd: String(before.budget?.usd ?? "") };
  const tokens = useState(budget.tokens);
  const usd = useState(budget.usd);
  const action = useAction();

  const save = async () => {
    // Only what was changed here, so that a change made elsewhere meanwhile is not undone.
    const body = {
      title: title[0] === (before.title ?? "") ? undefined : title[0].trim() || null,
      model: model[0] === (before.model ?? "") ? undefined : model[0].trim(),
      approval_mode: mode[0] === before.approval_mode ? undefined : mode[0],
      budget: tokens[0] === budget.tokens && usd[0] === budget.usd ? undefined : {
        tokens: tokens[0] === budget.tokens ? undefined : parseLimit(tokens[0], "500000"),
        usd: usd[0] === budget.usd ? undefined : parseLimit(usd[0], "2.50"),
      },
    };
    conversation.session = await api("PATCH", conversation.path, { body });
    refreshSessions();
    changed();
    onClose();
  };
  const remove = async () => {
    await api("DELETE", conversation.path);
    forgetDrafts(session.id);
    refreshSessions();
    location.hash = "#/inbox";
  };

  const question = "Delete this session and its history? Its workspace is not touched.";
  const { active, reason } = session.sandbox;
  return h(
    Dialog,
    { title: "Session settings", onClose },
    form(
      { class: "stack", onSubmit: onSubmit(() => action.run(save)) },
      textField("Title", title),
      modelField(model),
      modeField(mode),
      div(
        "pair",
        textField("Budget in tokens", tokens, { placeholder: "No limit" }),
        textField("Budget in USD", usd, { placeholder: "No limit" }),
      ),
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
        destructiveButton({ action, work: remove, question, class: "quiet danger end" }, "Delete session"),
      ),
    ),
  );
}
