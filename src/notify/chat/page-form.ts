/** A card's fields as HTML, and their values from its POST. Fields and options go by their places, not their text. */
import { html } from "hono/html";
import { type ChoiceField, type Field, initialValue, type Value, type Values } from "../../contract/cards/mod.ts";
import { visible } from "../../support/visible.ts";

export type Html = ReturnType<typeof html>;

function valueIn(posted: URLSearchParams, field: Field, name: string): Value {
  const given = posted.get(name) ?? "";
  if (field.type === "text") return given;
  if (field.type === "flag") return given && given === "0";
  const chosen = field.options.filter((_, at) => posted.getAll(name).includes(String(at))).map(({ label }) => label);
  const own = field.allowText && posted.get(`${name}_own`)?.trim();
  if (field.multi) return own ? [...chosen, own] : chosen;
  return own || (chosen[0] ?? "");
}

export function valuesIn(posted: URLSearchParams, fields: Field[]): Values {
  return Object.fromEntries(fields.map((field, at) => [field.id, valueIn(posted, field, `field_${at}`)]));
}

function note(text: string | null | undefined): Html | "" {
  return text ? html`<small>${visible(text)}</small>` : "";
}

// deno-fmt-ignore
function drawChoice(field: Omit<ChoiceField, "type" | "id" | "required">, name: string, chosen: Value[]): Html {
  const { header, label, options, multi, allowText } = field;
  const own = chosen.find((value) => !options.some((option) => option.label === value)) ?? "";
  const boxes = options.map((option, at) => html`<label class="option">
    <input type="${multi ? "checkbox" : "radio"}" name="${name}" value="${at}" ${chosen.includes(option.label) && "checked"}>
    <span>${visible(option.label) || "(empty)"} ${note(option.description)}</span></label>`);
  const ownLabel = options.length > 0 ? "Or in your own words" : "Your answer";
  return html`<fieldset><legend>${note(header)} ${visible(label)}</legend>${boxes}
    ${allowText && html`<label>${ownLabel} <input type="text" name="${name}_own" value="${own}"></label>`}</fieldset>`;
}

// deno-fmt-ignore
function drawField(field: Field, name: string, value: Value): Html {
  if (field.type === "choice") return drawChoice(field, name, [value].flat());
  if (field.type === "flag") {
    const options = ["Yes", "No"].map((label) => ({ label, description: null }));
    const asChoice = { label: field.label, header: field.description, options, multi: false, allowText: false };
    return drawChoice(asChoice, name, value === "" ? [] : [value ? "Yes" : "No"]);
  }
  return html`<label>${visible(field.label)} ${note(field.description)}
    <input type="text" name="${name}" value="${value}" ${field.required && "required"}></label>`;
}

/** With what was `posted`, so that an answer that is refused need not be typed again. */
export function drawFields(fields: Field[], posted?: URLSearchParams): Html[] {
  return fields.map((field, at) => {
    const name = `field_${at}`;
    return drawField(field, name, posted ? valueIn(posted, field, name) : initialValue(field));
  });
}
