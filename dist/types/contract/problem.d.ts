// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
import { Problem } from "./problem-error.js";
export { Problem };
export declare const ProblemDocument: z.ZodObject<{
    type: z.ZodString;
    title: z.ZodString;
    status: z.ZodInt;
    code: z.ZodString;
    detail: z.ZodString;
    field: z.ZodOptional<z.ZodString>;
    errors: z.ZodOptional<z.ZodArray<z.ZodObject<{
        name: z.ZodString;
        detail: z.ZodString;
    }, z.core.$strip>>>;
}, z.core.$loose>;
export type ProblemDocument = z.infer<typeof ProblemDocument>;
export declare function notFound(what: string, id: string): Problem;
export declare function invalid(field: string, why: string, code?: string): Problem;
/** Spells a path the way people write it: `questions[0].header`. */
export declare function fieldName(path: readonly PropertyKey[]): string;
/** Says "is required" where zod would say "expected string, received undefined". */
export declare const plainErrors: z.core.ParseContext<z.core.$ZodIssue>;
export declare function valueAt(value: unknown, path: readonly PropertyKey[]): unknown;
/**
 * Checks `value`, or throws a 422 (a 413, for text over its limit) that names the first field at fault. Where null has
 * no meaning of its own it counts as absent, since that is how many languages write a field that is not set.
 */
export declare function validate<T>(schema: z.ZodType<T>, value: unknown, prefix?: PropertyKey[]): T;
