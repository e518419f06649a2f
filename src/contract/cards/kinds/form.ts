import type { FormProperty, FormSchema, FormValue, FormValues } from "../../form.ts";
import type { RequestOf } from "../../request.ts";
import type { Card, Field, TextField, Value, Values } from "../card.ts";
import { isExactNumber } from "../numbers.ts";
import { ALLOW, DENY, reasonFacts } from "../parts.ts";

const FORMAT_HINTS = new Map([
  ["email", "An email address"],
  ["uri", "A URL"],
  ["date", "A date, as YYYY-MM-DD"],
  ["date-time", "A time, as YYYY-MM-DDThh:mm:ssZ"],
]);

/** The values that a field offers, by the labels that a person sees. Empty if it is not a choice. */
function optionsOf(property: FormProperty): Map<string, string> {
  const { enum: values = [], enumNames, oneOf, anyOf } = property.type === "array" ? property.items! : property;
  const titled = oneOf ?? anyOf ?? values.map((value, at) => ({ const: value, title: enumNames?.[at] }));
  const labels = titled.map((option) => option.title || option.const || "(empty)");
  const isShared = (label: string): boolean => labels.indexOf(label) !== labels.lastIndexOf(label);
  return new Map(
    titled.map(({ const: value }, at) => [isShared(labels[at]!) ? `${labels[at]} (${value})` : labels[at]!, value]),
  );
}

function range(least: number | undefined, most: number | undefined): string {
  if (least !== undefined && most !== undefined) return `from ${least} to ${most}`;
  if (least !== undefined) return `at least ${least}`;
  return most === undefined ? "" : `at most ${most}`;
}

/** What the schema asks of a value, so that a person need not find it out by being refused. */
function hintFor({ type, format, minimum, maximum, minLength, maxLength, minItems, maxItems }: FormProperty): string {
  if (type === "number" || type === "integer") {
    return [type === "integer" ? "A whole number" : "A number", range(minimum, maximum)].filter(Boolean).join(", ");
  }
  const count = range(minItems, maxItems);
  if (type === "array") return count && `Choose ${count}`;
  const length = range(minLength === 1 ? undefined : minLength, maxLength);
  return FORMAT_HINTS.get(format ?? "") ?? (length && `Text, ${length} characters`);
}

function formatOf({ type, format = "" }: FormProperty): TextField["format"] {
  if (type === "number" || type === "integer") return type;
  return FORMAT_HINTS.has(format) ? format as TextField["format"] : undefined;
}

function fieldOf(id: string, property: FormProperty, required: boolean): Field {
  const { type, title, default: preset } = property;
  const label = title || id;
  const hint = hintFor(property);
  const description = property.description && hint ? `${property.description} (${hint})` : property.description || hint;
  if (type === "boolean") {
    return { type: "flag", id, label, description, initial: typeof preset === "boolean" ? preset : null, required };
  }

  const options = [...optionsOf(property)];
  if (options.length === 0) {
    const format = formatOf(property);
    const briefDescription = format?.startsWith("date") ? property.description ?? "" : description;
    return { type: "text", id, label, description, briefDescription, initial: String(preset ?? ""), format, required };
  }
  return {
    type: "choice",
    id,
    label: description || label,
    header: description ? label : null,
    options: options.map(([label, value]) => ({ label, description: null, value })),
    multi: type === "array",
    allowText: false,
    initial: options.filter(([, value]) => [preset].flat().includes(value)).map(([label]) => label),
    // A required list may be empty, unless it says otherwise.
    required: required && (type !== "array" || Boolean(property.minItems)),
  };
}

/** Undefined for a field that was left empty. What no number holds exactly stays text, for the server to refuse. */
function valueOf(property: FormProperty, entered: Value, required: boolean): FormValue | undefined {
  if (typeof entered === "boolean") return entered;
  const options = optionsOf(property);
  if (property.type === "array") {
    const chosen = [entered].flat().filter(Boolean).map((label) => options.get(label) ?? label);
    return chosen.length > 0 || required ? chosen : undefined;
  }
  const text = String(entered);
  if (text === "") return undefined;
  if (property.type === "string") return options.get(text) ?? text;
  return isExactNumber(text.trim()) ? Number(text) : text;
}

function valuesOf({ properties, required = [] }: FormSchema, entered: Values): FormValues {
  const values: [string, FormValue][] = [];
  for (const [id, property] of Object.entries(properties)) {
    const value = valueOf(property, Object.hasOwn(entered, id) ? entered[id]! : "", required.includes(id));
    if (value !== undefined) values.push([id, value]);
  }
  return Object.fromEntries(values);
}

export function formCard({ title, reason, detail: { schema } }: RequestOf<"form">): Card {
  const { properties, required = [] } = schema;
  const fields = Object.entries(properties).map(([id, property]) => fieldOf(id, property, required.includes(id)));
  // MCP servers ask for a plain yes with a form that has no fields.
  const isConfirmation = fields.length === 0;
  return {
    heading: isConfirmation ? "Confirmation needed" : "Form to fill in",
    title,
    summary: [],
    body: [],
    facts: reasonFacts(reason),
    asks: isConfirmation ? "decision" : "input",
    actions: isConfirmation ? [{ ...ALLOW, answer: { decision: "allow", values: {} } }, DENY] : [DENY],
    form: {
      prompt: title,
      fields,
      named: true,
      submitLabel: isConfirmation ? "Allow" : "Submit",
      denyLabel: "Decline",
      answer: (entered) => ({ values: valuesOf(schema, entered) }),
    },
  };
}
