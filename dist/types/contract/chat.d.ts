// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
export declare const LinkCode: z.ZodObject<{
    code: z.ZodString;
    expires_at: z.ZodString;
}, z.core.$strip>;
export type LinkCode = z.infer<typeof LinkCode>;
export declare const PressResult: z.ZodObject<{
    detail: z.ZodString;
}, z.core.$strip>;
