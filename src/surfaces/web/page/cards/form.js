/** @import { Answer } from "../../../../contract/mod.ts" */
/** @import { Card, Form } from "holdpoint/cards" */
/** @import { ComponentChildren } from "preact" */
/** @import { Edits } from "./arguments.js" */
/** @import { Fault } from "./faults.js" */
/** @import { OneTap } from "./fields.js" */
import { isMissing } from "holdpoint/cards";
import { hasSessions } from "../state/account.js";
import { draft } from "../state/drafts.js";
import { tags } from "../tags.js";
import { visible, visibleProse } from "../text/visible.js";
import { onSubmit } from "../views/controls.js";
import { applyEdits, argumentEditor } from "./arguments.js";
import { drawContent } from "./blocks.js";
import { showFaults, unreadableFields } from "./faults.js";
import { drawField } from "./fields.js";

const { button, code, div, form, input, label, p, span } = tags;

/**
 * @typedef {object} Sender
 * @property {string} requestId
 * @property {(answer: Answer) => void} send
 * @property {(answer: Answer) => void} submit Sends even while the card settles, for Enter in one of its fields.
 * @property {boolean} disabled Whether `send` would do nothing just now.
 */

/** @typedef {Answer | Fault[]} Entered An answer, or what keeps the fields from being one. */

/**
 * The form's controls, and what they add up to.
 * @param {string} requestId @param {Form} form @param {OneTap} [oneTap]
 * @returns {{ views: ComponentChildren[], entered: Entered }}
 */
function drawFields(requestId, { fields, answer, named }, oneTap) {
  const drawn = fields.map((field) => ({ field, ...drawField(requestId, field, oneTap) }));
  // The server checks an asker's own form, and tells what is missing together with all else that is wrong.
  const missing = named ? [] : drawn.filter(({ field, value, isNone }) => !isNone && isMissing(field, value));
  const faults = missing.map(({ field }) => ({ name: field.id, detail: "needs an answer" }));
  const values = Object.fromEntries(drawn.map(({ field, value }) => [field.id, value]));
  return { views: drawn.map(({ view }) => view), entered: faults.length > 0 ? faults : answer(values) };
}

/** @param {string} requestId @param {Entered} entered @param {(answer: Answer) => void} send */
function sendOrShowFaults(requestId, entered, send) {
  const unreadable = unreadableFields(requestId);
  if (unreadable.length > 0) showFaults(requestId, unreadable);
  else if (Array.isArray(entered)) showFaults(requestId, entered);
  else send(entered);
}

/** The box for a reason, and what is in it. Enter there decides nothing. @param {string} requestId @param {string} hint */
function reasonBox(requestId, hint) {
  const [typed, setTyped] = draft(requestId, "reason", "");
  const view = input({
    "aria-label": hint,
    placeholder: `${hint} (optional)`,
    value: typed,
    onInput: (event) => setTyped(event.currentTarget.value),
    onKeyDown: (event) => event.key === "Enter" && event.preventDefault(),
  });
  return { view, reason: typed.trim() || undefined };
}

/**
 * A command can be allowed for the session by a pattern instead. At most one of those and the form's own tick is set.
 * @param {Card} card @param {string} requestId
 */
function drawPatterns({ actions }, requestId) {
  const [picked, setPicked] = draft(requestId, "pattern", "");
  const [exact, setExact] = draft(requestId, "field session", false);
  const offered = actions.filter(({ answer }) => answer.pattern);
  const chosen = exact ? undefined : offered.find(({ id }) => id === picked);
  if (exact && picked) queueMicrotask(() => setPicked(""));
  const views = offered.map((action) => {
    const onChange = () => {
      setExact(false);
      setPicked(action === chosen ? "" : action.id);
    };
    return label(
      "tick",
      input({ type: "checkbox", checked: action === chosen, onChange }),
      span(null, "Allow ", code("exact", visible(action.answer.pattern ?? "")), " for this session"),
    );
  });
  return { views, answer: chosen?.answer };
}

/**
 * Allow and Deny, with a reason. They are not in a form element, so that Enter in a field decides nothing.
 * @param {Form} form
 * @param {Sender} sender
 * @param {Entered} allowing
 * @param {ComponentChildren} extraButton
 */
function decisionButtons({ submitLabel, denyLabel }, { requestId, send, disabled }, allowing, extraButton) {
  const { view, reason } = reasonBox(requestId, "Reason");
  const allow = () => sendOrShowFaults(requestId, allowing, (answer) => send({ ...answer, reason }));
  const deny = () => send({ decision: "deny", reason });
  return div(
    // The key keeps these buttons, and so the focus, when Edit changes all that is above them.
    { key: "decide", class: "actions decide" },
    view,
    extraButton,
    button({ class: "answer", "aria-disabled": disabled, onClick: deny }, denyLabel),
    button({ class: "answer primary", "aria-disabled": disabled, onClick: allow }, submitLabel),
  );
}

/** @param {Card} card @param {Sender} sender */
function drawDecision(card, sender) {
  const editable = hasSessions() ? card.editable : undefined;
  const [edits, setEdits] = draft(sender.requestId, "edits", /** @type {Edits | null} */ (null));
  const editButton = editable &&
    button({ class: "quiet", onClick: () => setEdits(edits ? null : {}) }, edits ? "Discard edit" : "Edit");

  if (editable && edits) {
    const edited = applyEdits(editable.arguments, edits);
    return [
      drawContent(card),
      p(
        "ask",
        editable.tool ? ["Edit the call to ", code(null, visible(editable.tool))] : "Edit the arguments",
        ". The edit holds for this once.",
      ),
      argumentEditor(editable.arguments, edits, setEdits),
      decisionButtons(card.form, sender, edited === null ? [] : { decision: "allow", arguments: edited }, editButton),
    ];
  }
  const { views, entered } = drawFields(sender.requestId, card.form);
  const patterns = drawPatterns(card, sender.requestId);
  const buttons = decisionButtons(card.form, sender, patterns.answer ?? entered, editButton);
  return [drawContent(card), views, patterns.views, buttons];
}

/** @param {Card} card @param {Sender} sender */
function drawInput(card, { requestId, send, submit, disabled }) {
  const { fields, submitLabel, denyLabel } = card.form;
  const [first] = fields;
  // Where one option is the whole answer, a tap on it sends it.
  const loneChoice = fields.length === 1 && first?.type === "choice" && first.required && !first.multi
    ? first
    : undefined;
  const oneTap = loneChoice && {
    disabled,
    choose: (/** @type {string} */ option) => send(card.form.answer({ [loneChoice.id]: option })),
  };
  const { views, entered } = drawFields(requestId, card.form, oneTap);
  const { view, reason } = reasonBox(requestId, "Reason to decline");
  const decline = () => send({ decision: "deny", reason });
  // Enter in a field also clicks the button, with a count of 0.
  const onClick = (/** @type {MouseEvent} */ event) => disabled && event.detail > 0 && event.preventDefault();
  return form(
    { class: "stack", noValidate: true, onSubmit: onSubmit(() => sendOrShowFaults(requestId, entered, submit)) },
    drawContent(card),
    views,
    div(
      "actions decide",
      view,
      button({ type: "button", class: "answer", "aria-disabled": disabled, onClick: decline }, denyLabel),
      (!loneChoice || loneChoice.allowText) &&
        button({ class: "answer primary", "aria-disabled": disabled, onClick }, submitLabel),
    ),
  );
}

/** @param {Card} card @param {Sender} sender */
function drawWithheld(card, { requestId, send, disabled }) {
  const { view, reason } = reasonBox(requestId, "Reason");
  const onClick = () => send({ decision: "deny", reason });
  return [
    drawContent(card),
    p({ class: "obstacle", role: "status" }, visibleProse(card.withheld ?? "")),
    div("actions decide", view, button({ class: "answer", "aria-disabled": disabled, onClick }, card.form.denyLabel)),
  ];
}

/** All of a pending card that is below its header. @param {Card} card @param {Sender} sender */
export function drawForm(card, sender) {
  if (card.withheld) return drawWithheld(card, sender);
  return card.asks === "input" ? drawInput(card, sender) : drawDecision(card, sender);
}
