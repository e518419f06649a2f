// Built from src/ by `deno task build`. Do not edit.
import type { z } from "zod";
/** `schema`, for values that take at most `limit` characters as JSON. */
export declare function withinChars<T extends z.ZodType>(schema: T, limit: number): T;
