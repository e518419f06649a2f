// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
/** What a session may spend on model calls before a person is asked. The first limit that is reached counts. */
export declare const Budget: z.ZodObject<{
    tokens: z.ZodOptional<z.ZodInt>;
    usd: z.ZodOptional<z.ZodNumber>;
}, z.core.$strict>;
export type Budget = z.infer<typeof Budget>;
/** A limit that is left out stays as it is, and null lifts it. */
export declare const BudgetPatch: z.ZodObject<{
    tokens: z.ZodOptional<z.ZodNullable<z.ZodInt>>;
    usd: z.ZodOptional<z.ZodNullable<z.ZodNumber>>;
}, z.core.$strict>;
export type BudgetPatch = z.infer<typeof BudgetPatch>;
export declare const Spent: z.ZodObject<{
    tokens: z.ZodInt;
    usd: z.ZodNumber;
}, z.core.$strip>;
export type Spent = z.infer<typeof Spent>;
export declare const BudgetDetail: z.ZodObject<{
    budget: z.ZodObject<{
        tokens: z.ZodOptional<z.ZodInt>;
        usd: z.ZodOptional<z.ZodNumber>;
    }, z.core.$strict>;
    spent: z.ZodObject<{
        tokens: z.ZodInt;
        usd: z.ZodNumber;
    }, z.core.$strip>;
}, z.core.$strip>;
