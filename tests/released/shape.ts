// deno-lint-ignore-file no-explicit-any

/**
 * What a JSON Schema means, without its spelling. A string is a JSON type, "any", or the name of a shared shape; a list
 * is a choice of shapes. The name of a field that may be absent ends with "?".
 */
export type Shape = string | Shape[] | Detailed;

export interface Detailed {
  type: string;
  fields?: Record<string, Shape>;
  /** Of an array. */
  items?: Shape;
  /** Of an object whose keys are not listed. */
  values?: Shape;
  enum?: unknown[];
  [constraint: string]: unknown;
}

export const LOWER_LIMITS = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
export const UPPER_LIMITS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];

function constraintsOf(schema: any) {
  const kept = ["enum", "format", "pattern", "default", ...LOWER_LIMITS, ...UPPER_LIMITS]
    .filter((key) => key in schema && Math.abs(schema[key]) !== Number.MAX_SAFE_INTEGER)
    // Each generator has its own pattern for a format.
    .filter((key) => key !== "pattern" || !schema.format);
  return {
    ...Object.fromEntries(kept.map((key) => [key, schema[key]])),
    ..."const" in schema && { enum: [schema.const] },
  };
}

function contentsOf(schema: any) {
  const { properties = {}, required = [], items, additionalProperties: values } = schema;
  const fields = Object.entries(properties).map((
    [name, it],
  ) => [required.includes(name) ? name : `${name}?`, shapeOf(it)]);
  return {
    ...fields.length > 0 && { fields: Object.fromEntries(fields) },
    ...items && { items: shapeOf(items) },
    ...values && shapeOf(values) !== "any" && { values: shapeOf(values) },
    ...values === false && { closed: true },
  };
}

export function shapeOf(schema: any): Shape {
  if (schema === true) return "any";
  const { nullable, anyOf, oneOf, allOf, ...rest } = schema;
  if (nullable) return [shapeOf({ ...schema, nullable: false }), "null"].flat();
  if (schema.$ref) return schema.$ref.split("/").at(-1);
  if (anyOf ?? oneOf) return (anyOf ?? oneOf).flatMap((option: any) => shapeOf({ ...rest, ...option }));
  if (allOf?.length === 1) return shapeOf({ ...rest, ...allOf[0] });
  if (allOf) return { type: "all", parts: allOf.map(shapeOf) };
  if (Array.isArray(schema.type)) return schema.type.map((type: string) => shapeOf({ ...schema, type }));
  if (schema.type === "null") return "null";
  const details = { ...constraintsOf(schema), ...contentsOf(schema) };
  const type = schema.type ?? (details.enum ? typeof details.enum[0] : "any");
  return Object.keys(details).length > 0 ? { type, ...details } : type;
}

/** The choices that a shape offers, with names looked up in `shared`. */
export function choicesOf(shape: Shape, shared: Record<string, Shape>): Detailed[] {
  if (Array.isArray(shape)) return shape.flatMap((it) => choicesOf(it, shared));
  if (typeof shape === "string") {
    if (!Object.hasOwn(shared, shape)) return [{ type: shape }];
    return choicesOf(shared[shape], shared).map((it) => ({ name: shape, ...it }));
  }
  if (shape.type !== "all") return [shape];
  return (shape.parts as Shape[]).map((part) => choicesOf(part, shared)).reduce((sofar, part) =>
    sofar.flatMap((a) => part.map((b) => ({ ...a, ...b, fields: { ...a.fields, ...b.fields } })))
  );
}

export function fieldsOf({ fields = {} }: Detailed) {
  return new Map(
    Object.entries(fields).map(([key, shape]) => [key.replace(/\?$/, ""), { shape, optional: key.endsWith("?") }]),
  );
}

/** Several choices of one type as a single shape, so that a union can be compared with what it was split from. */
export function merged(choices: Detailed[]): Detailed {
  const each = choices.map(fieldsOf);
  const fields = [...new Set(each.flatMap((it) => [...it.keys()]))].map((name) => {
    const found = each.map((it) => it.get(name));
    const optional = found.some((it) => !it || it.optional);
    return [optional ? `${name}?` : name, found.flatMap((it) => it?.shape ?? [])];
  });
  const values = choices.every((it) => it.enum) ? choices.flatMap((it) => it.enum!) : undefined;
  return { ...choices[0], enum: values, fields: Object.fromEntries(fields) };
}
