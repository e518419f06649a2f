import type { z } from "zod";

/** `schema`, for values that take at most `limit` characters as JSON. */
export function withinChars<T extends z.ZodType>(schema: T, limit: number): T {
  return schema.refine(
    (value) => JSON.stringify(value ?? null).length <= limit,
    `is over the limit of ${limit} characters, as JSON`,
  );
}
