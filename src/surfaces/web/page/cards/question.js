/** @import { Question, RequestOf } from "../../../../contract/mod.ts" */
/** @import { Answering } from "./card.js" */
import { draft } from "../state/drafts.js";
import { tags } from "../tags.js";
import { visibleProse } from "../text/visible.js";
import { onSubmit } from "../views/controls.js";

const { button, div, fieldset, form, input, label, legend, small, span } = tags;

/** @typedef {{ picked: string[], text: string }} Reply */

/** @param {Question["options"][number]} option */
function optionText({ label, description }) {
  return span({ dir: "auto" }, visibleProse(label), description && [" ", small(null, visibleProse(description))]);
}

/**
 * @param {string} requestId
 * @param {Question} question
 * @param {Answering | null} atOnce Given if one tap on an option is the whole answer.
 */
function ask(requestId, { id, header, question, options, allow_text, multi }, atOnce) {
  const [{ picked, text }, setReply] = draft(requestId, id, /** @type {Reply} */ ({ picked: [], text: "" }));

  const choice = (/** @type {Question["options"][number]} */ option) => {
    if (atOnce) {
      const onClick = () => atOnce.send({ answer: option.label });
      return button({ type: "button", class: "option", "aria-disabled": atOnce.held, onClick }, optionText(option));
    }
    const checked = picked.includes(option.label);
    const toggled = checked ? picked.filter((it) => it !== option.label) : [...picked, option.label];
    const onChange = () => setReply(multi ? { picked: toggled, text } : { picked: [option.label], text: "" });
    const box = multi
      ? input({ type: "checkbox", checked, onChange })
      : input({ type: "radio", name: `${requestId}-${id}`, checked, onChange });
    return label("option tick", box, optionText(option));
  };

  const view = fieldset(
    null,
    legend({ class: "ask plain", dir: "auto" }, header && small(null, visibleProse(header)), visibleProse(question)),
    options.map(choice),
    allow_text && input({
      "aria-label": "Your own answer",
      placeholder: options.length > 0 ? "Or type your own answer" : "Type your answer",
      value: text,
      onInput: (event) => setReply({ picked: multi ? picked : [], text: event.currentTarget.value }),
    }),
  );
  const choices = text.trim() ? [...picked, text.trim()] : picked;
  return { id, view, answer: multi ? choices : choices[0] ?? "" };
}

/** @param {RequestOf<"question">} request @param {Answering} answering */
export function question({ id, detail: { questions } }, answering) {
  const { send, held } = answering;
  const oneTap = questions.length === 1 && !questions[0]?.multi;
  const asked = questions.map((it) => ask(id, it, oneTap ? answering : null));
  const complete = asked.every(({ answer }) => answer.length > 0);
  const submit = () => complete && send({ answers: Object.fromEntries(asked.map(({ id, answer }) => [id, answer])) });
  const decline = () => send({ decision: "deny" });
  return form(
    { class: "stack", onSubmit: onSubmit(submit) },
    asked.map(({ view }) => view),
    div(
      "actions decide",
      button({ type: "button", class: "answer", "aria-disabled": held, onClick: decline }, "Decline"),
      (!oneTap || questions[0]?.allow_text) &&
        button({ class: "answer primary", "aria-disabled": held || !complete }, "Answer"),
    ),
  );
}
