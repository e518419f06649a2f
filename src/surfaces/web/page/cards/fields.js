/** @import { ChoiceField, Field, FlagField, TextField, Value } from "holdpoint/cards" */
/** @import { ComponentChildren } from "preact" */
import { h } from "preact";
import { draft } from "../state/drafts.js";
import { tags } from "../tags.js";
import { hasHidden, visible, visibleProse } from "../text/visible.js";
import { Field as Labelled } from "../views/controls.js";
import { faultsOf } from "./faults.js";

const { button, div, fieldset, input, label, legend, small, span } = tags;

/** @typedef {{ view: ComponentChildren, value: Value, isNone?: boolean }} DrawnField A control and its entry. */
/** @typedef {{ disabled: boolean, choose: (option: string) => void }} OneTap Makes each option a button. */

/**
 * What has been entered in a field, how to change that, and the note of its fault if it has one.
 * @template T
 * @param {string} requestId @param {Field} field @param {T} initial
 * @returns {[T, (value: T) => void, ComponentChildren]}
 */
function entryOf(requestId, field, initial) {
  const [value, setValue] = draft(requestId, `field ${field.id}`, initial);
  const [faults, setFaults] = faultsOf(requestId);
  const fault = faults.find(({ name }) => name === field.id);
  const set = (/** @type {T} */ entered) => {
    setValue(entered);
    if (fault) setFaults(faults.filter((it) => it !== fault));
  };
  const name = field.type === "choice" && field.header || field.label;
  const subject = /[.?!:]$/.test(name) ? `“${name}”` : name;
  return [value, set, fault && span({ class: "fault", role: "alert" }, visibleProse(`${subject} ${fault.detail}.`))];
}

/** @param {string} name @param {() => void} clear */
function clearButton(name, clear) {
  const onClick = (/** @type {{ currentTarget: HTMLElement }} */ { currentTarget }) => {
    currentTarget.parentElement?.querySelector("input")?.focus();
    clear();
  };
  return button({ type: "button", class: "quiet clear", "aria-label": `Clear ${name}`, onClick }, "Clear");
}

const INPUTS = /** @type {const} */ ({
  "path": { type: "text" },
  "number": { type: "number", step: "any" },
  "integer": { type: "number" },
  "email": { type: "email" },
  "uri": { type: "url" },
  "date": { type: "date" },
  "date-time": { type: "datetime-local" },
});

/** A time as a `datetime-local` input holds it. @param {string} time */
function localTime(time) {
  const date = new Date(time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return local.toJSON()?.slice(0, 19).replace(/:00$/, "") ?? "";
}

/** @param {string} requestId @param {TextField} field @returns {DrawnField} */
function drawText(requestId, field) {
  const { id, label: name, description, briefDescription = description, initial, required, format } = field;
  const isTime = format === "date-time";
  const proposed = isTime ? localTime(initial) : initial;
  const [text, setText, fault] = entryOf(requestId, field, proposed);
  const note = [briefDescription, isTime && "In your time zone", !required && "Optional"].filter(Boolean).join(" · ");
  const hint = hasHidden(text) ? span("exact", visible(text)) : note && visibleProse(note);
  const view = h(Labelled, {
    name,
    hint: (fault || hint) && [fault, hint],
    control: (link) =>
      input({
        ...link,
        ...format && INPUTS[format],
        name: id,
        autocomplete: "off",
        autocapitalize: "off",
        spellcheck: false,
        "aria-invalid": Boolean(fault),
        value: text,
        onInput: (event) => setText(event.currentTarget.value),
      }),
  });
  // Spaces around typed text are a slip, but those in the proposed value may be part of a name.
  if (text === proposed) return { view, value: initial };
  return { view, value: isTime && new Date(text).toJSON() || text.trim() };
}

/** @param {string} requestId @param {FlagField} field @returns {DrawnField} */
function drawFlag(requestId, field) {
  const { label: name, description, initial, required } = field;
  const [checked, setChecked, fault] = entryOf(requestId, field, initial);
  const view = div(
    fault ? "flag faulty" : "flag",
    label(
      "tick",
      input({
        type: "checkbox",
        checked: checked === true,
        onChange: (event) => setChecked(event.currentTarget.checked),
      }),
      span(null, visibleProse(name), " ", small(null, visible(description))),
    ),
    !required && initial === null && checked !== null && clearButton(name, () => setChecked(null)),
    fault,
  );
  // An empty box says no where an answer is required. Otherwise it says nothing until it has been touched.
  return { view, value: checked ?? (required ? false : "") };
}

/** @param {ChoiceField["options"][number]} option */
function optionText({ label, description }) {
  return span({ dir: "auto" }, visibleProse(label), description && [" ", small(null, visibleProse(description))]);
}

/** @param {string} requestId @param {ChoiceField} field @param {OneTap} [oneTap] @returns {DrawnField} */
function drawChoice(requestId, field, oneTap) {
  const { id, header, label: question, options, allowText, allowNone, multi, required, initial = [] } = field;
  const [{ picked, text }, setReply, fault] = entryOf(requestId, field, { picked: initial, text: "" });
  const [none, setNone] = draft(requestId, `none ${id}`, false);
  /** A single choice is one string, so what was typed goes with the option. @param {string[]} chosen */
  const withText = (chosen) => [...chosen, text.trim()].filter(Boolean);

  const drawOption = (/** @type {ChoiceField["options"][number]} */ option) => {
    if (oneTap) {
      const onClick = () => oneTap.choose(withText([option.label]).join(": "));
      return button({ type: "button", class: "option", "aria-disabled": oneTap.disabled, onClick }, optionText(option));
    }
    const checked = picked.includes(option.label);
    const toggled = checked ? picked.filter((it) => it !== option.label) : [...picked, option.label];
    const onChange = () => setReply({ picked: multi ? toggled : [option.label], text });
    const box = multi
      ? input({ type: "checkbox", checked, onChange })
      : input({ type: "radio", name: `${requestId}-${id}`, checked, onChange });
    return label("option tick", box, optionText(option));
  };

  const isNone = none && picked.length === 0;
  const toggleNone = () => {
    setReply({ picked: [], text });
    setNone(!isNone);
  };

  const view = fieldset(
    fault ? "faulty" : null,
    legend({ class: "ask plain", dir: "auto" }, header && small(null, visibleProse(header)), visibleProse(question)),
    fault,
    options.map(drawOption),
    !multi && !oneTap && (!required || allowText) && picked.length > 0 &&
      clearButton(header ?? question, () => setReply({ picked: [], text })),
    allowNone &&
      label("option tick", input({ type: "checkbox", checked: isNone, onChange: toggleNone }), "None of these"),
    allowText && input({
      "aria-label": "Your own answer",
      placeholder: options.length > 0 ? "Or type your own answer" : "Type your answer",
      value: text,
      onInput: (event) => setReply({ picked: multi || text ? picked : [], text: event.currentTarget.value }),
    }),
    !multi && options.length > 0 && text.trim() && small(null, "If you also pick an option, both are sent."),
  );
  return { view, value: multi ? withText(picked) : withText(picked).join(": "), isNone };
}

/** @param {string} requestId @param {Field} field @param {OneTap} [oneTap] @returns {DrawnField} */
export function drawField(requestId, field, oneTap) {
  switch (field.type) {
    case "text":
      return drawText(requestId, field);
    case "flag":
      return drawFlag(requestId, field);
    case "choice":
      return drawChoice(requestId, field, oneTap);
  }
}
