/** @import { Answer, InboxRequest } from "../../../../contract/mod.ts" */
/** @import { ComponentChildren } from "preact" */
/** @import { Answering } from "./card.js" */
import { draft } from "../state/drafts.js";
import { tags } from "../tags.js";
import { visibleProse } from "../text/visible.js";

const { button, div, input, label, p, small, span } = tags;

/** Why the request is made. @param {InboxRequest} request */
export function reasonGiven({ reason }) {
  return reason && p({ class: "plain why", dir: "auto" }, visibleProse(reason));
}

/** @param {string} name @param {ComponentChildren} meaning @param {[boolean, (on: boolean) => void]} state */
export function checkbox(name, meaning, [checked, set]) {
  return label(
    "tick",
    input({ type: "checkbox", checked, onChange: (event) => set(event.currentTarget.checked) }),
    span(null, name, " ", small(null, meaning)),
  );
}

/**
 * Allow and Deny, with a reason. It is no form, so that Enter in a field decides nothing.
 * @param {InboxRequest} request
 * @param {Answering} answering
 * @param {Answer | null} allowing What goes with an allow; null while it cannot be allowed.
 * @param {ComponentChildren} [more] A further button.
 */
export function decision({ id }, { send, held }, allowing = {}, more = null) {
  const [typed, setTyped] = draft(id, "reason", "");
  const reason = typed.trim() || undefined;
  const allow = () => allowing && send({ decision: "allow", reason, ...allowing });
  return div(
    "actions decide",
    input({
      "aria-label": "Reason",
      placeholder: "Reason (optional)",
      value: typed,
      onInput: (event) => setTyped(event.currentTarget.value),
    }),
    more,
    button({ class: "answer", "aria-disabled": held, onClick: () => send({ decision: "deny", reason }) }, "Deny"),
    button({ class: "answer primary", "aria-disabled": held || !allowing, onClick: allow }, "Allow"),
  );
}
