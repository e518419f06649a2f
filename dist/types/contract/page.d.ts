// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
export declare const Time: z.ZodString;
export declare const PageQuery: z.ZodObject<{
    limit: z.ZodDefault<z.ZodCoercedNumber<unknown>>;
    cursor: z.ZodOptional<z.ZodString>;
    order: z.ZodOptional<z.ZodEnum<{
        asc: "asc";
        desc: "desc";
    }>>;
}, z.core.$strip>;
export type PageQuery = z.infer<typeof PageQuery>;
/** A longer wait than the limit is shortened to it, so a client may simply ask for "long". */
export declare const WaitSeconds: z.ZodCoercedNumber<unknown>;
export declare const Truncated: z.ZodOptional<z.ZodLiteral<true>>;
export interface Page<T> {
    items: T[];
    next_cursor: string | null;
}
export declare function pageOf<T extends z.ZodType>(item: T): z.ZodObject<{
    items: z.ZodArray<T>;
    next_cursor: z.ZodNullable<z.ZodString>;
}>;
