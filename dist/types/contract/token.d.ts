// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
export declare const TokenScope: z.ZodEnum<{
    admin: "admin";
    inbox: "inbox";
}>;
export type TokenScope = z.infer<typeof TokenScope>;
export declare const NewToken: z.ZodObject<{
    name: z.ZodString;
    scope: z.ZodEnum<{
        admin: "admin";
        inbox: "inbox";
    }>;
}, z.core.$strict>;
export type NewToken = z.infer<typeof NewToken>;
export declare const Token: z.ZodObject<{
    id: z.ZodString;
    name: z.ZodString;
    scope: z.ZodEnum<{
        admin: "admin";
        inbox: "inbox";
    }>;
    created_at: z.ZodString;
}, z.core.$strip>;
export type Token = z.infer<typeof Token>;
export declare const CreatedToken: z.ZodObject<{
    id: z.ZodString;
    name: z.ZodString;
    scope: z.ZodEnum<{
        admin: "admin";
        inbox: "inbox";
    }>;
    created_at: z.ZodString;
    token: z.ZodString;
}, z.core.$strip>;
export type CreatedToken = z.infer<typeof CreatedToken>;
export declare const Login: z.ZodObject<{
    token: z.ZodString;
}, z.core.$strip>;
export { SURFACE_HEADER } from "./headers.js";
