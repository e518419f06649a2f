// Built from src/ by `deno task build`. Do not edit.
/** What the policy has decided lately, and how much it has left to people. */
import { z } from "zod";
export declare const PolicyUsageQuery: z.ZodObject<{
    days: z.ZodDefault<z.ZodCoercedNumber<unknown>>;
    time_zone: z.ZodDefault<z.ZodString>;
}, z.core.$strict>;
export type PolicyUsageQuery = z.infer<typeof PolicyUsageQuery>;
export declare const RequestTotals: z.ZodObject<{
    requests: z.ZodInt;
    needed_person: z.ZodInt;
    median_answer_seconds: z.ZodNullable<z.ZodNumber>;
}, z.core.$strip>;
export type RequestTotals = z.infer<typeof RequestTotals>;
export declare const PolicyUsage: z.ZodObject<{
    hash: z.ZodString;
    counts: z.ZodObject<{
        allow: z.ZodArray<z.ZodNullable<z.ZodInt>>;
        ask: z.ZodArray<z.ZodInt>;
        deny: z.ZodArray<z.ZodInt>;
        approvals: z.ZodArray<z.ZodInt>;
    }, z.core.$strip>;
    total: z.ZodObject<{
        requests: z.ZodInt;
        needed_person: z.ZodInt;
        median_answer_seconds: z.ZodNullable<z.ZodNumber>;
    }, z.core.$strip>;
    days: z.ZodArray<z.ZodObject<{
        requests: z.ZodInt;
        needed_person: z.ZodInt;
        median_answer_seconds: z.ZodNullable<z.ZodNumber>;
        date: z.ZodISODate;
    }, z.core.$strip>>;
}, z.core.$strip>;
export type PolicyUsage = z.infer<typeof PolicyUsage>;
