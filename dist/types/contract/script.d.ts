// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
export declare const ScriptEntry: z.ZodObject<{
    text: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    reasoning: z.ZodOptional<z.ZodString>;
    tool_calls: z.ZodOptional<z.ZodArray<z.ZodObject<{
        id: z.ZodOptional<z.ZodString>;
        name: z.ZodString;
        arguments: z.ZodOptional<z.ZodUnknown>;
    }, z.core.$strict>>>;
    error: z.ZodOptional<z.ZodString>;
    error_type: z.ZodOptional<z.ZodString>;
    cause: z.ZodOptional<z.ZodString>;
    cause_type: z.ZodOptional<z.ZodString>;
}, z.core.$strict>;
export type ScriptEntry = z.infer<typeof ScriptEntry>;
/** Replies that stand in for a model, one for each model call. */
export declare const Script: z.ZodArray<z.ZodObject<{
    text: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    reasoning: z.ZodOptional<z.ZodString>;
    tool_calls: z.ZodOptional<z.ZodArray<z.ZodObject<{
        id: z.ZodOptional<z.ZodString>;
        name: z.ZodString;
        arguments: z.ZodOptional<z.ZodUnknown>;
    }, z.core.$strict>>>;
    error: z.ZodOptional<z.ZodString>;
    error_type: z.ZodOptional<z.ZodString>;
    cause: z.ZodOptional<z.ZodString>;
    cause_type: z.ZodOptional<z.ZodString>;
}, z.core.$strict>>;
export type Script = z.infer<typeof Script>;
