import { z } from "zod";
import { isDecimal, isExactNumber } from "../../contract/cards/numbers.ts";
import {
  fieldName,
  type FormProperty,
  type FormSchema,
  type FormValue,
  type FormValues,
  invalid,
  type Problem,
} from "../../contract/mod.ts";
import type { Checker, Fault } from "../../support/json-schema.ts";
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

/** Faults a value that would not reach the asker as it was meant, whatever the schema allows. */
function whyInexact({ type }: FormProperty, value: FormValue): string | null {
  if (Array.isArray(value) && new Set(value).size < value.length) return "has the same choice twice";
  if (type !== "number" && type !== "integer") return null;
  const isLost = typeof value === "number"
    ? Math.abs(value) > Number.MAX_SAFE_INTEGER
    : isRounded(String(value).trim());
  return isLost
    ? `cannot be kept exactly. Give at most 15 digits, or a whole number up to ${Number.MAX_SAFE_INTEGER}`
    : null;
}

function whyMisformatted(property: FormProperty, value: FormValue): string | null {
  const format = typeof value === "string" && FORMATS.get(property.format);
  return format && !format.schema().safeParse(value).success ? `must be ${format.what}` : null;
}

/** A card sends such a number as text. */
function isRounded(text: string): boolean {
  return isDecimal(text) && !isExactNumber(text);
}

async function checkValues(schema: FormSchema, values: FormValues): Promise<void> {
  const stray = Object.keys(values).find((name) => !Object.hasOwn(schema.properties, name));
  if (stray !== undefined) throw invalid(`values.${oneLine(stray, 80)}`, "is not a field of this form");
  const faultsBy = (whyNot: typeof whyInexact): Fault[] =>
    Object.entries(values).flatMap(([name, value]) => {
      const why = whyNot(schema.properties[name]!, value);
      return why ? [{ path: [name], why }] : [];
    });

  const verdict = (await compile(schema))(values);
  if (verdict.kind === "unchecked") throw invalid("values", `cannot be checked: ${verdict.why}`);
  const faults = [
    ...faultsBy(whyInexact),
    ...verdict.kind === "invalid" ? verdict.faults : [],
    ...faultsBy(whyMisformatted),
  ];
  if (faults.length > 0) throw refusal(faults);
}

/** Names the first fault as any 422 does, and lists the first of every field, so that a form can show them all. */
function refusal(faults: Fault[]): Problem {
  const { path, why } = faults[0]!;
  const problem = invalid(fieldName(["values", ...path.map((key, at) => at === 0 ? String(key) : key)]), why);
  const byField = Map.groupBy(faults.filter(({ path }) => path.length > 0), ({ path }) => String(path[0]));
  problem.extra.errors = [...byField].map(([name, [first]]) => ({ name, detail: first!.why }));
  return problem;
}

export const form: Kind<"form"> = {
  fields: ["values"],

  check({ detail: { schema } }, { values }) {
    if (!values) throw invalid("values", 'is required, unless decision is "deny"');
    return checkValues(schema, values);
  },
};
