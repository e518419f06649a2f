/** @import { InboxRequest } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { useState } from "preact/hooks";
import { api } from "../state/api.js";
import { learn } from "../state/inbox.js";
import { tags } from "../tags.js";
import { Dialog, errorNote, onSubmit, textField, useAction } from "../views/controls.js";

const { button, div, form, p } = tags;

/** @param {{ request: InboxRequest, onClose: () => void }} props */
function ReassignForm({ request: { id, quorum }, onClose }) {
  const [to, reason, action] = [useState(""), useState(""), useAction()];
  const send = () =>
    action.run(async () => {
      const body = { to: to[0].split(/[\s,]+/).filter(Boolean), reason: reason[0] };
      learn(await api("POST", `inbox/${id}/reassign`, { body }));
      onClose();
    });
  return form(
    { class: "stack", onSubmit: onSubmit(send) },
    quorum > 1 && p(null, `It still needs ${quorum} people. The votes so far stand.`),
    textField("To", to, { hint: "People or groups, with commas between them.", required: true }),
    textField("Why", reason, { hint: "For the audit log.", required: true }),
    errorNote(action.error),
    div("actions", button({ class: "primary", "aria-disabled": action.busy }, "Reassign")),
  );
}

/** For an admin: sends a waiting request to other people. @param {{ request: InboxRequest }} props */
export function Reassign({ request }) {
  const [isOpen, setOpen] = useState(false);
  const onClose = () => setOpen(false);
  return div(
    "actions",
    button({ class: "quiet", onClick: () => setOpen(true) }, "Reassign…"),
    isOpen && h(Dialog, { title: "Send it to other people", onClose }, h(ReassignForm, { request, onClose })),
  );
}
