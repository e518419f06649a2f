/** @import { ComponentChildren } from "preact" */
import { h } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../state/api.js";
import { tags } from "../tags.js";
import { ago } from "../text/format.js";

const { button, dialog, div, h2, header, input, label, p, path, svg, time } = tags;

const ICONS = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  clock: "M12 21a9 9 0 100-18 9 9 0 000 18zM12 7v5l3 2",
  plus: "M12 5v14M5 12h14",
  phone: "M8 3h8a1 1 0 011 1v16a1 1 0 01-1 1H8a1 1 0 01-1-1V4a1 1 0 011-1zM11 18h2",
  people: "M9 11a3.5 3.5 0 100-7 3.5 3.5 0 000 7zM3 20a6 6 0 0112 0M16 4.5a3.5 3.5 0 010 6M18 14.5a6 6 0 013 5.5",
  plug: "M9 3v5M15 3v5M6 8h12v3a6 6 0 01-12 0zM12 17v4",
  shield: "M12 3l7 3v5c0 4.5-3 8-7 10-4-2-7-5.5-7-10V6zM9 12l2 2 4-4",
  menu: "M4 7h16M4 12h16M4 17h16",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 12.5l4.5 4.5L19 7.5",
  dash: "M6 12h12",
  image: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 4M15.5 9h.01",
  bell: "M6 17v-6a6 6 0 0112 0v6l1.5 1h-15zM10.5 21h3",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  return svg({ class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, path({ d: ICONS[name] }));
}

/** @param {string} at */
export function timeAgo(at) {
  return time({ dateTime: at, title: new Date(at).toLocaleString() }, ago(at));
}

/** @param {string} message Nothing is shown for an empty one. */
export function errorNote(message) {
  return message ? p({ class: "error", role: "alert" }, message) : null;
}

/** The height of a text box, for browsers that cannot fit one to its content. @param {string} text */
export const rowsFor = (text) => text.split("\n", 12).length;

/** Runs one thing at a time, and keeps why it failed until the person tries again or changes a field. */
export function useAction() {
  const [state, setState] = useState({ busy: false, error: "" });
  const running = useRef(false);
  const run = async (/** @type {() => Promise<unknown>} */ work) => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true, error: "" });
    const error = await work().then(() => "", messageOf);
    running.current = false;
    setState({ busy: false, error });
  };
  useEffect(() => {
    if (!state.error) return;
    const clear = () => setState((now) => ({ ...now, error: "" }));
    addEventListener("input", clear);
    return () => removeEventListener("input", clear);
  }, [state.error]);
  return { ...state, run };
}

/** @param {() => void} then @returns {(event: Event) => void} */
export const onSubmit = (then) => (event) => {
  event.preventDefault();
  then();
};

/**
 * @typedef {object} FieldProps
 * @property {string} name
 * @property {ComponentChildren} [hint]
 * @property {(link: { id: string, "aria-describedby"?: string }) => ComponentChildren} control
 */

/** @param {FieldProps} props */
export function Field({ name, hint, control }) {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return div(
    "field",
    label({ for: id }, name),
    control({ id, "aria-describedby": hintId }),
    hint && p({ id: hintId, class: "hint" }, hint),
  );
}

/**
 * A labelled line of text. It is left alone by spelling aids, which would change a path or a name.
 * @param {string} name
 * @param {[string, (value: string) => void]} state
 * @param {{ hint?: ComponentChildren, required?: boolean, placeholder?: string, maxLength?: number }} [more]
 */
export function textField(name, [value, setValue], { hint, ...more } = {}) {
  const onInput = (/** @type {{ currentTarget: HTMLInputElement }} */ event) => setValue(event.currentTarget.value);
  const verbatim = /** @type {const} */ ({ autocomplete: "off", autocapitalize: "off", spellcheck: false });
  return h(Field, { name, hint, control: (link) => input({ ...link, ...verbatim, ...more, value, onInput }) });
}

/** A modal dialog, open for as long as it is drawn. */
export function Dialog(/** @type {{ title: string, onClose: () => void, children?: ComponentChildren }} */ props) {
  const ref = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const id = useId();
  useLayoutEffect(() => ref.current?.showModal(), []);
  const close = button({ class: "quiet", "aria-label": "Close", onClick: () => ref.current?.close() }, icon("close"));
  return dialog(
    { ref, "aria-labelledby": id, onClose: props.onClose },
    header(null, h2({ id }, props.title), close),
    props.children,
  );
}

/** @param {ComponentChildren} picture @param {string} title @param {ComponentChildren[]} more */
export function emptyState(picture, title, ...more) {
  return div("empty", picture, h2(null, title), ...more);
}
