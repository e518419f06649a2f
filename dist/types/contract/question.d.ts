// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
import type { Question } from "./request.js";
/** A question as its asker writes it. */
export declare const NewQuestion: z.ZodObject<{
    header: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    question: z.ZodString;
    options: z.ZodOptional<z.ZodNullable<z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
        label: z.ZodString;
        description: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    }, z.core.$strip>]>>>>;
    allow_text: z.ZodOptional<z.ZodNullable<z.ZodBoolean>>;
    multi: z.ZodOptional<z.ZodNullable<z.ZodBoolean>>;
}, z.core.$strip>;
export type NewQuestion = z.infer<typeof NewQuestion>;
/** Fills in the defaults. `at` is its place among the questions of one request. */
export declare function toQuestion({ header, question, options, allow_text, multi }: NewQuestion, at: number): Question;
