/** Rewrites a JSON Schema into the subset that every provider takes. The result may allow more, and never less. */

type Schema = Record<string, unknown>;

const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];
const COMBINATORS = ["allOf", "anyOf", "oneOf"];
const REFUSED_AT_ROOT = [...COMBINATORS, "$ref", "enum", "const", "not", "if", "then", "else"];
const HOLDS_SCHEMA = ["items", "contains", "propertyNames", "not", "if", "then", "else"];
const HOLDS_NAMED_SCHEMAS = ["properties", "patternProperties", "$defs", "definitions"];
const NUMERIC = /^((min|max)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum|multipleOf)$/;
/** llama.cpp writes a bound on a length out as that many rules, and gives up on the whole grammar if they are many. */
const COUNTS = /^(min|max)(Length|Items)$/;
const LARGEST_COUNT = 256;

export function isSchema(value: unknown): value is Schema {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** What a reference within `root` points at. */
function resolve(root: Schema, reference: unknown): Schema | undefined {
  if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
  let target: unknown = root;
  for (const step of reference.split("/").slice(1)) {
    target = Object(target)[step.replaceAll("~1", "/").replaceAll("~0", "~")];
  }
  return isSchema(target) ? target : undefined;
}

/** llama.cpp turns a pattern into a grammar, which needs both anchors and has no classes such as \S or lookarounds. */
function isPortablePattern(pattern: unknown): boolean {
  if (typeof pattern !== "string" || !/^\^.*\$$/.test(pattern) || /\\[A-Za-z0-9]|\(\?/.test(pattern)) return false;
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

/** Whether `value` has the form that draft 2020-12 gives to `keyword`. Older drafts and sloppy servers differ. */
function isWellFormed(keyword: string, value: unknown): boolean {
  if (keyword === "type") return [value].flat().length > 0 && [value].flat().every((it) => TYPES.includes(String(it)));
  if (keyword === "required") return Array.isArray(value) && value.every((it) => typeof it === "string");
  if (keyword === "enum" || COMBINATORS.includes(keyword)) return listOf(value).length > 0;
  if (keyword === "examples" || keyword === "prefixItems") return Array.isArray(value);
  if (keyword === "description" || keyword === "title" || keyword === "format") return typeof value === "string";
  if (HOLDS_NAMED_SCHEMAS.includes(keyword)) return isSchema(value);
  return !NUMERIC.test(keyword) || typeof value === "number";
}

function anyOf(schemas: unknown[]): unknown {
  const distinct = [...new Map(schemas.map((it) => [JSON.stringify(it), it])).values()];
  return distinct.length > 1 ? { anyOf: distinct } : distinct[0] ?? {};
}

function addToDescription(schema: Schema, sentence: string): void {
  schema.description = [schema.description, sentence].filter(Boolean).join(" ");
}

/** A copy of `given`, and of the schemas within it, without what some provider refuses. That is added to `faults`. */
function adapt(given: unknown, root: Schema, faults: Set<string>): Schema {
  if (!isSchema(given)) {
    faults.add("a subschema that is not an object");
    return {};
  }
  const inner = (value: unknown): Schema => adapt(value, root, faults);
  const schema = { ...given };
  for (const [keyword, value] of Object.entries(given)) {
    if (!isWellFormed(keyword, value)) {
      faults.add(`a malformed ${keyword}`);
      delete schema[keyword];
    } else if (COUNTS.test(keyword) && Number(value) > LARGEST_COUNT) delete schema[keyword];
    else if (HOLDS_NAMED_SCHEMAS.includes(keyword)) {
      schema[keyword] = Object.fromEntries(Object.entries(value as Schema).map(([name, it]) => [name, inner(it)]));
    } else if (COMBINATORS.includes(keyword)) schema[keyword] = listOf(value).map(inner);
    else if (keyword === "additionalProperties" && typeof value !== "boolean") schema[keyword] = inner(value);
    else if (HOLDS_SCHEMA.includes(keyword) && !Array.isArray(value)) schema[keyword] = inner(value);
  }
  const tuple = schema.prefixItems ?? schema.items;
  if (Array.isArray(tuple)) {
    faults.add("a tuple");
    const members = tuple.map(inner);
    const rest = schema.prefixItems && isSchema(given.items) ? [schema.items] : [];
    addToDescription(schema, `In order: ${members.map((it) => it.type ?? "any value").join(", ")}.`);
    schema.items = anyOf([...members, ...rest]);
    delete schema.prefixItems;
    delete schema.additionalItems;
  } else if ([schema.type].flat().includes("array") && !schema.items) {
    faults.add("an array with no items");
    schema.items = {};
  }
  if ("pattern" in schema && !isPortablePattern(schema.pattern)) {
    faults.add("a pattern that some servers cannot compile");
    addToDescription(schema, `Must match the regular expression ${schema.pattern}`);
    delete schema.pattern;
  }
  if ("$ref" in schema && !resolve(root, schema.$ref)) {
    faults.add("a $ref that leads outside it");
    delete schema.$ref;
  }
  return schema;
}

interface Fields {
  properties: [string, unknown][];
  required: unknown[];
}

/** The properties of `schema` and of its branches. One is required only if every alternative requires it. */
function fieldsOf(schema: unknown, root: Schema, seen: Map<unknown, Fields>): Fields {
  const fields: Fields = { properties: [], required: [] };
  if (!isSchema(schema)) return fields;
  // References may form a loop, or lead to one schema many times.
  if (seen.has(schema)) return { properties: [], required: seen.get(schema)!.required };
  seen.set(schema, fields);
  const within = (branches: unknown[]): Fields[] => branches.map((branch) => fieldsOf(branch, root, seen));
  const all = within([resolve(root, schema.$ref), ...listOf(schema.allOf)]);
  const some = within([...listOf(schema.anyOf), ...listOf(schema.oneOf)]);
  const common = some[0]?.required.filter((name) => some.every(({ required }) => required.includes(name))) ?? [];
  fields.properties = [...Object.entries(schema.properties ?? {}), ...[...all, ...some].flatMap((it) => it.properties)];
  fields.required = [...new Set([...listOf(schema.required), ...all.flatMap((it) => it.required), ...common])];
  return fields;
}

/** One plain object in place of a root that has branches. The description keeps what the branches demanded. */
function flattenRoot(root: Schema): Schema {
  const { properties, required } = fieldsOf(root, root, new Map());
  const flat = Object.fromEntries(Object.entries(root).filter(([keyword]) => !REFUSED_AT_ROOT.includes(keyword)));
  const forms = [...Map.groupBy(properties, ([name]) => name)];
  flat.properties = Object.fromEntries(forms.map(([name, each]) => [name, anyOf(each.map(([, form]) => form))]));
  if (required.length > 0) flat.required = required;
  const choices = [...listOf(root.anyOf), ...listOf(root.oneOf)]
    .map((branch) => fieldsOf(branch, root, new Map()).required.join(" and "));
  if (choices.length > 1 && choices.every(Boolean)) addToDescription(flat, `Give ${choices.join(", or ")}.`);
  return flat;
}

/** The schema of a tool's arguments in portable form, and a phrase for each kind of thing that had to go. */
export function portableSchema(given: Schema): { schema: Schema; faults: string[] } {
  const faults = new Set<string>();
  let schema = adapt(given, given, faults);
  const refused = REFUSED_AT_ROOT.filter((keyword) => keyword in schema);
  if (refused.length > 0) {
    faults.add(`${refused.join(" and ")} at the root`);
    // A reference into a branch leads nowhere once the branches are gone, so the result is gone over again.
    const flat = flattenRoot(schema);
    schema = adapt(flat, flat, faults);
  }
  // Providers read every schema in their own dialect, and some refuse the name of another.
  delete schema.$schema;
  return { schema: { ...schema, type: "object", properties: schema.properties ?? {} }, faults: [...faults] };
}
