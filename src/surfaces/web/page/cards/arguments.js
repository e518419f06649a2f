/** @import { Arguments } from "../../../../contract/mod.ts" */
/** @import { ComponentChildren } from "preact" */
import { isExactNumber, nameText, valueText } from "holdpoint/cards";
import { h } from "preact";
import { tags } from "../tags.js";
import { hasHidden, visible } from "../text/visible.js";
import { Field, rowsFor } from "../views/controls.js";

const { dd, div, dl, dt, li, ol, span, textarea } = tags;

/** @param {unknown} value */
const textOf = (value) => typeof value === "string" ? value : JSON.stringify(value, null, 2);

/** Deeper values would be squeezed to nothing on a phone, and longer ones slow to draw. Those are shown as JSON. */
const DEEPEST = 4;
const LONGEST_CHARS = 50_000;

/** @param {unknown} value @returns {value is object} */
const hasParts = (value) => typeof value === "object" && value !== null && Object.keys(value).length > 0;

/** @param {unknown} value @param {number} depth @returns {ComponentChildren} */
function drawValue(value, depth) {
  if (!hasParts(value)) return span(typeof value === "string" ? "exact" : "exact literal", visible(valueText(value)));
  const json = JSON.stringify(value);
  if (depth > DEEPEST || json.length > LONGEST_CHARS) return span("exact literal", visible(json));
  if (Array.isArray(value)) return ol("values", value.map((item) => li(null, drawValue(item, depth + 1))));
  return drawEntries(Object.entries(value), depth + 1);
}

/** @param {[string, unknown][]} entries @param {number} depth */
function drawEntries(entries, depth) {
  return dl(
    "arguments",
    entries.map(([name, value]) => {
      const look = hasParts(value) ? "nested" : null;
      return [dt(look, visible(nameText(name))), dd(look, drawValue(value, depth))];
    }),
  );
}

/** Every argument in full. @param {Arguments} given @param {string[]} [except] Those that are shown another way. */
export function argumentList(given, except = []) {
  const entries = Object.entries(given).filter(([name]) => !except.includes(name));
  return entries.length > 0 && drawEntries(entries, 1);
}

/** Throws for a number that parsing would round, as it does for what is not JSON. @param {string} json */
function parseExactly(json) {
  const value = JSON.parse(json);
  const numbers = json.replace(/\\./g, "").replace(/"[^"]*"/g, "").match(/\d[\d.e+-]*/gi) ?? [];
  if (!numbers.every(isExactNumber)) throw new RangeError("A number has too many digits.");
  return value;
}

/** @typedef {Record<string, string>} Edits What has been typed over each argument. */

/**
 * The arguments with `edits` made: undefined if that changes nothing, and null if one is not JSON where it must be.
 * @param {Arguments} given @param {Edits} edits
 */
export function applyEdits(given, edits) {
  const edited = { ...given };
  for (const [name, text] of Object.entries(edits)) {
    const old = given[name];
    try {
      // A text box turns CRLF into LF, which would change every line of such a file.
      const crlf = typeof old === "string" && old.includes("\r\n") && !/(?<!\r)\n/.test(old);
      edited[name] = typeof old !== "string" ? parseExactly(text) : crlf ? text.replace(/\r?\n/g, "\r\n") : text;
    } catch {
      return null;
    }
  }
  return JSON.stringify(edited) === JSON.stringify(given) ? undefined : edited;
}

/** @param {Arguments} given @param {Edits} edits @param {(edits: Edits) => void} setEdits */
export function argumentEditor(given, edits, setEdits) {
  const field = (/** @type {string} */ name) => {
    const value = Object.hasOwn(edits, name) ? edits[name] ?? "" : textOf(given[name]);
    const broken = typeof given[name] !== "string" && applyEdits(given, { [name]: value }) === null;
    const plain = value.replaceAll("\r\n", "\n");
    const warning = hasHidden(plain) && ["It has invisible characters: ", span("exact", visible(plain))];
    return h(Field, {
      key: name,
      name,
      hint: broken ? "This must be JSON. Put a number of more than 15 digits in quotes." : warning,
      control: (link) =>
        textarea({
          ...link,
          class: "exact",
          rows: rowsFor(value),
          spellcheck: false,
          autocapitalize: "off",
          "aria-invalid": broken,
          value,
          onInput: (event) => setEdits({ ...edits, [name]: event.currentTarget.value }),
        }),
    });
  };
  return div("stack", Object.keys(given).map(field));
}
