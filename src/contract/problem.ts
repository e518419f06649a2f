import { z } from "zod";
import { Problem } from "./problem-error.ts";

export { Problem };

export const ProblemDocument = z.looseObject({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.string().describe("Stable; match on this"),
  detail: z.string(),
  field: z.string().optional().describe("On a 422, the field at fault"),
  errors: z.array(z.object({ name: z.string(), detail: z.string() })).optional().describe(
    "On a 422 for a form's values, what is wrong with each, by its name in the form",
  ),
});
export type ProblemDocument = z.infer<typeof ProblemDocument>;

export function notFound(what: string, id: string): Problem {
  return new Problem(404, "not_found", `There is no ${what} with the id ${JSON.stringify(id.slice(0, 100))}.`);
}

export function invalid(field: string, why: string, code = "invalid"): Problem {
  return new Problem(422, code, `${field}: ${why}`, { field });
}

/** Spells a path the way people write it: `questions[0].header`. */
export function fieldName(path: readonly PropertyKey[]): string {
  return path.map((key, at) => typeof key === "number" ? `[${key}]` : `${at ? "." : ""}${String(key)}`).join("");
}

/** Says "is required" where zod would say "expected string, received undefined". */
export const plainErrors: z.core.ParseContext<z.core.$ZodIssue> = {
  error: (issue) => issue.code === "invalid_type" && issue.input === undefined ? "is required" : undefined,
};

export function valueAt(value: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce((inner, key) => (inner as Record<PropertyKey, unknown> | undefined)?.[key], value);
}

/** Unlike `structuredClone`, it does not copy strings, which may be many megabytes. */
function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, copyOf(field)]));
}

/** A copy of `value` without the fields that were refused for being null; undefined if there are none. */
function withoutRefusedNulls(value: unknown, issues: z.core.$ZodIssue[]): unknown {
  const nulls = issues.filter(({ path }) => typeof path.at(-1) === "string" && valueAt(value, path) === null);
  if (nulls.length === 0) return undefined;
  const copy = copyOf(value);
  for (const { path } of nulls) Reflect.deleteProperty(valueAt(copy, path.slice(0, -1)) as object, path.at(-1)!);
  return copy;
}

/**
 * Checks `value`, or throws a 422 (a 413, for text over its limit) that names the first field at fault. Where null has
 * no meaning of its own it counts as absent, since that is how many languages write a field that is not set.
 */
export function validate<T>(schema: z.ZodType<T>, value: unknown, prefix: PropertyKey[] = []): T {
  const parsed = schema.safeParse(value, plainErrors);
  if (parsed.success) return parsed.data;
  const trimmed = withoutRefusedNulls(value, parsed.error.issues);
  if (trimmed) return validate(schema, trimmed, prefix);
  const issue = parsed.error.issues[0]!;
  const unknownKey = issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  const field = fieldName([...prefix, ...issue.path, ...unknownKey]).slice(0, 200) || "body";
  if (issue.code === "too_big" && issue.origin === "string" && field === "prompt") {
    throw new Problem(413, "too_large", `${field}: is over the limit of ${issue.maximum} characters`, { field });
  }
  throw invalid(field, unknownKey.length ? "is not a known field" : issue.message);
}
