import { z } from "zod";
import { LIMITS } from "./limits.ts";

export const Time = z.string().meta({ format: "date-time" });

export const PageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(LIMITS.pageItems).default(100),
  cursor: z.string().regex(/^\w{0,64}$/, "is not a cursor from next_cursor").optional(),
  order: z.enum(["asc", "desc"]).optional(),
});
export type PageQuery = z.infer<typeof PageQuery>;

/** A longer wait than the limit is shortened to it, so a client may simply ask for "long". */
export const WaitSeconds = z.coerce.number().min(0).overwrite((seconds) => Math.min(seconds, LIMITS.waitSeconds));

export const Truncated = z.literal(true).optional()
  .describe("Set if the open requests did not all fit. GET /v1/inbox lists them in pages");

export interface Page<T> {
  items: T[];
  next_cursor: string | null;
}

export function pageOf<T extends z.ZodType>(
  item: T,
): z.ZodObject<{ items: z.ZodArray<T>; next_cursor: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), next_cursor: z.string().nullable() });
}
