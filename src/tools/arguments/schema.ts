/** The keywords of JSON Schema that say what form a value has. */
export interface Schema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: unknown;
  items?: Schema;
  anyOf?: Schema[];
  [keyword: string]: unknown;
}

/** The forms that a schema allows, with at most one type each. */
export function formsOf(schema: Schema): Schema[] {
  const { anyOf, ...rest } = schema;
  if (Array.isArray(anyOf) && !schema.type) return anyOf.flatMap((form) => formsOf({ ...rest, ...form }));
  return Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : [schema];
}

/** One form for each type but null, which a model need never send. */
function distinctForms(schema: Schema): Schema[] {
  const forms = formsOf(schema).filter(({ type }) => type !== "null");
  return [...Map.groupBy(forms, ({ type }) => type).values()].map(([first]) => first!);
}

function portableForm({ type, properties, required, items, enum: values }: Schema): Schema {
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, portableSchema(field)]);
  return {
    type,
    ...properties && { properties: Object.fromEntries(fields) },
    ...required && { required },
    ...items && { items: portableSchema(items) },
    ...values !== undefined && { enum: values },
  };
}

/**
 * A schema of ours in the subset that every provider takes. Patterns and limits are left out: llama.cpp compiles them
 * into a grammar, and refuses the whole request over a pattern without anchors or a length in the thousands. A call is
 * still checked against them.
 */
export function portableSchema(schema: Schema): Schema {
  const forms = distinctForms(schema).map(portableForm);
  if (forms.length > 1) return { anyOf: forms };
  return { ...forms[0], ...schema.description && { description: schema.description } };
}

const TYPE_WORDS: Record<string, string> = {
  string: "text",
  number: "a number",
  integer: "a whole number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
};

export function typeInWords(type: unknown): string {
  return TYPE_WORDS[String(type)] ?? String(type);
}

function outlineForm({ type, properties, required = [], items }: Schema): string {
  if (items) return `[${outline(items)}, …]`;
  if (!properties) return typeInWords(type);
  const fields = Object.entries(properties)
    .map(([name, field]) => `${name}${required.includes(name) ? "" : "?"}: ${outline(field)}`);
  return `{${fields.join(", ")}}`;
}

/** A schema of ours in one line, as in `{path: text, limit?: a whole number}`. */
export function outline(schema: Schema): string {
  return distinctForms(schema).map(outlineForm).join(" or ");
}
