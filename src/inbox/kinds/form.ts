import { z } from "zod";
import { fieldName, type FormSchema, type FormValues, invalid } from "../../contract/mod.ts";
import type { Checker } from "../../support/json-schema.ts";
import { messageOf } from "../../support/log.ts";
import { oneLine } from "../../support/text.ts";
import type { Kind } from "./kind.ts";

/** The formats that MCP elicitation names. Any other is only a hint, as JSON Schema has it. */
const FORMATS = new Map<string | undefined, { schema: () => z.ZodType; what: string }>([
  ["email", { schema: () => z.email({ pattern: z.regexes.unicodeEmail }), what: "an email address" }],
  ["uri", { schema: () => z.url(), what: "a URL, such as https://example.com" }],
  ["date", { schema: () => z.iso.date(), what: "a date, such as 2030-12-31" }],
  ["date-time", { schema: () => z.iso.datetime({ offset: true }), what: "a time, such as 2030-12-31T09:00:00Z" }],
]);

/** The pairs of keywords that leave no possible value when the first is above the second. */
const BOUNDS = [["minLength", "maxLength"], ["minimum", "maximum"], ["minItems", "maxItems"]] as const;

async function compile(schema: FormSchema): Promise<Checker> {
  const { compileSchema } = await import("../../support/json-schema.ts");
  try {
    return compileSchema(schema);
  } catch (error) {
    throw invalid("schema", `cannot be used: ${messageOf(error)}`);
  }
}

/** Throws a 422 if answers could not be checked against `schema`. Call it before opening a form. */
export async function checkFormSchema(schema: FormSchema): Promise<void> {
  const check = await compile(schema);
  const properties = Object.entries(schema.properties);
  // A pattern is compiled only when a value meets it, so each field is given one.
  const verdict = check(Object.fromEntries(properties.map(([name, { type }]) => [name, type === "array" ? [""] : ""])));
  if (verdict.kind === "unchecked") throw invalid("schema", `cannot be used: ${verdict.why}`);
  for (const [name, property] of properties) {
    const crossed = BOUNDS.find(([least, most]) => (property[least] ?? -Infinity) > (property[most] ?? Infinity));
    if (crossed) throw invalid(`schema.properties.${name}.${crossed[0]}`, `is above ${crossed[1]}, so nothing fits`);
  }
}

async function checkValues(schema: FormSchema, values: FormValues): Promise<void> {
  const stray = Object.keys(values).find((name) => !Object.hasOwn(schema.properties, name));
  if (stray !== undefined) throw invalid(`values.${oneLine(stray, 80)}`, "is not a field of this form");

  const verdict = (await compile(schema))(values);
  if (verdict.kind === "unchecked") throw invalid("values", `cannot be checked: ${verdict.why}`);
  if (verdict.kind === "invalid") {
    const { path, why } = verdict.faults[0]!;
    throw invalid(fieldName(["values", ...path.map((key, at) => at === 0 ? String(key) : key)]), why);
  }
  for (const [name, value] of Object.entries(values)) {
    const format = typeof value === "string" && FORMATS.get(schema.properties[name]!.format);
    if (format && !format.schema().safeParse(value).success) throw invalid(`values.${name}`, `must be ${format.what}`);
  }
}

export const form: Kind<"form"> = {
  fields: ["values"],

  check({ detail: { schema } }, { values }) {
    if (!values) throw invalid("values", 'is required, unless decision is "deny"');
    return checkValues(schema, values);
  },
};
