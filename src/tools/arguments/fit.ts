import { type Arguments, LIMITS } from "../../contract/mod.ts";
import { jsonShape } from "../../support/text.ts";
import { formsOf, type Schema } from "./schema.ts";

/** An argument that the schema does not have, and the names that it does have in that place. */
export interface UnknownArgument {
  path: (string | number)[];
  known: string[];
}

/** With one of these, `properties` may not be the whole list of an object's fields. */
const OPEN_KEYWORDS = [
  "$ref",
  "allOf",
  "anyOf",
  "oneOf",
  "if",
  "patternProperties",
  "dependentSchemas",
  "dependencies",
];

function hasType(value: unknown, type: unknown): boolean {
  if (type === "integer") return Number.isInteger(value);
  if (value === null) return type === "null";
  return type === (Array.isArray(value) ? "array" : typeof value);
}

/** The value that `text` spells in JSON, or undefined. A number too large to be kept exactly spells none. */
function spelledValue(text: string): unknown {
  const { depth, values } = jsonShape(text);
  if (depth > LIMITS.jsonDepth || values > LIMITS.argumentValues) return undefined;
  try {
    const value = JSON.parse(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
    return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? undefined : value;
  } catch {
    return undefined;
  }
}

function listsAllFields(schema: Schema): boolean {
  if (OPEN_KEYWORDS.some((keyword) => keyword in schema)) return false;
  const others = schema.additionalProperties ?? schema.unevaluatedProperties;
  return others === undefined ? Object.keys(schema.properties ?? {}).length > 0 : others === false;
}

function refusesNull(schema: Schema): boolean {
  return formsOf(schema).every(({ type }) => type !== undefined && type !== "null");
}

function fitObject(schema: Schema, given: object, path: UnknownArgument["path"], unknown: UnknownArgument[]): object {
  const properties = schema.properties ?? {};
  const required = Array.isArray(schema.required) ? schema.required : [];
  const known = [...new Set([...Object.keys(properties), ...required])];
  const closed = listsAllFields(schema);
  const fields: [string, unknown][] = [];
  for (const [name, value] of Object.entries(given)) {
    if (closed && !known.includes(name)) unknown.push({ path: [...path, name], known });
    const field = Object.hasOwn(properties, name) && properties[name] || {};
    const fitted = fit(field, value, [...path, name], unknown);
    // Some models send null for an argument that they mean to leave out.
    if (fitted !== null || !refusesNull(field)) fields.push([name, fitted]);
  }
  return Object.fromEntries(fields);
}

function fit(schema: Schema, given: unknown, path: UnknownArgument["path"], unknown: UnknownArgument[]): unknown {
  const forms = formsOf(schema);
  if (forms.some(({ type }) => type === undefined)) return given;
  const formsFor = (value: unknown): Schema[] => forms.filter(({ type }) => hasType(value, type));
  const value = typeof given === "string" && formsFor(given).length === 0 ? spelledValue(given) : given;
  const [form, ...others] = formsFor(value);
  if (!form) return given;
  if (others.length > 0) return value;
  if (form.type === "object") return fitObject(form, value as object, path, unknown);
  if (!Array.isArray(value) || !form.items || form.prefixItems) return value;
  return value.map((item, at) => fit(form.items!, item, [...path, at], unknown));
}

/**
 * Reads arguments as the model plainly meant them, at every depth: a number, a flag, a list or an object that was sent
 * as JSON text is parsed, and a null that has no meaning is left out. It also finds the arguments that `schema` does
 * not know. Whatever else is wrong is left for the tool's own check.
 */
export function fitArguments(schema: Schema, given: Arguments): { args: Arguments; unknown: UnknownArgument[] } {
  const unknown: UnknownArgument[] = [];
  return { args: fitObject(schema, given, [], unknown) as Arguments, unknown };
}
